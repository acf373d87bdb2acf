package journey

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// exactlyOnce returns a world in which the application "app" has a commit at the start of the topic "in".
func exactlyOnce(t *testing.T, topics ...string) (*world, *application) {
	t.Parallel()
	w := newWorld(t, append(topics, "in", "out")...)
	w.commit("app", "in", 0)
	return w, w.application("app", true)
}

func TestOneTransactionWithManyInputs(t *testing.T) {
	w, app := exactlyOnce(t, "audit")
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10), msg("in", "c", "x", 20))
	app.send(msg("out", "p", "y", 0), msg("audit", "q", "y", 0), msg("out", "r", "y", 20)).consumed("in", 3, w.streamTime(20)).end(true)
	j := w.walk("in", 0)
	if len(j.Steps) != 3 || !j.Steps[1].Certain || !j.Steps[2].Certain || j.Steps[1].Topic == j.Steps[2].Topic {
		t.Errorf("the fan-out gives %q", brief(j))
	}
	w.expectWords(w.expect("in", 1, "no-output app"), "b was consumed by app with no output.")
	w.expect("in", 2, "written out@1 app transaction")
	w.expect("out", 1, "source in@2 app transaction")
}

func TestInputsThatShareAMillisecond(t *testing.T) {
	w, app := exactlyOnce(t)
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 0), // nothing tells these apart
		msg("in", "c", "x", 10), msg("in", "d", "x", 10), // the key does
		msg("in", "e", "x", 20), msg("in", "f", "x", 20).with("traceparent", trace))
	app.send(msg("out", "p", "y", 0), msg("out", "d", "y", 10), msg("out", "e", "y", 20).with("traceparent", trace)).
		consumed("in", 6, w.streamTime(20)).end(true)
	if j := w.expect("in", 0, "written out@0 app transaction?"); j.Steps[1].Candidates != 2 {
		t.Errorf("%d candidates", j.Steps[1].Candidates)
	}
	w.expect("out", 0, "source in@0 app transaction?", "source in@1 app transaction?")
	w.expect("in", 2, "no-output app?")
	w.expect("in", 3, "written out@1 app transaction?")
	w.expect("in", 5, "written out@2 app transaction")
}

// An output that is stamped with the present time can meet the timestamp of an input that came in meanwhile.
func TestAFreshTimestampMeetsAnotherInput(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 5))
	app.send(msg("out", "a", "y", 5), msg("out", "b", "y", 9)).consumed("in", 2).end(true)
	w.expect("in", 0, "written out@0 app transaction?")
	w.expect("in", 1, "written out@1 app transaction?")
}

func TestOnlyInput(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10), msg("in", "c", "x", 20))
	app.send(msg("out", "p", "y", 500)).consumed("in", 1).end(true)
	app.consumed("in", 2).end(true)
	app.send(msg("out", "tick", "y", 900)).consumed("in", 3, w.streamTime(20)).end(true) // under Streams, this may be a timer's
	w.expect("in", 0, "written out@0 app transaction")
	w.expect("in", 1, "no-output app")
	w.expect("in", 2, "written out@2 app transaction?")
}

func TestAnAggregateHasOutput(t *testing.T) {
	w, app := exactlyOnce(t, "app-sums-changelog")
	w.write(msg("in", "a", "1", 0), msg("in", "a", "2", 10), msg("in", "b", "3", 20), msg("in", "c", "4", 40), msg("in", "c", "5", 30))
	app.send(msg("app-sums-changelog", "a", "3", 10), msg("app-sums-changelog", "c", "9", 40)).consumed("in", 5, w.streamTime(40)).end(true)
	w.expect("in", 0, "written app-sums-changelog@0 app transaction?")
	w.expect("in", 1, "written app-sums-changelog@0 app transaction")
	w.expectWords(w.expect("in", 2, "passed app"), "part of an aggregate")
	w.expect("in", 3, "written app-sums-changelog@1 app transaction?") // the late record after it has the same timestamp there
	w.expect("in", 4, "written app-sums-changelog@1 app transaction?")
}

func TestAbortedAndOpenTransactions(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0))
	app.send(msg("out", "a", "first try", 0)).consumed("in", 1).end(false)
	w.expectWords(w.expect("in", 0, "waiting app"), "1 aborted transaction")
	app.send(msg("out", "a", "second try", 0)).consumed("in", 1)
	w.expectWords(w.expect("in", 0, "blocked app"), "open transaction app")
	app.end(true)
	w.expect("in", 0, "written out@2 app transaction")
	w.expect("out", 0)

	hanging := w.application("checkout", true).send(msg("in", "b", "x", 10))
	w.write(msg("in", "c", "x", 20))
	w.expectWords(w.expect("in", 2, "blocked app"), "app is blocked by open transaction checkout")
	hanging.end(false)
	app.send(msg("out", "c", "y", 20)).consumed("in", 4, w.streamTime(20)).end(true)
	w.expectWords(w.expect("in", 1, "passed app"), "aborted record")
}

func TestResets(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10), msg("in", "c", "x", 20))
	app.send(msg("out", "p", "y", 0)).consumed("in", 1).end(true)
	w.commit("app", "in", 2)
	app.consumed("in", 3).end(true)
	w.expectWords(w.expect("in", 1, "passed app"), "was moved past it")
	w.commit("app", "in", 0)
	w.expectWords(w.expect("in", 0, "written out@0 app transaction", "waiting app"), "moved back")
	app.send(msg("out", "p", "again", 0)).consumed("in", 1).end(true)
	w.expect("in", 0, "written out@0 app transaction", "written out@2 app transaction")
}

func TestCompactedCommitsProveNoAbsence(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10))
	app.send(msg("out", "p", "y", 0)).consumed("in", 1, w.streamTime(0)).end(true)
	app.consumed("in", 2, w.streamTime(10)).end(true)
	w.commit("app", "out", 0)
	w.sim.Kafka.Compact()
	j := w.walk("in", 0)
	for _, s := range j.Steps[1:] {
		if s.Outcome == NoOutput || s.Certain && s.Depth == 1 {
			t.Errorf("the commit that consumed it is gone, and yet: %q\n%s", brief(j), details(j))
		}
	}
	if len(j.Steps) < 2 {
		t.Error("the group has no step")
	}
}

func TestAPurgedRepartitionTopicIsBridged(t *testing.T) {
	const middle = "app-by-user-repartition"
	w, app := exactlyOnce(t, middle)
	w.commit("app", middle, 0)
	w.write(msg("in", "a", "of user-1", 0), msg("in", "b", "of user-2", 1000))
	app.send(msg(middle, "user-1", "y", 0)).consumed("in", 2, w.streamTime(1000)).end(true)
	app.send(msg("out", "user-1", "z", 0)).consumed(middle, 2, w.streamTime(0)).end(true)
	w.expect("in", 0, "written "+middle+"@0 app transaction", "  written out@0 app transaction")
	w.expect("in", 1, "no-output app")
	w.purge(middle, 2)
	w.expect("in", 0, "written out@0 app timestamp?")
	w.expectWords(w.expect("in", 1, "passed app"), "has been deleted since")
	w.expect("out", 0, "source in@0 app timestamp?")
}

func TestARecreatedTopicHasNotBeenRead(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0))
	app.send(msg("out", "a", "y", 0)).consumed("in", 1).end(true)
	walker, from := NewWalker(w.cluster, w.options), Origin{TopicPartition: kafka.TopicPartition{Topic: "in"}}
	_, err := walker.Walk(t.Context(), from, nil)
	check(t, err)
	admin := kadm.NewClient(w.client())
	_, err = admin.DeleteOffsets(t.Context(), "app", kadm.TopicsSet{"in": {0: {}}}) // as a coordinator does with the topic
	check(t, err)
	check(t, w.sim.Sync(t.Context()))
	_, err = admin.DeleteTopic(t.Context(), "in")
	check(t, err)
	check(t, w.sim.CreateTopic("in", 1, nil))
	w.writeAs("another", msg("in", "a", "x", 0))
	w.commit("app", "in", 0)
	w.expect("in", 0, "waiting app")
	if _, err := walker.Walk(t.Context(), from, nil); !errors.Is(err, kafka.ErrRecreated) {
		t.Errorf("a live journey goes on with %v", err)
	}
}

func TestALoopEnds(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0))
	for round := range int64(mostRounds + 2) { // a marker follows each output
		app.send(msg("in", "a", "x", 0)).consumed("in", max(2*round, 1)).end(true)
	}
	j := w.walk("in", 0)
	if last := j.Steps[len(j.Steps)-1]; len(j.Steps) != mostRounds+2 || last.Outcome != Unknown || j.Err == nil {
		t.Errorf("got %q and %v", brief(j), j.Err)
	}
}

func TestDeniedTopics(t *testing.T) {
	for _, denied := range []string{offsetlog.Topic, "out"} {
		t.Run(denied, func(t *testing.T) {
			w, app := exactlyOnce(t)
			w.write(msg("in", "a", "x", 0))
			app.send(msg("out", "p", "y", 500)).consumed("in", 1).end(true)
			w.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: denied, Err: kerr.TopicAuthorizationFailed, Count: -1})
			if j := w.walk("in", 0); len(j.Steps) != 2 || j.Steps[1].Outcome != Unknown || !errors.Is(j.Err, kafka.ErrDenied) {
				t.Errorf("got %q and %v", brief(j), j.Err)
			}
		})
	}
}

func TestEpochsThatStay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "in", "out")
	w.commit("app", "in", 0)
	app := w.application("app", false)
	for i := range int64(6) {
		w.write(msg("in", string(rune('a'+i)), "x", 10*i))
		if i%2 == 0 {
			app.send(msg("out", "p", "y", 10*i))
		}
		app.consumed("in", i+1, w.streamTime(10*i)).end(true)
	}
	// How sure a step is depends on the time between the transactions, so only what it leads to is compared.
	for i := range int64(6) {
		j := w.walk("in", i)
		for _, s := range j.Steps[1:] {
			if s.Certain && (s.Record != nil) != (i%2 == 0) || s.Certain && s.Record != nil && s.Offset != i {
				t.Errorf("in@%d gives %q", i, brief(j))
			}
		}
		if found := keep(j.Steps[1:], func(s Step) bool { return s.Record != nil && s.Offset == i }); i%2 == 0 && len(found) != 1 {
			t.Errorf("in@%d gives %q", i, brief(j))
		}
	}
}

func TestClaimsOfMarkers(t *testing.T) {
	s := &site{topology: kafka.Topology{Topics: []kafka.Topic{{Name: "t", Partitions: []kafka.Partition{{Leader: 1}, {Leader: 2}}}}}}
	at := func(partition int32, ms int64) *entry {
		which := kafka.TopicPartition{Topic: "t", Partition: partition}
		return &entry{site: s, TopicPartition: which, timestamp: ms, outcome: record.Committed}
	}
	f := frame{before: at(0, 900), commits: []*entry{at(0, 995)}, marker: at(0, 1000), next: at(0, 1095), nextMarker: at(0, 1100)}
	for name, c := range map[string]struct {
		marker        *entry
		claimed, firm bool
	}{
		"at the same time":             {at(1, 1001), true, true},
		"on a clock that is behind":    {at(1, 990), true, true},
		"late, on another clock":       {at(1, 1045), true, false},
		"late, on the same clock":      {at(0, 1045), true, true},
		"nearer to the next":           {at(1, 1080), true, false},
		"of the transaction before":    {at(1, 903), false, false},
		"of the next":                  {at(1, 1099), false, false},
		"late for the one before, too": {at(1, 960), true, false},
	} {
		if claimed, firm := f.claims(c.marker); claimed != c.claimed || firm != c.firm {
			t.Errorf("%s: claimed %v, firm %v", name, claimed, firm)
		}
	}
}

func TestAnApplicationThatCommitsOneTooFew(t *testing.T) {
	w, app := exactlyOnce(t)
	w.write(msg("in", "a", "x", 0), msg("in", "b", "x", 10))
	app.send(msg("out", "b", "y", 500)).consumed("in", 1).end(true)
	w.expect("in", 0, "written out@0 app transaction?")
}

func TestABrokersTimestampIsNoEvidence(t *testing.T) {
	at := func(offset int64, key string) *entry {
		return &entry{site: new(site), offset: offset, timestamp: 1000 + offset, key: key, hasKey: true}
	}
	a, b, out := at(0, "a"), at(1, "b"), at(1, "a")
	out.brokerTime = true
	txn := &transaction{
		streams: true, inputs: []*entry{a, b}, outputs: []*output{{entry: out, firm: true}},
		consumed: []consumed{{stretch: stretch{entries: []*entry{a, b}}, streamTime: b.timestamp}},
	}
	txn.attribute()
	if o := txn.outputs[0]; len(o.sources) != 1 || o.sources[0] != a || o.certain {
		t.Errorf("its origin is %+v", o.origin)
	}
}
