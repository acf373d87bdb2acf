package e2e

import (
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
// topic is being filled in large batches.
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
	var start *kgo.Record
	for i := range total {
		client.Produce(t.Context(), &kgo.Record{Topic: topics[i%len(topics)], Key: fmt.Append(nil, i), Value: value}, outcome.Promise())
		if i == total/4 {
			start = c.send(t, in, "request-1", "asked")
			c.send(t, out, "request-1", "answered")
			var passed kadm.Offsets
			passed.AddOffset(in, 0, 1, -1)
			eventually(t, func() error { return c.admin(t).CommitAllOffsets(t.Context(), "answerer", passed) })
		}
	}
	must(t, client.Flush(stepContext(t)))
	must(t, outcome.Err())

	walker := journey.NewWalker(c.open(t), journey.Options{})
	began, before := time.Now(), bytesReceived()
	j, err := walker.Walk(t.Context(), journey.Origin{TopicPartition: kafka.TopicPartition{Topic: in}, Offset: start.Offset}, nil)
	must(t, err)
	t.Logf("the journey took %v and received %s; it %s", time.Since(began), human.Bytes(bytesReceived()-before), j.Summary())
	if len(j.Steps) != 2 || j.Steps[1].Topic != out || j.Err != nil || j.Bytes > int64(*busyMiB)<<20/4 {
		t.Errorf("it has %d steps, %s, and lacks %v: %s", len(j.Steps), j.Summary(), j.Err, j.Verdict().Text)
	}
	began, before = time.Now(), bytesReceived()
	f, err := journey.NewWalker(c.open(t), journey.Options{}).Flow(t.Context(), nil)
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
