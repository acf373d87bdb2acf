package views

import (
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/kafka"
	"kwhere/ui/uitest"
)

const longTransactionalID = "invoice-processor-3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c-1"

// exploreBlocked has a transaction open in orders-0, behind which the group billing waits.
func exploreBlocked(t *testing.T) (*uitest.Driver, *sim.Cluster) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	writeOrders(t, simulated, "orders", 3)
	producer, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("orders"),
		kgo.TransactionalID(longTransactionalID), kgo.TransactionTimeout(10*time.Minute))
	check(t, err)
	t.Cleanup(producer.Close)
	check(t, producer.BeginTransaction())
	check(t, producer.ProduceSync(t.Context(), kgo.KeyStringRecord("held", "v"), kgo.KeyStringRecord("held", "w")).FirstErr())
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), "billing", kafka.Offsets{ordersAt(0): 3}))
	check(t, client.SetCommits(t.Context(), longGroup, kafka.Offsets{ordersAt(0): 1}))
	screen, _ := explore(t, settings)
	screen.Resize(80, 24)
	screen.WaitFor("orders")
	return screen, simulated
}

func TestATransactionIsShownAndAborted(t *testing.T) {
	screen, _ := exploreBlocked(t)
	// Durations change their width, and with it the padding up to a dialog's border.
	times := regexp.MustCompile(`\d\d:\d\d:\d\d`)
	durations, padding := regexp.MustCompile(`(?: +(?:in )?[\d.]+ (?:ms|s|min)\b)+`), regexp.MustCompile(`(out #.*\S) +│`)
	for _, f := range []frame{
		{"transactions", []string{":transactions", "?Ongoing"}},
		{"transaction", []string{"enter", "?on its way"}},
		{"producers", []string{"1", "T", "?Ongoing", "]", "?OPEN FROM"}},
		{"transaction-abort", []string{"enter X", "?to go ahead"}},
	} {
		follow(screen, f.steps)
		awaitGolden(t, screen, "testdata/frames/80x24/"+f.name+".txt", func() string {
			return padding.ReplaceAllString(durations.ReplaceAllString(times.ReplaceAllString(screen.Screen(), "##:##:##"), " #"), "$1 │")
		})
	}
	follow(screen, []string{"enter", "?exactly", "=" + longTransactionalID, "enter", "?Aborted the transaction", "esc", "?0 open"})
}

func TestOneKeyOpensTheTransactionThatAScreenNames(t *testing.T) {
	screen, _ := exploreBlocked(t)
	for _, steps := range [][]string{
		{"enter", "?stable up to 3"},
		{"m", "?holds back 2 offsets"},
		{"m", "?holds back", "u", "?held", "t", "?held by"},
		{"J", "=held", "enter", "?blocked by", "j"},
		{"2", "?billing", "enter", "?open transaction"},
		{"2", "?billing", "i", "?is in an open transaction"},
	} {
		follow(screen, append(steps, "T", "?times out in", "1"))
	}
}

func TestProducersAreShownWhereTransactionalIDsAreDenied(t *testing.T) {
	screen, simulated := exploreBlocked(t)
	simulated.Kafka.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.ListTransactions, kmsg.DescribeTransactions}, Err: kerr.TransactionalIDAuthorizationFailed, Count: -1,
	})
	follow(screen, []string{"T", "?Whether it hangs is unknown", "X", "?not aborted", "esc ]", "?OPEN FROM", "?ids may be missing"})
}
