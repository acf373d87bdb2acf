package views

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

// writeAsKcat puts order-42 in partition 4, where CRC-32 has it. murmur2 has it in 0.
func writeAsKcat(t *testing.T, cluster *sim.Cluster) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	check(t, err)
	defer client.Close()
	check(t, client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "orders", Partition: 4, Key: []byte("order-42"), Value: []byte("paid")}).FirstErr())
}

func TestSendAgainStaysInItsPartitionAndAsksBeforeAMove(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	writeAsKcat(t, cluster)
	screen.Press("esc", "esc", "m")
	screen.WaitFor("order-42 paid")
	screen.Press("e")
	screen.WaitFor("the original's partition → orders-4", "partition (4)")
	screen.Press("enter", "ctrl+n", "enter")
	screen.WaitFor("2 acked")
	for _, r := range readBack(t, cluster, 3) {
		if r.Partition != 4 || (r.Value == nil) != (r.Offset == 2) {
			t.Errorf("%q is at offset %d of partition %d", r.Value, r.Offset, r.Partition)
		}
	}
	screen.Press("tab", "tab", "1")
	screen.WaitFor("moves from partition 4 to 1")
	screen.Press("enter")
	screen.WaitFor("Send to test?", "It moves from partition 4 to 1, where a tombstone")
	screen.Press("n", "backspace", "shift+tab", "shift+tab", "shift+tab", "ctrl+u", "ctrl+n")
	screen.WaitFor("mod 6 = 3", "moves from partition 4 to 3", "2 acked")
}

func TestATypedTombstoneThatWouldMissItsKeyAsks(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, nil)
	writeAsKcat(t, cluster)
	screen.Type("order-42")
	screen.Press("tab", "ctrl+n", "enter")
	screen.WaitFor("Send to test?", "The tombstone would go to partition 0 and miss its key")
}

func TestBrokenJSONAndAnExpiredTimeAreShownBeforeSending(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("tab")
	screen.Type(`{"a":1,}`)
	screen.WaitFor("the value is sent as text")
	screen.Press("tab", "tab", "tab")
	screen.Type("2020-01-01")
	screen.Press("enter")
	screen.WaitFor("Send to test?", "line 1, column", "retention")
	screen.Press("y")
	if got := readBack(t, cluster, 1)[0]; string(got.Value) != `{"a":1,}` || got.Timestamp.Year() > 2020 {
		t.Errorf("stored %q at %v", got.Value, got.Timestamp)
	}
}

func TestAStrayKeyAtTheStartOfThePaneIsAMistakeInTheJSON(t *testing.T) {
	t.Parallel()
	screen, _, _ := openConsole(t, nil)
	screen.Press("tab")
	screen.Paste(`{"id":1,"note":"` + strings.Repeat("long ", 40) + `"}`)
	screen.WaitFor("line 1 of 4", "sent as one line")
	screen.Type("x")
	screen.WaitFor("! line 1, column 1")
	screen.Press("enter")
	screen.WaitFor("Send to test?", "The value is sent as text")
}

func TestEachRowIsOneHeader(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("tab", "tab")
	screen.Type("tracestate=congo=t61,rojo=00f0")
	screen.WaitFor("(another header)")
	for i := range 5 {
		screen.Press("tab")
		screen.Type(fmt.Sprintf("h=%d", i))
	}
	screen.WaitFor("h=3 h=4")
	screen.Press("tab", "tab")
	screen.WaitFor("h=2 (6 headers in all)")
	screen.Press("enter")
	if got := readBack(t, cluster, 1)[0].Headers; len(got) != 6 || string(got[0].Value) != "congo=t61,rojo=00f0" ||
		string(got[5].Value) != "4" {
		t.Errorf("stored %q", got)
	}
}

func TestABurstKeepsItsKey(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Type("typed")
	screen.Press("ctrl+r", "enter")
	screen.WaitFor("10 acked")
	screen.Press("ctrl+r", "tab", "ctrl+u", "1")
	screen.WaitFor("first key key-1")
	screen.Press("enter")
	keys := map[string]int{}
	for _, r := range readBack(t, cluster, 20) {
		keys[string(r.Key)]++
	}
	if keys["typed"] != 10 || keys["key-1"] != 10 {
		t.Errorf("the keys are %v", keys)
	}
}
