package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (s bothModes) HistoryOfAKeyIsWhatKcatReads(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 3, replicas: 1})
	version := func(partition int32, value string) *kgo.Record {
		return &kgo.Record{Partition: partition, Key: []byte("k"), Value: []byte(value), Timestamp: time.Now()}
	}
	s.produce(t, topic, version(0, `{"id":9007199254740993,"state":"new"}`), kgo.KeyStringRecord("other", "x"))
	writer := s.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.TransactionalID(topic))
	must(t, writer.BeginTransaction())
	must(t, writer.ProduceSync(stepContext(t), version(0, `{"state":"lost"}`)).FirstErr())
	must(t, writer.EndTransaction(stepContext(t), kgo.TryAbort))
	eventually(t, func() error { // the marker is written after the reply
		if o := s.kwhere(t, "diff", topic+"-0@0", "3"); !strings.Contains(o.stderr, "abort marker") {
			return fmt.Errorf("offset 3 is no marker yet: %+v", o)
		}
		return nil
	})
	s.produce(t, topic, version(0, `{"id":9007199254740993,"state":"paid"}`))
	s.produce(t, topic, &kgo.Record{Partition: 2, Key: []byte("k")})

	var places, summaries []string
	history := s.kwhere(t, "history", topic, "--key", "k", "-o", "json")
	history.ok(t)
	for _, row := range jsonLines[struct {
		Partition, Offset int
		Event, Summary    string
		Value             json.RawMessage
	}](t, history.stdout) {
		places = append(places, fmt.Sprintf("k %d@%d %s", row.Partition, row.Offset, row.Value))
		summaries = append(summaries, row.Event+" "+row.Summary)
	}
	witness := s.kcat(t, "", "-C", "-t", topic, "-e", "-Z", "-f", `%k %p@%o %s\n`).stdout
	for _, place := range places {
		if !strings.Contains(strings.ToUpper(witness), strings.ToUpper(place)+"\n") {
			t.Errorf("kcat has no %s:\n%s", place, witness)
		}
	}
	if len(places) != strings.Count(witness, "k ") || len(places) != 3 || summaries[1] != `changed .state "new" → "paid"` {
		t.Fatalf("%q, and kcat has\n%s", summaries, witness)
	}
	if o := s.kwhere(t, "diff", topic+"-0@0", "2"); !strings.Contains(o.stdout, `"lost"`) || !strings.Contains(o.stderr, "aborted") {
		t.Errorf("against the aborted record: %+v", o)
	}

	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("topics", "brokers")
	term.typeText("/" + topic)
	term.press("enter")
	term.waitFor("1 of ")
	term.typeText("m")
	term.waitFor(topic + "-2 offset 0")
	term.typeText("H")
	term.waitFor("3 versions", "of 3 partitions read", `.state "new" → "paid"`, "deleted by a tombstone", "partitions 0 2")
}
