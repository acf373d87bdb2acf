package audit

import (
	"fmt"
	"strconv"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

func numericColumns(titles ...string) (columns []evidence.Column) {
	for _, title := range titles {
		columns = append(columns, evidence.Column{Title: title, Numeric: true})
	}
	return columns
}

func firstOf(shown, all int) string {
	if shown >= all {
		return ""
	}
	return fmt.Sprintf("the busiest %d of %s", shown, human.Count(all))
}

// SplitTable lists the most frequent split keys.
func (r *Report) SplitTable(maxRows int) evidence.Table {
	table := evidence.Table{
		Title: "split keys", Remark: firstOf(maxRows, len(r.Split)),
		Columns: []evidence.Column{{Title: "KEY"}, {Title: "SHARE", Numeric: true}, {Title: "PARTITIONS"}},
	}
	for _, key := range r.Split[:min(len(r.Split), maxRows)] {
		table.Rows = append(table.Rows, []string{key.String(), evidence.Percent(key.Share), key.Cause})
	}
	return table
}

// ProducerTable shows how the busiest producers batch.
func (r *Report) ProducerTable(maxRows int) evidence.Table {
	table := evidence.Table{
		Title: "batches as stored", Remark: firstOf(maxRows, len(r.Producers)),
		Columns: append(numericColumns("PRODUCER ID", "SHARE", "RECORDS/BATCH", "BYTES/BATCH", "RATIO"), evidence.Column{Title: "CODEC"}),
	}
	for _, b := range r.Producers[:min(len(r.Producers), maxRows)] {
		id := "none"
		if b.ProducerID != NoProducerID {
			id = strconv.FormatInt(b.ProducerID, 10)
		}
		table.Rows = append(table.Rows, []string{
			id, evidence.Percent(b.Share), mean(b.Records), human.Bytes(int64(b.Bytes)), fmt.Sprintf("%.1f", b.Ratio), b.codecs(),
		})
	}
	return table
}

// EstimateTable shows what other settings would give.
func EstimateTable(estimates []Estimate) evidence.Table {
	table := evidence.Table{
		Title:   "estimate for other settings",
		Columns: numericColumns("BATCH.SIZE", "LINGER.MS", "BATCHES", "RECORDS/BATCH", "DELAY", "AT MOST", "OVERSIZED"),
	}
	for _, e := range estimates {
		table.Remark = human.Plural(e.Records, "record") + " replayed"
		table.Rows = append(table.Rows, []string{
			human.Bytes(e.BatchSize), human.Count(e.LingerMillis), human.Count(e.Batches),
			mean(ratio(float64(e.Records), float64(e.Batches))), human.Duration(e.MeanDelay),
			human.Duration(e.MaxDelay), human.Count(e.Oversized),
		})
	}
	return table
}

// EstimateLimits says what the estimates rest on, or why there are none.
func (r *Report) EstimateLimits() []string {
	switch {
	case r.Sampled == 0:
		return nil
	case len(r.arrivals) == 0:
		return []string{"There is no estimate for other settings: the records do not carry their producers' times."}
	}
	limits := []string{
		"The estimate takes timestamps for send times, and assumes no compression and brokers that answer at once.",
		"Stored batches may differ from those sent: a broker can recompress them, and compaction thins them.",
	}
	if r.arrivals[NoProducerID] != nil {
		limits = append(limits, "Producers without an id cannot be told apart, and are replayed as one.")
	}
	return limits
}
