package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

// Two services change key and timestamp, and pass on only a trace id: one a traceparent, the other a header of its own.
// The first record has come from another cluster, which is simulated.
func (s journeys) TraceHeadersAndASecondCluster(t *testing.T) {
	prefix, home := uniqueName(t), t.TempDir()
	carts, orders, parcels := prefix+"-carts", prefix+"-orders", prefix+"-parcels"
	traceparent := func(span int) kgo.RecordHeader {
		return kgo.RecordHeader{Key: "traceparent", Value: fmt.Appendf(nil, "00-4bf92f3577b34da6a3ce929d0e0e4736-%016x-01", span)}
	}
	own := kgo.RecordHeader{Key: "correlation-id", Value: []byte(prefix)}
	cart := kgo.Record{Key: []byte("cart-7"), Value: []byte("two items"), Headers: []kgo.RecordHeader{traceparent(1)}}
	cart.Timestamp = time.Now()
	for i, r := range []kgo.Record{
		cart,
		{Key: []byte("sale-8"), Value: []byte("paid"), Headers: []kgo.RecordHeader{traceparent(2), own}},
		{Key: []byte("parcel-9"), Value: []byte("sent"), Headers: []kgo.RecordHeader{own}},
	} {
		r.Timestamp = cart.Timestamp.Add(time.Duration(i) * 10 * time.Millisecond)
		s.produce(t, s.createTopic(t, topicSpec{name: []string{"west." + carts, orders, parcels}[i]}), &r)
	}
	for group, topic := range map[string]string{prefix + "-checkout": "west." + carts, prefix + "-shipping": orders} {
		var passed kadm.Offsets
		passed.AddOffset(topic, 0, 1, -1)
		eventually(t, func() error { return s.admin(t).CommitAllOffsets(t.Context(), group, passed) })
	}

	west, err := sim.Start(sim.Options{})
	must(t, err)
	defer func() { must(t, west.Close()) }()
	must(t, west.CreateTopic(carts, 1, nil))
	client, err := kgo.NewClient(kgo.SeedBrokers(west.Brokers...), kgo.DefaultProduceTopic(carts))
	must(t, err)
	defer client.Close()
	must(t, client.ProduceSync(stepContext(t), &cart).FirstErr())
	kwhere := func(args ...string) outcome {
		cmd := kwhereCommand(t, args...)
		cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+home)
		return runCommand(t, cmd, "")
	}
	kwhere("clusters", "add", "east", "-b", s.bootstrap()).ok(t)
	kwhere("clusters", "add", "west", "-b", west.Brokers[0]).ok(t)

	type step struct{ Cluster, Topic, Outcome, Via, Link string }
	expect := func(from, topic, with string, want ...step) {
		t.Helper()
		eventually(t, func() error { // another test's topic may have no leader yet
			o := kwhere("-c", from, "journey", topic, "--partition", "0", "--offset", "0",
				"--with", with, "--header", own.Key, "-o", "json")
			if got := jsonLines[step](t, o.stdout); o.exit != 0 || !slices.Equal(got[1:], want) {
				return fmt.Errorf("want %+v: %s", want, o)
			}
			return nil
		})
	}
	expect("west", carts, "east", step{"east", "west." + carts, "written", "", "mirror"},
		step{"east", orders, "written", prefix + "-checkout", "trace-header"},
		step{"east", parcels, "written", prefix + "-shipping", "trace-header"})
	expect("east", parcels, "west", step{"", orders, "source", prefix + "-shipping", "trace-header"},
		step{"", "west." + carts, "source", prefix + "-checkout", "trace-header"}, step{"west", carts, "source", "", "mirror"})
}
