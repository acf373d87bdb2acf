package journey

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/trace"
	"kwhere/internal/live"
	"kwhere/kafka"
)

func plain(t *testing.T, topics ...string) *world {
	t.Parallel()
	return newWorld(t, append(topics, "in", "out")...)
}

func traced(m message, trace int) message {
	return m.with("traceparent", fmt.Sprintf("00-%032x-%016x-01", trace, m.at+1))
}

func connectLetter(m message, topic string, offset int) message {
	return m.with("__connect.errors.topic", topic, "__connect.errors.partition", "0", "__connect.errors.offset", fmt.Sprint(offset),
		"__connect.errors.connector.name", "s3", "__connect.errors.exception.class.name", "org.example.DataException",
		"__connect.errors.exception.message", "no schema")
}

func TestWaitingAndPassed(t *testing.T) {
	w := plain(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10), msg("in", "c", "x", 20), msg("out", "other", "y", 10))
	w.expectWords(w.expect("in", 0), "a is in in, which no group reads.")
	w.commit("reader", "in", 2)
	w.commit("slow", "in", 0)
	w.expectWords(w.expect("in", 1, "passed reader", "waiting slow"), "slow: waiting, 1 offset before it")
}

func TestAChainWithOneTraceID(t *testing.T) {
	w := plain(t, "last", "sibling")
	w.write(traced(msg("in", "a", "x", 0), 1), traced(msg("in", "b", "x", 5), 2))
	w.writeAs("in", traced(msg("sibling", "s", "x", 1), 1)) // of the same request, and not made from it
	w.write(traced(msg("out", "p", "y", 100), 1), traced(msg("last", "q", "z", 200), 1))
	w.commit("first", "in", 2)
	w.commit("second", "out", 1)
	w.expect("in", 0, "written out@0 first trace-header?", "  written last@0 second trace-header?")
	w.expect("in", 1, "passed first")
	w.expect("last", 0, "source out@0 second trace-header?", "  source in@0 first trace-header?")
}

func TestATraceIDOfSeveralRecords(t *testing.T) {
	w := plain(t)
	w.options.Headers = []string{"Request-ID"}
	for _, m := range []message{msg("in", "a", "x", 0), msg("in", "b", "x", 1), msg("out", "b", "y", 50), msg("out", "p", "y", 60)} {
		w.write(m.with("request-id", "7"))
	}
	w.commit("app", "in", 2)
	if j := w.expect("in", 0, "written out@1 app trace-header?"); j.Steps[1].Candidates != 2 {
		t.Errorf("%d candidates", j.Steps[1].Candidates)
	}
	w.expect("in", 1, "written out@0 app trace-header?", "written out@1 app trace-header?")
}

func TestTheSameKeySoonAfter(t *testing.T) {
	w := plain(t)
	w.write(msg("out", "a", "before", 0), msg("in", "a", "1", 100), msg("out", "a", "y", 200),
		msg("in", "a", "2", 300), msg("out", "a", "z", 400))
	w.commit("app", "in", 0)
	w.expect("in", 0, "waiting app") // nobody has read it, so nothing was made from it
	w.commit("app", "in", 2)
	w.expect("in", 0, "written out@1 app key?")
	w.expect("in", 1, "written out@2 app key?")
	w.expect("out", 2, "source in@1 app key?")
	w.commit("another", "in", 2)
	w.expect("in", 0, "written out@1 key?", "passed another", "passed app")
}

func TestABusyKeyInAnUnrelatedTopic(t *testing.T) {
	w := plain(t)
	w.write(msg("in", "user-1", "x", 0), msg("in", "user-2", "x", 10), msg("in", "user-1", "x", 900))
	for i, key := range []string{"user-7", "user-8", "user-1", "user-9", "user-6"} {
		w.write(msg("out", key, "click", int64(100+i)))
	}
	w.commit("app", "in", 3)
	w.expect("in", 0, "passed app")
}

func TestAnInheritedTimestamp(t *testing.T) {
	w := plain(t, "noise")
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 300), msg("in", "c", "x", 700), msg("out", "p", "y", 0), msg("out", "q", "y", 700))
	w.write(msg("noise", "n", "y", 0), msg("noise", "n", "y", 110), msg("noise", "n", "y", 220))
	w.commit("app", "in", 3, w.streamTime(700))
	w.expect("in", 0, "written out@0 app timestamp?")
	w.expect("in", 1, "passed app")
	w.expect("out", 1, "source in@2 app timestamp?")
}

func TestDeadLetters(t *testing.T) {
	w := plain(t, "rejects", "repaired")
	failing := msg("in", "a", "x", 0)
	w.write(failing, msg("in", "b", "x", 10))
	w.commit("connect-s3", "in", 2)
	w.write(connectLetter(failing.in("rejects", 0), "in", 0), connectLetter(msg("rejects", "foreign", "y", 20), "in", 1))
	j := w.expect("in", 0, "dead-letter rejects@0 connector s3 dead-letter")
	w.expectWords(j, "a was dead-lettered by connector s3: DataException: no schema.")
	j = w.expect("rejects", 0, "source in@0 connector s3 dead-letter")
	w.expectWords(j, "a came from in, and was dead-lettered by connector s3: DataException: no schema.")
	// The second letter came from another cluster, where that offset has another record.
	w.expect("in", 1, "passed connector s3")
	w.expectWords(w.expect("rejects", 1, "unknown"), "which is another record")
}

func TestRetryTopicsFormAChain(t *testing.T) {
	w := plain(t, "in-retry", "in-dlt")
	failing := msg("in", "a", "x", 0)
	number := func(n int64) string { return string(binary.BigEndian.AppendUint64(nil, uint64(n))) }
	letter := failing.with("kafka_original-topic", "in", "kafka_original-partition", number(0)[4:], "kafka_original-offset", number(0),
		"kafka_original-timestamp", number(w.stamp(0)))
	w.write(failing, letter.in("in-retry", 100), letter.in("in-dlt", 2000))
	w.commit("app", "in", 1)
	w.commit("app-retry", "in-retry", 1)
	w.expect("in", 0, "written in-retry@0 app dead-letter", "  dead-letter in-dlt@0 app-retry dead-letter?")
}

func TestMirrors(t *testing.T) {
	w, other := plain(t, "east.in"), newWorld(t, "far.in")
	other.epoch = w.epoch
	twin := msg("in", "b", "x", 10)
	w.write(msg("in", "a", "x", 0), twin, twin, msg("in", "c", "x", 20))
	w.write(msg("east.in", "older", "x", -5), msg("east.in", "a", "x", 0), twin.in("east.in", 10), twin.in("east.in", 10))
	w.expect("in", 0, "written east.in@1 mirror?") // as from an application that writes to both
	check(t, w.sim.CreateTopic("mm2-offsets.east.internal", 1, nil))
	w.expect("in", 0, "written east.in@1 mirror")
	w.expect("east.in", 1, "source in@0 mirror")
	w.expect("in", 1, "written east.in@2 mirror?", "written east.in@3 mirror?")

	other.write(msg("far.in", "a", "x", 0))
	other.commit("remote", "far.in", 0)
	w.options.Others = []*cluster.Cluster{other.cluster}
	w.expect("in", 0, "written east.in@1 mirror", "written west:far.in@0 mirror", "  waiting remote")
	w.expect("in", 3, "waiting")
}

func TestTheSearchIsBounded(t *testing.T) {
	w := plain(t, "bulk")
	w.options.MaxBytes = 1 << 20
	w.write(msg("in", "a", "x", 0), msg("out", "a", "y", 100))
	for i := range int64(400) {
		w.write(msg("bulk", fmt.Sprint(i), strings.Repeat("z", 2000), 1+i))
	}
	w.commit("app", "in", 1)
	j := w.expect("in", 0, "written out@0 app key?")
	if len(j.Sampled) != 1 || j.Bytes > 100<<10 || !strings.Contains(strings.Join(j.Limits(), " "), "topic bulk") {
		t.Errorf("it %s, and says %q", j.Summary(), j.Limits())
	}
}

func TestAStoppedSearchIsUnfinished(t *testing.T) {
	w := plain(t)
	w.write(msg("in", "a", "x", 0))
	w.commit("app", "in", 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	walker, from := NewWalker(w.cluster, w.options), Origin{TopicPartition: kafka.TopicPartition{Topic: "in"}}
	_, err := walker.Walk(t.Context(), from, nil) // the next walk then reports first when it has its start
	check(t, err)
	j, err := walker.Walk(ctx, from, func(Journey) { stop() })
	check(t, err)
	if got := brief(j); j.Finished || len(got) == 0 || got[len(got)-1] != "unknown" {
		t.Errorf("finished: %v, with %q", j.Finished, got)
	}
}

func TestAFollowerWatchesARecordTravel(t *testing.T) {
	w, app := exactlyOnce(t)
	changed := make(chan struct{}, 1)
	feed := live.NewFeed[Journey](func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	f := Follower{Walker: NewWalker(w.cluster, w.options), Key: &trace.Key{Bytes: []byte("a")}}
	f.From.Topic = "in"
	go f.Follow(t.Context(), feed)
	await := func(reached func(Journey) bool) {
		for !reached(feed.Latest().Value) {
			<-changed
		}
	}
	shows := func(want string) func(Journey) bool {
		return func(j Journey) bool { return j.Finished && strings.Join(brief(j), ", ") == want }
	}
	await(func(j Journey) bool { return j.Awaiting != "" })
	w.write(msg("in", "a", "x", 0))
	await(shows("waiting app"))
	app.send(msg("out", "p", "y", 0)).consumed("in", 1)
	await(shows("blocked app"))
	app.end(true)
	await(shows("written out@0 app transaction"))
}

func TestFlow(t *testing.T) {
	w, app := exactlyOnce(t, "last", "out.dlq", "east.last", "apart")
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 1000), msg("apart", "k", "x", 5))
	first := traced(msg("out", "p", "y", 0), 1)
	app.send(first).consumed("in", 1).end(true)
	last := traced(msg("last", "q", "z", 100), 1)
	w.write(last, last.in("east.last", 100), connectLetter(first.in("out.dlq", 0), "out", 0))
	w.commit("second", "out", 2)
	w.commit("connect-s3", "out", 2)
	w.commit("sink", "apart", 0)
	f, err := NewWalker(w.cluster, w.options).Flow(t.Context(), "", nil)
	check(t, err)
	check(t, f.Err)
	draw := func(edges []Edge) (lines []string) {
		for _, l := range FlowLines(edges) {
			if l.OfTopic {
				lines = append(lines, strings.TrimSpace(fmt.Sprint(l.Branches, l.To, " ", l.Link)))
			} else {
				lines = append(lines, strings.TrimSpace(fmt.Sprint(l.Branches, l.Writer(), " ", l.Lag.Offsets)))
			}
		}
		return lines
	}
	want := []string{
		"apart", "└ sink 1",
		"in", "└ app 1", "└ out transaction", "├ connector s3 0", "│ └ out.dlq dead-letter",
		"└ second 0", "└ last trace-header", "└ (a mirror) 0", "└ east.last mirror",
	}
	if diff := cmp.Diff(want, draw(f.Edges)); diff != "" {
		t.Error(diff)
	}
	if around := f.Around("last"); len(around) != 3 {
		t.Errorf("around last: %+v", around)
	}
}
