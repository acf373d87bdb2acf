package journey

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

var seeds = flag.Uint64("seeds", 4, "how many outputs to hide in busy topics")

var busyTopics = []string{"busy0", "busy1", "busy2"}

// A busy topic has busyRecords of about 200 bytes, one every busyPace milliseconds. That is too much for a step's allowance under
// roomy, and all together are too much for tight.
const (
	busyRecords, busyPace = 2_400, 3
	roomy, tight          = 8 << 20, 1 << 20
)

func busy(t *testing.T, topics ...string) *world {
	w := plain(t, slices.Concat(busyTopics, topics)...)
	w.options.MaxBytes = roomy
	return w
}

// fill writes the busy topics, with the hidden messages in their places by time.
func (w *world) fill(hidden ...message) {
	w.Helper()
	for _, topic := range busyTopics {
		messages := keep(hidden, func(m message) bool { return m.topic == topic })
		for i := range int64(busyRecords) {
			messages = append(messages, msg(topic, fmt.Sprint(topic, "/", i), strings.Repeat(topic[4:], 180), 1+i*busyPace))
		}
		slices.SortStableFunc(messages, func(a, b message) int { return int(a.at - b.at) })
		w.writeAll(messages)
	}
}

func (w *world) writeAll(messages []message) {
	w.Helper()
	client := w.client(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(16<<10))
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		records[i] = w.record(m)
	}
	check(w, client.ProduceSync(w.Context(), records...).FirstErr())
}

// offsetAt is that of a hidden message, if it is the only one in its topic.
func offsetAt(at int64) int64 { return (at + busyPace - 2) / busyPace }

// suggested returns the limit that a journey's or a flow's error asks for, which must name a topic.
func (w *world) suggested(err error, topic string) int64 {
	w.Helper()
	asked := regexp.MustCompile(`try --max-mb (\d+): .*` + topic).FindStringSubmatch(fmt.Sprint(err))
	if !errors.Is(err, ErrLimit) || asked == nil {
		w.Fatalf("the error does not name the limit and %s: %v", topic, err)
	}
	mib, err := strconv.ParseInt(asked[1], 10, 64)
	check(w, err)
	return mib << 20
}

func TestAnOutputThatASampleMisses(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := busy(t), rand.New(rand.NewPCG(seed, 0))
			topic, at := busyTopics[random.IntN(len(busyTopics))], 1000+random.Int64N(busyRecords*busyPace-1000)
			in, out := msg("in", "order-1", "asked", 0), msg(topic, "order-1", "answered", at)
			want := "written %s@%d app key?"
			switch seed % 4 {
			case 1:
				out.key = "invoice-7"
				in, out, want = traced(in, 1), traced(out, 1), "written %s@%d app trace-header?"
			case 2:
				out, want = connectLetter(in.in(topic, at), "in", 0), "dead-letter %s@%d connector s3 dead-letter"
			case 3: // a late one, which has kept its input's timestamp
				out, want = msg(topic, "invoice-7", "asked", at), "written %s@%d app timestamp?"
				out.stampedAt = new(int64(0))
			}
			w.write(in)
			w.fill(out)
			w.commit("app", "in", 1)
			steps := []string{fmt.Sprintf(want, topic, offsetAt(at))}
			if seed%4 == 2 {
				steps = append(steps, "passed app")
			}
			w.expect("in", 0, steps...)

			w.options.MaxBytes = tight
			if j := w.walk("in", 0); !slices.Contains(brief(j), steps[0]) {
				w.options.MaxBytes = w.suggested(j.Err, topic)
				w.expect("in", 0, steps...)
			}
		})
	}
}

func TestNothingToLinkNeedsEveryTopic(t *testing.T) {
	w := busy(t)
	w.write(msg("in", "a", "x", 0))
	w.fill()
	w.commit("app", "in", 1)
	if j := w.expect("in", 0, "passed app"); !j.Steps[1].Certain || len(j.Limits()) > 0 {
		t.Errorf("the verdict is %s with %q", details(j), j.Limits())
	}

	w.options.MaxBytes = tight
	walker, from := NewWalker(w.cluster, w.options), Origin{TopicPartition: kafka.TopicPartition{Topic: "in"}}
	for range 3 { // a live journey gets no new limit in each round
		j, err := walker.Walk(t.Context(), from, nil)
		check(t, err)
		if j.Steps[1].Certain || len(j.Unsearched) == 0 || j.Bytes > tight {
			t.Fatalf("the verdict is %s and the search %s", details(j), j.Summary())
		}
		w.expectWords(j, "a was passed by app, and not all topics were searched for an output.")
		w.options.MaxBytes = w.suggested(j.Err, j.Unsearched[0])
	}
	w.expect("in", 0, "passed app")
}

func TestEndsThatNeedNoBusyTopic(t *testing.T) {
	w := busy(t)
	w.write(msg("in", "a", "x", 0), msg("out", "a", "y", 3000))
	w.fill()
	w.commit("app", "in", 1)
	w.commit("slow", "in", 0)
	w.commit("connect-s3", "in", 1)
	j := w.expect("in", 0, "written out@0 app key?", "passed connector s3", "waiting slow")
	if len(j.Sampled) != len(busyTopics) || j.Bytes > 100<<10 {
		t.Errorf("the search %s", j.Summary())
	}
}

func TestASourceThatASampleMisses(t *testing.T) {
	const at = 700
	w := busy(t)
	w.fill(msg("busy1", "order-1", "asked", at))
	w.write(msg("out", "order-1", "answered", 7000))
	for _, topic := range busyTopics {
		w.commit("app-"+topic, topic, busyRecords)
	}
	w.expect("out", 0, fmt.Sprintf("source busy1@%d app-busy1 key?", offsetAt(at)))

	w.write(msg("out", "order-2", "of its own", 7001))
	w.expect("out", 1)
	w.options.MaxBytes = tight
	w.suggested(w.walk("out", 1).Err, "a source may be in topic")
}

func TestAnOpenEndNeedsEveryPartition(t *testing.T) {
	w := plain(t)
	check(t, w.sim.CreateTopic("wide", 2, nil))
	w.write(msg("in", "a", "x", 0), msg("out", "a", "y", 100), msg("in", "b", "x", 200))
	w.commit("app", "in", 2)
	w.sim.Kafka.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: "wide", Partitions: []int32{1}, Err: kerr.UnsupportedForMessageFormat, Count: -1,
	})
	if j := w.expect("in", 0, "written out@0 app key?"); len(j.Notes) != 1 {
		t.Errorf("the notes are %q", j.Notes)
	}
	if j := w.walk("in", 1); j.Steps[1].Certain || !strings.Contains(fmt.Sprint(j.Err), "an output may be in topic wide") {
		t.Errorf("the verdict is %s and the journey lacks %v", details(j), j.Err)
	}
}

func TestAStoppedSweepKeepsTheTree(t *testing.T) {
	w := busy(t)
	w.write(msg("in", "a", "x", 0))
	w.fill()
	w.commit("app", "in", 1)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	w.sim.Kafka.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if topic := req.(*kmsg.FetchRequest).Topics[0]; topic.Partitions[0].FetchOffset > busyRecords/2 {
			stop()
		}
		return nil, nil, false
	})
	j, err := NewWalker(w.cluster, w.options).Walk(ctx, Origin{TopicPartition: kafka.TopicPartition{Topic: "in"}}, nil)
	check(t, err)
	if j.Finished || !slices.Equal(brief(j), []string{"passed app"}) || j.Steps[1].Certain {
		t.Errorf("finished: %v, with %s", j.Finished, details(j))
	}
}

func TestAnEdgeThatASampleMisses(t *testing.T) {
	w := busy(t, "apart")
	w.fill(msg("busy1", "order-1", "asked", 700), msg("busy1", "order-2", "asked", 900))
	w.write(msg("out", "order-1", "answered", 7000), msg("out", "order-2", "answered", 7001), msg("apart", "k", "x", -5000))
	for _, topic := range busyTopics {
		w.commit("app-"+topic, topic, busyRecords)
	}
	flow := func(topic string) (f Flow, edges []string) {
		f, err := NewWalker(w.cluster, w.options).Flow(t.Context(), topic, nil)
		check(t, err)
		for _, e := range f.Edges {
			edges = append(edges, fmt.Sprint(e.From, ">", e.To, " ", e.Certain))
		}
		return f, edges
	}
	if f, edges := flow(""); f.Err != nil || !slices.Equal(edges, []string{"busy0> true", "busy1>out false", "busy2> true"}) {
		t.Errorf("the flow is %q, and lacks %v", edges, f.Err)
	}

	w.options.MaxBytes = tight
	f, edges := flow("")
	w.suggested(f.Err, "an edge may lead from topic")
	if !slices.Contains(edges, f.Unsearched[0]+"> false") {
		t.Errorf("the flow is %q, without %q", edges, f.Unsearched)
	}
	if f, _ := flow("apart"); f.Err != nil { // it is older than all that is read
		t.Errorf("the flow of one topic lacks %v", f.Err)
	}
}
