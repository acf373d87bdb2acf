package cli

import (
	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/trace"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

type traceRow struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Timestamp *int64 `json:"timestamp"`
	output.KeyFields
	Tombstone   bool         `json:"tombstone"`
	Aborted     bool         `json:"aborted"`
	Transaction *string      `json:"transaction"`
	RoutedBy    []string     `json:"routed_by"`
	Batch       traceBatch   `json:"batch"`
	Leader      int32        `json:"leader"`
	ISR         []int32      `json:"isr"`
	Segment     *string      `json:"segment"`
	Position    *int64       `json:"position"`
	Copies      []traceCopy  `json:"copies"`
	Groups      []traceGroup `json:"groups"`
	// Remote is true if the leader has the record only in remote storage.
	Remote             bool          `json:"remote"`
	AboveHighWatermark bool          `json:"above_high_watermark"`
	HeldBy             *traceBlocker `json:"held_by"`
	// Expiry is null if the topic's settings could not be read.
	Expiry *traceExpiry `json:"expiry"`
	// Newest is null unless a complete search by key has shown it.
	Newest  *bool        `json:"newest"`
	AlsoIn  []tracePlace `json:"also_in"`
	Verdict string       `json:"verdict"`
}

type traceBlocker struct {
	TransactionalID *string `json:"transactional_id"`
	ProducerID      *int64  `json:"producer_id"`
	FirstOffset     int64   `json:"first_offset"`
}

// traceExpiry has null for a time that cannot be told, and for a limit that is not set.
type traceExpiry struct {
	Due            *int64 `json:"due"`
	NotBefore      *int64 `json:"not_before"`
	AtLatest       *int64 `json:"at_latest"`
	Overdue        bool   `json:"overdue"`
	RetentionMs    *int64 `json:"retention_ms"`
	RetentionBytes *int64 `json:"retention_bytes"`
	Compacts       bool   `json:"compacts"`
	Repartition    bool   `json:"repartition"`
}

type traceBatch struct {
	BaseOffset *int64 `json:"base_offset"`
	LastOffset int64  `json:"last_offset"`
	Records    *int32 `json:"records"`
	Bytes      int    `json:"bytes"`
	Codec      string `json:"codec"`
	ProducerID *int64 `json:"producer_id"`
}

type traceCopy struct {
	Broker     *int32 `json:"broker"`
	LogDir     string `json:"log_dir"`
	Segment    string `json:"segment"`
	IndexEntry *int   `json:"index_entry"`
	Position   int64  `json:"position"`
}

type traceGroup struct {
	Group     string  `json:"group"`
	ClientID  *string `json:"client_id"`
	Committed *int64  `json:"committed"`
	Passed    *bool   `json:"passed"`
	Source    string  `json:"source"`
}

type tracePlace struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

func newTraceRow(s trace.Story) traceRow {
	b := s.Record.Batch
	row := traceRow{
		Topic: s.Topic, Partition: b.Partition, Offset: s.Offset,
		Timestamp: null.IfNoTimestamp(s.Record.Timestamp), KeyFields: output.NewKeyFields(s.Record.Key),
		Tombstone: s.Record.Value == nil, Aborted: b.Outcome == record.Aborted, Transaction: null.IfEmpty(string(b.Outcome)),
		Leader: s.Leader, ISR: nonNil(s.ISR), Copies: traceCopies(s.Copies), Groups: traceGroups(s.Readers),
		RoutedBy: []string{}, AlsoIn: []tracePlace{}, Verdict: s.Verdict().Text,
		Remote: s.Remote(), AboveHighWatermark: s.Unreplicated(),
		Batch: traceBatch{
			BaseOffset: null.IfNegative(b.BaseOffset), LastOffset: b.LastOffset, Records: null.IfNegative(b.Count),
			Bytes: b.Size, Codec: b.Codec.String(), ProducerID: null.IfNegative(b.ProducerID),
		},
	}
	for _, kind := range s.RoutedBy() {
		row.RoutedBy = append(row.RoutedBy, kind.String())
	}
	if len(row.Copies) > 0 {
		row.Segment, row.Position = &row.Copies[0].Segment, &row.Copies[0].Position
	}
	if held := s.Blocker; held != nil {
		row.HeldBy = &traceBlocker{null.IfEmpty(held.TransactionalID), null.IfNegative(held.ProducerID), held.FirstOffset}
	}
	if x := s.Expiry; x != nil && x.Err == nil {
		row.Expiry = &traceExpiry{null.IfNegative(x.Due), null.IfNegative(x.NotBefore()), null.IfNegative(x.Latest), x.Overdue(s.Now),
			null.IfNegative(x.Time), null.IfNegative(x.Bytes), x.Compacts, x.Repartition}
	}
	if s.Search != nil {
		row.Newest = null.Unless(true, s.Search.Complete())
		for _, other := range s.Search.Sightings[1:] {
			row.AlsoIn = append(row.AlsoIn, tracePlace{other.Partition, other.Offset})
		}
	}
	return row
}

func traceCopies(copies []trace.Copy) []traceCopy {
	rows := []traceCopy{}
	for _, c := range copies {
		if c.Err == nil {
			rows = append(rows, traceCopy{
				Broker: null.Unless(c.Broker, c.Broker != kafka.NoBroker), LogDir: c.Dir, Segment: c.Segment,
				IndexEntry: null.IfNegative(c.IndexEntry), Position: c.Position,
			})
		}
	}
	return rows
}

func traceGroups(readers []trace.Reader) []traceGroup {
	rows := make([]traceGroup, len(readers))
	for i, r := range readers {
		rows[i] = traceGroup{
			Group: r.Name, Source: r.Source(), Committed: null.Unless(r.Committed, r.Committed != cluster.Unknown),
			Passed: null.Unless(r.Passed, r.Known),
		}
		if len(r.Owners) == 1 {
			rows[i].ClientID = null.IfEmpty(r.Owners[0].ClientID)
		}
	}
	return rows
}
