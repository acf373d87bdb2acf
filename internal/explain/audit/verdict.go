package audit

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

// Verdict is the one thing to know about the topic. Its tone is a warning only if something is wrong.
func (r *Report) Verdict() evidence.Line {
	if trouble := r.trouble(); trouble != "" {
		return evidence.Line{Text: trouble, Tone: evidence.Warning}
	}
	var line evidence.Line
	switch {
	case r.Sampled == 0:
		line.Text = r.Topic + " has no records to audit."
	case len(r.Loads) == 1:
		line.Text = r.Topic + " has one partition: all its records are in order, whatever their keys."
	case r.Keys == 0:
		line.Text = fmt.Sprintf("%s a key to route by, so no order is kept across the %d partitions of %s.",
			r.none("record", "has"), len(r.Loads), r.Topic)
	case !r.Conclusive:
		line.Text = fmt.Sprintf("Cannot tell which partitioner routes %s: %s could agree with one by chance.",
			r.Topic, human.Plural(r.Keys, "key"))
	case len(r.Routes) == 0:
		line.Text = fmt.Sprintf("No known partitioner explains the keys of %s, so its producers choose by a rule of their own. "+
			"%s in two partitions.", r.Topic, r.none("key", "lives"))
	case r.Unexplained > 0:
		line.Text = fmt.Sprintf("%s places %s of the keyed records, and no known rule the rest. %s in two partitions.",
			client(r.Routes[0]), evidence.Percent(r.Routes[0].Share), r.none("key", "lives"))
	case r.Missing != nil:
		line.Text = fmt.Sprintf("In what could be read of %s, every key lies where %s puts it.", r.Topic, client(r.Routes[0]))
	case r.Whole && r.KeysOneIn == 1:
		line.Text = fmt.Sprintf("%s looks healthy: every key lies where %s puts it, so each key's order is kept.",
			r.Topic, client(r.Routes[0]))
		line.Tone = evidence.Good
	default:
		line.Text = fmt.Sprintf("%s looks healthy: every sampled key lies where %s puts it.", r.Topic, client(r.Routes[0]))
		line.Tone = evidence.Good
	}
	return line
}

func (r *Report) trouble() string {
	skew, _ := r.Skew()
	switch cause := r.Cause(); {
	case len(r.Split) == 1 && r.KeysOneIn == 1:
		return fmt.Sprintf("Key %s lives in more than one partition, which breaks its order. %s", r.Split[0], cause)
	case len(r.Split) > 0:
		return fmt.Sprintf("%s of %s live in more than one partition, which breaks their order. %s",
			human.Count(len(r.Split)), human.Plural(r.Keys, r.sampled("key")), cause)
	case cause != "":
		return fmt.Sprintf("%s in two partitions, but one that is written again may. %s", r.none("key", "lives"), cause)
	case len(r.Hot) > 0 && len(r.Loads) > 1:
		return fmt.Sprintf("Key %s is hot: it has %s of the %s, all for one consumer of partition %d.",
			r.Hot[0], evidence.Percent(r.Hot[0].Share), strings.TrimSpace("records "+r.ifPartial()), r.Hot[0].Partitions[0])
	case skew.Uneven:
		return fmt.Sprintf("%s is skewed: partition %d has %s of the records, %.1f times an even share.",
			r.Topic, skew.Busiest, evidence.Percent(r.Loads[skew.Busiest].Share), skew.Ratio)
	}
	return ""
}

// Cause says in a sentence why keys are, or can be, split. It is empty if nothing suggests that.
func (r *Report) Cause() string {
	clients, counts := r.clients(), r.EarlierCounts()
	disagree := "clients hash differently, by " + evidence.And(clients)
	grew := fmt.Sprintf("the topic grew from %s to %d partitions", evidence.And(counts), len(r.Loads))
	if slices.Equal(counts, []int{1}) {
		grew += ", or a client names partition 0"
	}
	switch {
	case len(clients) > 1 && len(counts) > 0:
		return "Likely causes: " + disagree + "; and " + grew + "."
	case len(clients) > 1:
		return "Likely cause: " + disagree + "."
	case len(counts) > 0:
		return "Likely cause: " + grew + "."
	case len(r.Split) == 0:
		return ""
	case !r.Conclusive || len(r.Routes) > 0 && len(r.Split) < 10:
		return "They are too few to tell why."
	}
	return "Likely cause: a producer ignores keys, names partitions, or has a partitioner of its own."
}

// EarlierCounts are the partition counts, below today's, over which keys were hashed.
func (r *Report) EarlierCounts() (counts []int) {
	for _, route := range r.Routes {
		if route.Partitions < len(r.Loads) {
			counts = append(counts, route.Partitions)
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

func (r *Report) clients() (names []string) {
	for _, route := range r.Routes {
		if route.Partitions > 1 && !slices.Contains(names, client(route)) {
			names = append(names, client(route))
		}
	}
	return names
}

func client(route Route) string {
	return fmt.Sprintf("%s (%s)", route.Partitioner(), route.Partitioner().Client())
}

// sampled keeps a statement from claiming more than was read.
func (r *Report) sampled(noun string) string {
	if r.Whole && r.KeysOneIn == 1 {
		return noun
	}
	return "sampled " + noun
}

func (r *Report) none(noun, verb string) string { return "No " + r.sampled(noun) + " " + verb }

// Limits says what the audit cannot know.
func (r *Report) Limits() (limits []string) {
	if !r.Whole && r.Keys > 0 {
		limits = append(limits, "A key shows as split only if the sample has it in both partitions.")
	}
	if r.KeysOneIn > 1 {
		limits = append(limits, fmt.Sprintf("To bound memory, one key in %d was compared. Hot keys are from all.", r.KeysOneIn))
	}
	if len(r.Routes) > 0 {
		limits = append(limits, "A hash suggests a client, and no more: most can be set to another's.")
	}
	return limits
}
