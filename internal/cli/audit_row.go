package cli

import (
	"math"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/explain/audit"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka/partitioner"
)

type auditRow struct {
	Topic   string `json:"topic"`
	Verdict string `json:"verdict"`
	Alarm   bool   `json:"alarm"`
	Sampled int64  `json:"sampled"`
	Whole   bool   `json:"whole"`
	// The shares of Partitioners are null if the sample cannot tell.
	Partitioners  map[string]*float64 `json:"partitioners"`
	Agreement     map[string]*float64 `json:"agreement"`
	EarlierCounts []int               `json:"earlier_counts"`
	Keys          int                 `json:"keys"`
	KeysOneIn     int                 `json:"keys_one_in"`
	NullShare     *float64            `json:"null_share"`
	EmptyShare    *float64            `json:"empty_share"`
	SplitKeys     []auditKey          `json:"split_keys"`
	HotKeys       []auditKey          `json:"hot_keys"`
	Skew          *float64            `json:"skew"`
	Partitions    []auditLoad         `json:"partitions"`
	Batching      auditBatching       `json:"batching"`
	Growth        *auditGrowth        `json:"growth"`
}

type auditKey struct {
	output.KeyFields
	Truncated  bool    `json:"truncated"`
	Partitions []int32 `json:"partitions"`
	Sampled    int64   `json:"sampled"`
	Share      float64 `json:"share"`
	Cause      *string `json:"cause"`
}

type auditLoad struct {
	Partition int      `json:"partition"`
	Records   *int64   `json:"records"`
	Share     *float64 `json:"share"`
}

type auditBatching struct {
	auditBatches
	Producers []auditProducer `json:"producers"`
	Estimates []auditEstimate `json:"estimates"`
}

type auditBatches struct {
	Batches int64    `json:"batches"`
	Records *float64 `json:"records_per_batch"`
	Bytes   *float64 `json:"bytes_per_batch"`
	Codecs  []string `json:"codecs"`
	Ratio   *float64 `json:"compression_ratio"`
}

type auditProducer struct {
	ProducerID *int64  `json:"producer_id"`
	Share      float64 `json:"share"`
	auditBatches
}

type auditEstimate struct {
	BatchSize int     `json:"batch_size"`
	LingerMs  int     `json:"linger_ms"`
	Records   int     `json:"records"`
	Batches   int     `json:"batches"`
	Bytes     float64 `json:"bytes_per_batch"`
	MeanDelay float64 `json:"mean_delay_ms"`
	MaxDelay  int64   `json:"max_delay_ms"`
	Oversized int     `json:"oversized"`
}

type auditGrowth struct {
	To      int      `json:"to"`
	Keys    *float64 `json:"keys_moved"`
	Records *float64 `json:"records_moved"`
}

// round6 rounds to six decimal places, which drops floating-point noise.
func round6(n float64) float64 { return math.Round(n*1e6) / 1e6 }

// newAuditRow puts null wherever the sample is too small to support a figure.
func newAuditRow(r *audit.Report, growth *audit.Growth, estimates []audit.Estimate) auditRow {
	verdict := r.Verdict()
	skew, hasSkew := r.Skew()
	row := auditRow{
		Topic: r.Topic, Verdict: verdict.Text, Alarm: verdict.Tone == evidence.Warning, Sampled: r.Sampled, Whole: r.Whole,
		Partitioners: map[string]*float64{}, Agreement: map[string]*float64{}, EarlierCounts: nonNil(r.EarlierCounts()),
		Keys: r.Keys, KeysOneIn: r.KeysOneIn, SplitKeys: auditKeys(r.Split), HotKeys: auditKeys(r.Hot),
		NullShare: null.Unless(round6(r.NullShare), r.Sampled > 0), EmptyShare: null.Unless(round6(r.EmptyShare), r.Sampled > 0),
		Skew: null.Unless(round6(skew.Ratio), hasSkew), Batching: newAuditBatching(r, estimates),
	}
	for _, kind := range partitioner.Hashing() {
		row.Partitioners[kind.String()] = null.Unless(round6(r.Share(kind)), r.Conclusive)
		row.Agreement[kind.String()] = null.Unless(round6(r.Agreement[kind]), r.Keys > 0)
	}
	for i, load := range r.Loads {
		row.Partitions = append(row.Partitions, auditLoad{
			i, null.Unless(int64(math.Round(load.Records)), !load.Unread), null.Unless(round6(load.Share), !load.Unread && r.Sampled > 0),
		})
	}
	if growth != nil {
		row.Growth = &auditGrowth{growth.To, null.Unless(round6(growth.Keys), r.Keys > 0), null.Unless(round6(growth.Records), r.Keys > 0)}
	}
	return row
}

func auditKeys(keys []audit.Key) []auditKey {
	rows := make([]auditKey, len(keys))
	for i, k := range keys {
		rows[i] = auditKey{output.NewKeyFields(k.Bytes), k.Truncated, k.Partitions, k.Sampled, round6(k.Share), null.IfEmpty(k.Cause)}
	}
	return rows
}

func newAuditBatching(r *audit.Report, estimates []audit.Estimate) auditBatching {
	row := auditBatching{newAuditBatches(r.Batching), []auditProducer{}, []auditEstimate{}}
	for _, b := range r.Producers {
		row.Producers = append(row.Producers,
			auditProducer{null.Unless(b.ProducerID, b.ProducerID != audit.NoProducerID), round6(b.Share), newAuditBatches(b)})
	}
	for _, e := range estimates {
		row.Estimates = append(row.Estimates, auditEstimate{
			BatchSize: e.BatchSize, LingerMs: e.LingerMillis, Records: e.Records, Batches: e.Batches, Bytes: math.Round(e.Bytes),
			MeanDelay: float64(e.MeanDelay.Microseconds()) / 1000, MaxDelay: e.MaxDelay.Milliseconds(), Oversized: e.Oversized,
		})
	}
	return row
}

func newAuditBatches(b audit.Batching) auditBatches {
	some := b.Sampled > 0
	row := auditBatches{
		b.Sampled, null.Unless(round6(b.Records), some), null.Unless(math.Round(b.Bytes), some),
		[]string{}, null.Unless(round6(b.Ratio), some),
	}
	for _, codec := range b.Codecs {
		row.Codecs = append(row.Codecs, codec.String())
	}
	return row
}
