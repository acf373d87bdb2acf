package e2e

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/explain/journey"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

var (
	busyTopics = flag.Int("journey.topics", 20, "how many busy topics surround a journey")
	busyMiB    = flag.Int("journey.mib", 96, "how many MiB those hold in all")
)

// journeyAmongBusyTopics has the worst case for a search by time: a plain application with no telling names, while every other
// topic is being filled in large batches. One request is answered in a quiet topic, one in a busy topic, and one not at all.
func (c *cluster) journeyAmongBusyTopics(t *testing.T) {
	const valueBytes = 1024
	topics := make([]string, *busyTopics)
	for i := range topics {
		topics[i] = fmt.Sprint("bulk", i)
	}
	created, err := c.admin(t).CreateTopics(stepContext(t), 3, 1, nil, topics...)
	must(t, err)
	must(t, created.Error())
	in, out := c.createTopic(t, topicSpec{name: "requests", partitions: 3}), c.createTopic(t, topicSpec{name: "answers", partitions: 3})

	client := c.client(t, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.UnknownTopicRetries(-1), kgo.MaxBufferedRecords(32<<10))
	outcome, value := kgo.AbortingFirstErrPromise(client), make([]byte, valueBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value) // it cannot fail
	total := *busyMiB << 20 / valueBytes
	var start, hidden, dropped *kgo.Record
	for i := range total {
		client.Produce(t.Context(), &kgo.Record{Topic: topics[i%len(topics)], Key: fmt.Append(nil, i), Value: value}, outcome.Promise())
		if i == total/4 {
			start = c.send(t, in, "request-1", "asked")
			c.send(t, out, "request-1", "answered")
			hidden, dropped = c.send(t, in, "request-2", "asked"), c.send(t, in, "request-3", "asked")
			var passed kadm.Offsets
			passed.AddOffset(in, 0, 3, -1)
			eventually(t, func() error { return c.admin(t).CommitAllOffsets(t.Context(), "answerer", passed) })
		}
		if i == total/2 {
			client.Produce(t.Context(), &kgo.Record{Topic: topics[1], Key: hidden.Key, Value: []byte("answered")}, outcome.Promise())
		}
	}
	must(t, client.Flush(stepContext(t)))
	must(t, outcome.Err())

	walk := func(r *kgo.Record, options journey.Options) journey.Journey {
		walker := journey.NewWalker(c.open(t), options)
		began, before := time.Now(), bytesReceived()
		j, err := walker.Walk(t.Context(), journey.Origin{TopicPartition: kafka.TopicPartition{Topic: in}, Offset: r.Offset}, nil)
		must(t, err)
		t.Logf("%s That took %v and received %s; it %s, and lacks %v",
			j.Verdict().Text, time.Since(began), human.Bytes(bytesReceived()-before), j.Summary(), j.Err)
		return j
	}
	all := int64(*busyMiB) << 20
	if j := walk(start, journey.Options{}); len(j.Steps) != 2 || j.Steps[1].Topic != out || j.Err != nil || j.Bytes > all/4 {
		t.Error("a journey with a link must be whole, and read a small part")
	}
	// The long time takes in all that was written after the record, however slowly.
	ample := journey.Options{Within: time.Hour, MaxBytes: max(2*all, journey.DefaultMaxBytes)}
	tight := journey.Options{Within: time.Hour, MaxBytes: all / 4}
	if j := walk(hidden, ample); len(j.Steps) != 2 || j.Steps[1].Topic != topics[1] || j.Err != nil {
		t.Error("the output in a busy topic was not found")
	}
	if j := walk(dropped, ample); len(j.Steps) != 2 || j.Steps[1].Outcome != journey.Passed || !j.Steps[1].Certain || j.Err != nil {
		t.Error("a record with no output must be passed for certain")
	}
	if j := walk(dropped, tight); !errors.Is(j.Err, journey.ErrLimit) || j.Steps[1].Certain || j.Bytes > tight.MaxBytes+2<<20 {
		t.Error("a search must keep to its limit, and say that it is incomplete")
	}
	began, before := time.Now(), bytesReceived()
	f, err := journey.NewWalker(c.open(t), journey.Options{}).Flow(t.Context(), "", nil)
	must(t, err)
	t.Logf("the flow took %v and received %s; it %s", time.Since(began), human.Bytes(bytesReceived()-before), f.Summary())
	if edges := f.Around(in); len(edges) != 1 || edges[0].To != out || f.Err != nil {
		t.Errorf("the flow is %+v, and lacks %v", edges, f.Err)
	}
}

// bytesReceived is all that this process has read, as Linux counts it. Elsewhere it is 0.
func bytesReceived() (n int64) {
	counters, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscan(strings.TrimPrefix(string(counters), "rchar:"), &n)
	return n
}
