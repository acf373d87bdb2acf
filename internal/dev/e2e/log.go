package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// DiskEqualsJavasConsumer reads a running broker's files: one partition of
// plain, compressed and transactional batches, with preallocated indexes.
func (s bothModes) DiskEqualsJavasConsumer(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, configs: map[string]string{"index.interval.bytes": "100"}})
	dir := filepath.Join(s.LogDirs[0], topic+"-0")
	s.writeEveryKindOfBatch(t, topic)

	// Markers reach the log some time after a transaction has ended.
	var all, committed []javaRecord
	eventually(t, func() (err error) {
		all, committed, err = recordsOnDisk(t, dir)
		return err
	})
	if len(all) != 160 || len(committed) != 120 {
		t.Fatalf("%d records on disk, %d of them committed; want 160 and 120", len(all), len(committed))
	}
	expectSame(t, "all records on disk", s.javaRead(t, topic), all)
	expectSame(t, "committed records on disk", s.javaRead(t, topic, readCommitted), committed)

	if out := runKwhere(t, "log", "verify", "--records", dir, "-o", "json").ok(t); out != "" {
		t.Errorf("findings in a healthy log:\n%s", out)
	}
	type line struct {
		Offset  int64
		Aborted bool
	}
	dumped := jsonLines[line](t, runKwhere(t, "log", "dump", dir, "-o", "json").ok(t))
	aborted := dumped[slices.IndexFunc(dumped, func(l line) bool { return l.Aborted })]
	found := jsonLines[line](t, runKwhere(t, "log", "find", dir, "--offset", strconv.FormatInt(aborted.Offset, 10), "-o", "json").ok(t))
	if len(dumped) != len(all) || aborted.Offset != 100 || found[0] != aborted {
		t.Errorf("dumped %d records with the first abort at %d, and found %+v there", len(dumped), aborted.Offset, found)
	}
}

// writeEveryKindOfBatch leaves 100 plain records, then 20 aborted, 20 committed and 20 in an open transaction.
func (c *cluster) writeEveryKindOfBatch(t *testing.T, topic string) {
	write := func(client *kgo.Client) {
		var records []*kgo.Record
		for i := range 18 {
			records = append(records, kgo.KeyStringRecord(strconv.Itoa(i), strings.Repeat("value ", 20+i)))
		}
		odd := &kgo.Record{Value: []byte{0xff, 0xfe, 0}, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}, {Key: "h"}}}
		must(t, client.ProduceSync(stepContext(t), append(records, odd, &kgo.Record{Key: []byte{}})...).FirstErr())
	}
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(),
		kgo.Lz4Compression(), kgo.ZstdCompression()} {
		write(c.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
			kgo.ProducerBatchCompression(codec, kgo.NoCompression())))
	}
	client := c.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.TransactionalID(topic), kgo.TransactionTimeout(5*maxWait))
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		must(t, client.BeginTransaction())
		write(client)
		must(t, txn.End(stepContext(t), client, end))
	}
	must(t, client.BeginTransaction())
	write(client)
}

func recordsOnDisk(t *testing.T, dir string) (all, committed []javaRecord, err error) {
	l, err := logreader.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	open := 0
	for r, err := range l.Records(t.Context(), logreader.Place{}) {
		if err != nil {
			return nil, nil, err
		}
		c := r.Clone()
		read := javaRecord{Offset: c.Offset, Timestamp: c.Timestamp, Key: c.Key, Value: c.Value}
		for _, h := range c.Headers {
			read.Headers = append(read.Headers, javaHeader(h))
		}
		all = append(all, read)
		switch r.Batch.Outcome {
		case record.NoTransaction, record.Committed:
			committed = append(committed, read)
		case record.StillOpen:
			open++
		}
	}
	if open != 20 {
		return nil, nil, fmt.Errorf("%d records are in open transactions, want 20", open)
	}
	return all, committed, nil
}
