package records

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

type offsetsSink struct{ got map[string]string }

func (s offsetsSink) Flush() error { return nil }

func (s offsetsSink) Add(r *Record) error {
	s.got[string(r.Key)] += string(r.Value)
	return nil
}

func TestLatestIsTheSameInMemoryAndOnDisk(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := sim.Start(sim.Options{})
	must(err)
	defer func() { _ = cluster.Close() }()
	must(cluster.CreateTopic("t", 3, nil))
	writer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(err)
	defer writer.Close()
	random, want := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	var written []*kgo.Record
	for i := range 3000 {
		key := strings.Repeat("k", random.IntN(2)*40) + fmt.Sprint(random.IntN(600))
		r := &kgo.Record{Partition: random.Int32N(3), Key: []byte(key), Timestamp: time.UnixMilli(int64(1e12 + i))}
		delete(want, key)
		if random.IntN(5) > 0 {
			r.Value, want[key] = fmt.Append(nil, i), fmt.Sprint(i)
		}
		written = append(written, r)
	}
	must(writer.ProduceSync(t.Context(), written...).FirstErr())
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers})
	defer client.Close()

	find := func(memory int) *Scan {
		scan := &Scan{Source: Brokers(client, "t"), Serial: true}
		_, err := scan.LookUp(t.Context(), Span{To: when.Position{Kind: when.Latest}})
		must(err)
		search := NewLatestSearch(scan, nil)
		search.memory = memory
		latest, err := search.Find(t.Context())
		must(err)
		latest.Confine(scan)
		return scan
	}
	read := func(scan *Scan) (map[string]string, error) {
		sink := offsetsSink{map[string]string{}}
		must(scan.Run(t.Context(), func() Sink { return sink }))
		return sink.got, scan.Coverage.Verdict().Err()
	}
	for _, memory := range []int{0, 2000} {
		if got, err := read(find(memory)); err != nil || !maps.Equal(got, want) {
			t.Errorf("with %d bytes: %d keys, want %d; %v", memory, len(got), len(want), err)
		}
	}

	scan := find(0)
	var purge kadm.Offsets
	purge.Add(kadm.Offset{Topic: "t", At: 900})
	_, err = kadm.NewClient(writer).DeleteRecords(t.Context(), purge)
	must(err)
	if got, err := read(scan); !errors.Is(err, kafka.ErrExpired) || len(got) >= len(want) {
		t.Errorf("after records have gone between the two reads: %d keys, %v", len(got), err)
	}
}

func TestAListOfOffsetsSkipsLongGapsAndMissesNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var list offsetList
	var offsets []int64
	for offset := int64(7); len(offsets) < 1000; offset += 1 + random.Int64N(1<<random.IntN(19)) {
		list.add(kafka.TopicPartition{}, offset)
		offsets = append(offsets, offset)
	}
	for i, offset := range offsets[:len(offsets)-1] {
		if list.from(offset).offset != offset || list.from(offset+1).offset != offsets[i+1] {
			t.Fatalf("at offset %d", offset)
		}
	}
	parts := list.within(kafka.Range{From: offsets[100], To: offsets[900]})
	for i, offset := range offsets {
		if slices.ContainsFunc(parts, func(r kafka.Range) bool { return r.From <= offset && offset < r.To }) != (i >= 100 && i < 900) {
			t.Fatalf("offset %d and the parts %v", offset, parts)
		}
	}
	if len(parts) < 2 {
		t.Errorf("no gap is skipped: %v", parts)
	}

	p := pick{due: list.from(0)}
	if err := p.missed(kafka.TopicPartition{}, offsets[2]); !errors.Is(err, kafka.ErrExpired) || p.due.offset != offsets[2] {
		t.Errorf("records that compaction has removed give %v", err)
	}
}
