package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
)

// Findings are the evidence for the verdict, a subject a line.
func (r *Report) Findings(now time.Time) []evidence.Line {
	if r.Sampled == 0 {
		return nil
	}
	lines := slices.Concat([]evidence.Line{r.sampleLine(), r.keysLine()}, r.routeLines(now))
	if r.Keys > 0 && len(r.Loads) > 1 {
		lines = append(lines, r.splitLine())
	}
	if r.Keys > 0 {
		lines = append(lines, r.hotLine())
	}
	if skew, ok := r.Skew(); ok {
		lines = append(lines, r.skewLine(skew))
	}
	return append(lines, r.batchLine())
}

// Records is how many the topic holds, as far as the sample tells.
func (r *Report) Records() int64 {
	var records float64
	for _, load := range r.Loads {
		records += load.Records
	}
	return int64(math.Round(records))
}

func (r *Report) sampleLine() evidence.Line {
	line := evidence.Line{Label: "read",
		Text: "all of " + human.Plural(r.Sampled, "record") + " in " + human.Plural(len(r.Loads), "partition")}
	switch {
	case r.Missing != nil:
		line.Text, line.Tone = human.Plural(r.Sampled, "record")+", but some offsets could not be read", evidence.Warning
	case !r.Whole:
		line.Text = fmt.Sprintf("%s of about %s", human.Count(r.Sampled), human.Plural(r.Records(), "record"))
		line.Aside = "from each partition's whole history"
	}
	return line
}

func (r *Report) keysLine() evidence.Line {
	distinct := human.Count(r.Keys) + " distinct"
	if r.KeysOneIn > 1 {
		distinct = "about " + human.Count(r.Keys*r.KeysOneIn) + " distinct"
	}
	line := evidence.Line{Label: "keys",
		Text: evidence.Facts(distinct, evidence.Percent(r.NullShare)+" null", evidence.Percent(r.EmptyShare)+" empty")}
	if r.EmptyShare > 0 && len(r.Loads) > 1 {
		line.Aside = "Java hashes the empty key to one partition"
	}
	return line
}

func (r *Report) routeLines(now time.Time) (lines []evidence.Line) {
	switch {
	case r.Keys == 0:
		return nil
	case len(r.Loads) == 1:
		lines = []evidence.Line{{Text: "cannot tell", Aside: "with one partition, every partitioner agrees"}}
	case !r.Conclusive:
		lines = []evidence.Line{{Text: "cannot tell", Aside: r.agreements()}}
	case len(r.Routes) == 0:
		lines = []evidence.Line{{Text: "none beats chance", Aside: r.agreements()}}
	}
	for _, route := range r.Routes {
		line := evidence.Line{Text: fmt.Sprintf("%4s %s", evidence.Percent(route.Share), route)}
		if route.Partitions > 1 {
			line.Aside = "as in " + route.Partitioner().Client()
		}
		if len(r.Routes) > 1 && !route.Newest.IsZero() {
			line.Aside = evidence.Facts(line.Aside, "last seen "+human.Moment(route.Newest, now))
		}
		lines = append(lines, line)
	}
	if len(r.Routes) > 0 && r.Unexplained > 0 {
		lines = append(lines, evidence.Line{Text: fmt.Sprintf("%4s by no known rule", evidence.Percent(r.Unexplained))})
	}
	lines[0].Label = "routing"
	return lines
}

func (r *Report) agreements() string {
	var parts []string
	for _, kind := range hashing {
		parts = append(parts, fmt.Sprint(kind, " ", evidence.Percent(r.Agreement[kind])))
	}
	return fmt.Sprintf("%s agree; chance gives %s", evidence.And(parts), evidence.Percent(1/float64(len(r.Loads))))
}

func (r *Report) ifPartial() string {
	if r.Missing == nil {
		return ""
	}
	return "in what could be read"
}

// scope limits a "none" to the keys that were compared.
func (r *Report) scope() string {
	if r.Missing == nil && (!r.Whole || r.KeysOneIn > 1) {
		return "in the sample"
	}
	return r.ifPartial()
}

func (r *Report) splitLine() evidence.Line {
	if len(r.Split) == 0 {
		return evidence.Line{Label: "split keys", Text: "none", Aside: r.scope()}
	}
	return evidence.Line{
		Label: "split keys", Text: human.Count(len(r.Split)), Tone: evidence.Warning,
		Aside: fmt.Sprintf("such as %s, in %s", r.Split[0], partitionsText(r.Split[0].Partitions)),
	}
}

func partitionsText(partitions []int32) string {
	if len(partitions) > 4 {
		return human.Plural(len(partitions), "partition")
	}
	return "partitions " + evidence.And(partitions)
}

func (r *Report) hotLine() evidence.Line {
	const maxNamed = 3
	line := evidence.Line{Label: "hot keys", Text: "none", Aside: r.ifPartial()}
	if len(r.Hot) == 0 {
		return line
	}
	var parts []string
	for _, key := range r.Hot[:min(len(r.Hot), maxNamed)] {
		parts = append(parts, fmt.Sprintf("%s has %s", key, evidence.Percent(key.Share)))
	}
	line.Text = evidence.And(parts) + " of the records"
	if len(r.Hot) > maxNamed {
		line.Aside = evidence.Facts(line.Aside, fmt.Sprint(len(r.Hot)-maxNamed, " more"))
	}
	if len(r.Loads) > 1 {
		line.Tone = evidence.Warning
	}
	return line
}

func (r *Report) skewLine(skew Skew) evidence.Line {
	share := func(partition int) string { return evidence.Percent(r.Loads[partition].Share) }
	if share(skew.Busiest) == share(skew.Quietest) {
		return evidence.Line{Label: "skew", Text: "none", Aside: "each partition has " + share(skew.Busiest)}
	}
	line := evidence.Line{
		Label: "skew", Text: fmt.Sprintf("partition %d has %s, %.1f times an even share", skew.Busiest, share(skew.Busiest), skew.Ratio),
		Aside: "the least is " + share(skew.Quietest),
	}
	if skew.Uneven {
		line.Tone = evidence.Warning
	}
	return line
}

func (r *Report) batchLine() evidence.Line {
	b := r.Batching
	records := mean(b.Records) + " records"
	if records == "1 records" {
		records = "1 record"
	}
	compression := "not compressed"
	if !slices.Equal(b.Codecs, []record.Codec{record.NoCompression}) {
		compression = fmt.Sprintf("%s, ratio %.1f", b.codecs(), b.Ratio)
	}
	return evidence.Line{Label: "batches",
		Text: evidence.Facts(fmt.Sprintf("%s and %s on average", records, human.Bytes(int64(b.Bytes))), compression)}
}

func (b Batching) codecs() string {
	names := make([]string, len(b.Codecs))
	for i, codec := range b.Codecs {
		names[i] = codec.String()
	}
	return strings.Join(names, "/")
}

// mean keeps a decimal only where it matters.
func mean(n float64) string {
	if n >= 10 {
		return human.Count(int64(math.Round(n)))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0")
}
