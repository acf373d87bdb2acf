package views

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/ui/uitest"
)

// openConsole opens the producer console on a topic of six partitions. Nothing asks for confirmation.
func openConsole(t *testing.T, producerSettings map[string]string) (*uitest.Driver, *sim.Cluster, *Explorer) {
	t.Helper()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 6, nil))
	settings.Demo, settings.Producer = true, producerSettings
	screen, x := explore(t, settings)
	screen.WaitFor("▸ orders")
	screen.Press("P")
	screen.WaitFor("→ orders-")
	return screen, cluster, x
}

// readBack reads n records of the topic with another client.
func readBack(t *testing.T, cluster *sim.Cluster, n int) (records []*kgo.Record) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.ConsumeTopics("orders"))
	check(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for len(records) < n {
		fetches := client.PollFetches(ctx)
		check(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func TestRouteIsShownAsTheKeyIsTyped(t *testing.T) {
	t.Parallel()
	screen, _, _ := openConsole(t, nil)
	screen.WaitFor("(null: no key)", "of 6 available", "linger.ms 1000")
	screen.Type("order-42")
	screen.WaitFor("murmur2 501153024 mod 6 = 0 → orders-0 on broker 1", "librdkafka would pick 4, sarama 2")
	screen.Press("ctrl+p", "ctrl+p", "ctrl+p")
	screen.WaitFor("crc32", "→ orders-4", "would pick 0")
	screen.Press("tab", "tab", "tab")
	screen.Type("5")
	screen.WaitFor("→ orders-5")
	screen.Type("0")
	screen.WaitFor("route", "50")
	screen.WaitGone("→ orders-")
}

func TestNullEmptyAndTheWordNullAreAllDifferent(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("ctrl+n", "tab")
	screen.WaitFor("key (empty)", "mod 6 = 3")
	screen.Press("enter")
	screen.Type("null")
	screen.Press("enter", "ctrl+n")
	screen.WaitFor("(null: a tombstone)")
	screen.Press("tab")
	screen.Paste("h=1\nh=2\nn")
	screen.Press("enter")
	screen.WaitFor("3 acked")
	var got []string
	for _, r := range readBack(t, cluster, 3) {
		got = append(got, fmt.Sprintf("%d %#v %#v %d", r.Partition, r.Key, r.Value, len(r.Headers)))
	}
	want := []string{"3 []byte{} []byte{} 0", "3 []byte{} []byte{0x6e, 0x75, 0x6c, 0x6c} 0", "3 []byte{} []byte(nil) 3"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTypedKeyHasJavasBytes(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("ctrl+t", "ctrl+t", "ctrl+t")
	screen.Type("4x")
	screen.WaitFor("^t long", `route key: "4x"`)
	screen.Press("backspace", "2", "enter")
	if got := readBack(t, cluster, 1)[0].Key; string(got) != "\x00\x00\x00\x00\x00\x00\x00\x2a" {
		t.Errorf("the key is %x", got)
	}
}

func TestHeldBatchesFillAndAFlushSendsThem(t *testing.T) {
	t.Parallel()
	// Once its linger is over, a batch gives that as its reason, and not the flush.
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "60000"})
	screen.Press("ctrl+g", "ctrl+r", "backspace", "2", "enter")
	if shown := screen.WaitFor("HELD", "12 queued", "96 KiB pooled"); strings.Count(shown, " 2  held") != 6 {
		t.Errorf("twelve keyless records are not two in each partition:\n%s", shown)
	}
	screen.Press("ctrl+f")
	screen.WaitFor("12 acked", "last: flushed, acked", "0 B pooled")
	if got := readBack(t, cluster, 12); len(got) != 12 || got[0].Key != nil {
		t.Errorf("read %d records", len(got))
	}
}

func TestChangingSettingsFlushesFirst(t *testing.T) {
	t.Parallel()
	screen, _, _ := openConsole(t, map[string]string{"linger.ms": "60000"})
	screen.Press("enter")
	screen.WaitFor("lingering")
	screen.Press("ctrl+s")
	screen.WaitFor("▸ acks ‹ all ›")
	for !strings.Contains(screen.Screen(), "‹ 0 ›") {
		screen.Press("right")
	}
	screen.Press("enter")
	screen.WaitFor("acks 0", "0 acked flushed")
	screen.Press("enter")
	screen.WaitFor("1 queued", "lingering")
	screen.Press("ctrl+f")
	screen.WaitFor("unknown sent")
}

func TestStuckBatchSaysWhyAndAnOversizedRecordFailsAtOnce(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"max.request.size": "200"})
	check(t, cluster.SetLeader("orders", 0, sim.NoLeader))
	screen.Type("order-42")
	screen.WaitFor("orders-0, which has no leader")
	screen.Press("enter", "tab")
	screen.WaitFor("no leader, expires in")
	screen.Paste(strings.Repeat("x", 200))
	screen.Press("enter")
	screen.WaitFor("not written:", "max.request.size", "1 failed")
	screen.Press("ctrl+c")
	screen.WaitFor("Records are still queued")
	screen.Press("d")
	screen.WaitFor("2 failed")
}

func TestLeavingAsksWhetherToFlush(t *testing.T) {
	t.Parallel()
	screen, cluster, x := openConsole(t, map[string]string{"linger.ms": "60000"})
	screen.Press("ctrl+g", "enter")
	screen.WaitFor("held")
	left := false
	x.Leave(func() { left = true })
	screen.WaitFor("has 1 record that no broker has confirmed")
	screen.Press("f")
	screen.WaitUntil("the flush to end", func(string) bool { return left })
	readBack(t, cluster, 1)
}

func TestOutsideTheDemoTheFirstSendAndLargeBurstsAsk(t *testing.T) {
	t.Parallel()
	screen, _, x := openConsole(t, map[string]string{"linger.ms": "0"})
	x.session.Settings.Demo = false
	screen.Press("enter", "enter")
	screen.WaitFor("This writes 1 record to topic orders on cluster test")
	screen.Press("y", "enter")
	screen.WaitFor("2 acked")
	screen.Press("ctrl+r", "0", "0", "enter")
	screen.WaitFor("This writes 1,000 records")
	screen.Press("esc")
	screen.WaitFor("2 acked")
}

func TestEarlierRecordsAreRecalled(t *testing.T) {
	t.Parallel()
	screen, _, _ := openConsole(t, nil)
	for _, key := range []string{"first", "second", "third"} {
		screen.Press("ctrl+u")
		screen.Type(key)
		screen.Press("enter")
	}
	screen.Press("up", "up")
	screen.WaitFor("▸ key first")
	screen.Press("down", "down", "down")
	screen.WaitFor("▸ key third")
}

func TestReadOnlyModeHasNoConsole(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 1, nil))
	settings.Kafka.ReadOnly = true
	screen, _ := explore(t, settings)
	screen.WaitFor("read-only", "▸ orders")
	screen.Press("P")
	screen.WaitFor("produce is unavailable: read-only mode is on")
}

func TestAHundredEmptyKeysAllGoToOnePartition(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("ctrl+n", "ctrl+r", "0", "enter")
	screen.WaitFor("100 acked", `(empty) {"seq":`)
	for _, r := range readBack(t, cluster, 100) {
		if r.Partition != 3 || r.Key == nil || len(r.Key) > 0 {
			t.Fatalf("the key %#v is in partition %d", r.Key, r.Partition)
		}
	}
}
