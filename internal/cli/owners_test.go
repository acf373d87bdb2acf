package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

// groupClient produces to the topic orders.
func groupClient(t *testing.T, simulated *sim.Cluster, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("orders"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func joinOrders(t *testing.T, simulated *sim.Cluster, clientID string) *kgo.Client {
	t.Helper()
	return groupClient(t, simulated, kgo.ClientID(clientID), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"),
		kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit(), kgo.HeartbeatInterval(100*time.Millisecond))
}

// simulateOrders has one partition of orders, in which the group g has committed 0.
func simulateOrders(t *testing.T) (*sim.Cluster, func(offset int64) error) {
	t.Helper()
	simulated := simulate(t)
	admin := kadm.NewClient(groupClient(t, simulated))
	commit := func(offset int64) error {
		offsets := kadm.Offsets{}
		offsets.AddOffset("orders", 0, offset, -1)
		return admin.CommitAllOffsets(t.Context(), "g", offsets)
	}
	if err := simulated.CreateTopic("orders", 1, nil); err != nil {
		t.Fatal(err)
	}
	if err := commit(0); err != nil {
		t.Fatal(err)
	}
	return simulated, commit
}

// watchRows runs a command until the test ends. The function reads up to the next row that matches.
func watchRows[Row any](t *testing.T, args ...string) func(matches func(Row) bool) Row {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	output, stdout := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		Run(ctx, append(args, "--watch", "-o", "json"), Streams{Out: stdout, Err: t.Output()})
		_ = stdout.Close()
	})
	t.Cleanup(func() { cancel(); _ = output.Close(); running.Wait() })
	lines := bufio.NewScanner(output)
	return func(matches func(Row) bool) Row {
		t.Helper()
		for {
			var row Row
			if !lines.Scan() || json.Unmarshal(lines.Bytes(), &row) != nil {
				t.Fatalf("the output ended with %q", lines.Text())
			}
			if matches(row) {
				return row
			}
		}
	}
}

func TestOwnersNeverHasNegativeLagOnABusyPartition(t *testing.T) {
	simulated, commit := simulateOrders(t)
	producer := groupClient(t, simulated, kgo.ProducerLinger(0))
	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	busy.Go(func() {
		for ctx.Err() == nil {
			if written, err := producer.ProduceSync(ctx, &kgo.Record{}).First(); err == nil {
				_ = commit(written.Offset + 1) // fails only as the test ends
			}
		}
	})
	for range 20 {
		if got := run(t, "", "-b", simulated.Brokers[0], "owners", "g", "-o", "json").
			expect(t, exitDone); *rowsOf[ownerRow](t, got)[0].Lag < 0 {
			t.Fatal(got.stdout)
		}
	}
}

func TestOwnersHasOneNameFromBothSources(t *testing.T) {
	simulated, _ := simulateOrders(t)
	simulated.ZK.Set(sim.Chroot+"/consumers/g/offsets/orders/0", []byte("7"))
	rows := rowsOf[ownerRow](t, run(t, "", "-z", simulated.ZooKeeper, "owners", "g", "-o", "json").expect(t, exitDone))
	if len(rows) != 2 || rows[0].Source != "brokers" || *rows[0].Committed != 0 || rows[1].Source != "zookeeper" ||
		*rows[1].Committed != 7 {
		t.Errorf("got %+v", rows)
	}
	run(t, "", "-z", simulated.ZooKeeper, "owners", "nope", "--watch").expect(t, exitFailed, "does not exist")
}

func TestOwnersWatchPrintsChanges(t *testing.T) {
	simulated, _ := simulateOrders(t)
	next := watchRows[ownerRow](t, "-b", simulated.Brokers[0], "owners", "g")
	next(func(r ownerRow) bool { return r.ClientID == nil && *r.Lag == 0 })
	joinOrders(t, simulated, "first")
	next(func(r ownerRow) bool { return r.ClientID != nil && r.Partition != nil })
	second := joinOrders(t, simulated, "second")
	next(func(r ownerRow) bool { return r.Partition == nil && *r.ClientID == "second" })
	second.Close()
	next(func(r ownerRow) bool { return slices.Contains(r.Findings, "gone") && *r.ClientID == "second" })
}

func TestRebalancesArePolledWhereThePastCannotBeRead(t *testing.T) {
	simulated, _ := simulateOrders(t)
	run(t, "", "-b", simulated.Brokers[0], "rebalances", "g").expect(t, exitFailed, "__consumer_offsets", "--watch")
	run(t, "", "-b", simulated.Brokers[0], "rebalances", "nope").expect(t, exitFailed, "group nope does not exist")
	next := watchRows[rebalanceRow](t, "-b", simulated.Brokers[0], "rebalances", "g")
	// Nothing tells when the first poll is over, so members keep coming until one is seen to.
	ctx, stop := context.WithCancel(t.Context())
	var joining sync.WaitGroup
	defer joining.Wait()
	defer stop()
	joining.Go(func() {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; <-ticks {
			joinOrders(t, simulated, "member")
		}
	})
	row := next(func(r rebalanceRow) bool { return len(r.Joined) > 0 })
	if row.Source != "poll" || row.Generation != nil || !strings.Contains(row.Summary, "member joined") {
		t.Errorf("got %+v", row)
	}
}
