package keyhistory

import (
	"fmt"
	"slices"
	"testing"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func add(t *testing.T, c *Collector, partition int32, offset, timestamp int64, value []byte) {
	t.Helper()
	r := &records.Record{Record: record.Record{Offset: offset, Timestamp: timestamp, Value: value}, Batch: new(records.Batch)}
	r.Batch.Partition = partition
	if err := c.Add(r); err != nil {
		t.Fatal(err)
	}
}

func TestOffsetsOrderAPartitionAndTimestampsOrderPartitions(t *testing.T) {
	c := NewCollector(t.Context(), records.Browser{Decoder: new(serde.Decoder)})
	add(t, c, 1, 0, 50, nil)
	add(t, c, 1, 1, 60, []byte(`{"n":3}`))
	c.History() // what is worked out early must not outlast the versions that come before it
	add(t, c, 0, 0, 30, []byte(`{"n":1}`))
	add(t, c, 0, 1, 10, []byte(`{"n":2}`))
	add(t, c, 0, 2, 20, []byte(`{"n":2}`))
	var got []string
	h := c.History()
	for _, v := range h.Versions {
		got = append(got, fmt.Sprint(v.Event, " ", v.Summary))
	}
	want := []string{`oldest {"n":1}`, "changed .n 1 → 2", "same ", "deleted a tombstone", `recreated {"n":3}`}
	if !slices.Equal(got, want) || h.Versions[3].Previous != h.Versions[2].Row || h.Spread() == "" || h.Truncated() != nil {
		t.Errorf("got %q, %q, %v", got, h.Spread(), h.Truncated())
	}
}

func TestTooManyVersionsLeaveTheNewestAndSaySo(t *testing.T) {
	c := NewCollector(t.Context(), records.Browser{Decoder: new(serde.Decoder)})
	c.limit = 10_000
	for n := range int64(100) {
		add(t, c, int32(n%2), n, n, []byte("v"))
	}
	h := c.History()
	if h.Truncated() == nil || int(h.Dropped)+len(h.Versions) != 100 || h.Versions[0].Offset != h.Dropped {
		t.Errorf("%d kept from offset %d, and %d dropped", len(h.Versions), h.Versions[0].Offset, h.Dropped)
	}
}
