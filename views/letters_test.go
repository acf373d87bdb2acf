package views

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/config/userstate"
	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/kafka"
	"kwhere/ui/uitest"
)

func init() {
	pages = append(pages,
		page{"Why stuck", []string{"1", ":warehouse (group)", "?─ inventory-0", "j j i", "?.value.change is a string", "?2 more like it"}},
		page{"Dead letters", []string{"1", ":shop.invoices.DLT", "B", "?all read", "?▸"}},
	)
}

// exploreFailures has 30 invoices, of which group g is stuck before a broken one, and five dead letters with two errors.
func exploreFailures(t *testing.T) *uitest.Driver {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	settings.State = userstate.Folder(t.TempDir())
	check(t, simulated.CreateTopic("invoices", 1, map[string]string{"retention.ms": "-1"}))
	check(t, simulated.CreateTopic("invoices.DLT", 1, map[string]string{"retention.ms": "-1"}))
	var all []*kgo.Record
	for i := range 30 {
		r := kgo.KeyStringRecord(fmt.Sprint("注文-", i), fmt.Sprintf(`{"id":%d,"total":17.5,"zip":null}`, 9007199254740993+i))
		if i == 25 || i == 28 {
			r.Value = []byte(strings.Replace(string(r.Value), "17.5", `"17,50 €"`, 1))
		}
		r.Topic, r.Timestamp = "invoices", longAgo.Add(time.Duration(i)*time.Minute)
		all = append(all, r)
	}
	for i, source := range all[:5] {
		cause := []string{"java.lang.NullPointerException: zip of order %d is null", "java.io.IOException: no reply in %d ms"}[i%2]
		letter := &kgo.Record{Topic: "invoices.DLT", Key: source.Key, Value: source.Value, Timestamp: source.Timestamp}
		for _, h := range [][2]string{
			{"topic", "invoices"}, {"partition", "0"}, {"offset", fmt.Sprint(i)}, {"connector.name", "taxes"},
			{"exception.stacktrace", fmt.Sprintf("x.Outer\n\tat x.A.run(A.java:1)\nCaused by: "+cause+"\n\tat x.B.put(B.java:2)", i)},
		} {
			letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: "__connect.errors." + h[0], Value: []byte(h[1])})
		}
		all = append(all, letter)
	}
	writer, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...))
	check(t, err)
	defer writer.Close()
	check(t, writer.ProduceSync(t.Context(), all...).FirstErr())
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "invoices"}: 24}))
	screen, _ := explore(t, settings)
	screen.Resize(80, 24)
	screen.WaitFor("invoices.DLT")
	return screen
}

func expectFrames(t *testing.T, screen *uitest.Driver, trip ...frame) {
	t.Helper()
	for _, f := range trip {
		follow(screen, f.steps)
		awaitGolden(t, screen, "testdata/frames/80x24/"+f.name+".txt", func() string { return mask(screen.Screen()) })
	}
}

func TestAStuckRecordIsExplainedAndSkipped(t *testing.T) {
	screen, file := exploreFailures(t), filepath.Join(t.TempDir(), "bad.json")
	expectFrames(t, screen, frame{"stuck", []string{"2", "?▸ g", "i", "?1 more like it"}})
	follow(screen, []string{"x", "?24 → 26 (+2)", "n", "X ctrl+u", "=" + file, "enter", "?24 → 26 (+2)", "y", "?Saved 2 records"})
	follow(screen, []string{"esc", "?commit 26", "?Nothing is odd"})
	if saved, _ := os.ReadFile(file); strings.Count(string(saved), "\n") != 2 {
		t.Errorf("the file holds %s", saved)
	}
	follow(screen, []string{"1", ":invoices", "?g committed 26", "i", "?commit 26"})
}

func TestLettersAreReplayedByErrorByMarkAndByHit(t *testing.T) {
	screen := exploreFailures(t)
	expectFrames(t, screen,
		frame{"letters", []string{":invoices.DLT", "B", "?all read"}},
		frame{"replay", []string{"R tab", `=.value.zip = "10115"`}},
		frame{"replay-plan", []string{"enter", "?on cluster"}})
	follow(screen, []string{"y", "?Replayed 3 records", "@", `?{"id":9007199254740993,"total":17.5,"zip":"10115"}`})
	follow(screen, []string{"1", ":invoices.DLT", "B", "?all read", "j enter", "?2 letters", "g @", "?invoices-0 offset 1 "})
	follow(screen, []string{"1", ":invoices.DLT", "m", "?注文-4", "m k k m", "R", "?Replay 2 records", "enter", "?on cluster", "y"})
	follow(screen, []string{"?Replayed 2 records", "esc /", "=zip", "enter", "?5 hits", "?searched in", "R", "?Replay 1 record", "esc"})
	follow(screen, []string{"A", "?Replay 5 records", "enter", "?Replay 3 records", "?in the same way before"})
}

func TestAllHitsAreReplayedEvenIfTheScreenListsFewer(t *testing.T) {
	r := newRecordsRig(t, 1)
	all := make([]*kgo.Record, 2400)
	for i := range all {
		all[i] = kgo.StringRecord(fmt.Sprint([]string{"wanted", "other"}[i%2], i))
	}
	check(t, r.producer().ProduceSync(t.Context(), all...).FirstErr())
	follow(r.Driver, []string{"m", "?other2399", "/", "=wanted", "enter", "?1,200 hits", "?searched in", "A", "?Replay 1,200 records"})
	follow(r.Driver, []string{"=events", "enter", "?on cluster", "y", "?Replayed 1,200 records"})
}

func TestAReplayWarnsOfAnAbortedRecordAndCanBeStopped(t *testing.T) {
	r := newRecordsRig(t, 1)
	client := r.producer(kgo.TransactionalID("t"))
	check(t, client.BeginTransaction())
	check(t, client.ProduceSync(t.Context(), kgo.StringRecord("dropped")).FirstErr())
	check(t, txn.End(t.Context(), client, false))
	sent := make(chan struct{})
	r.sim.Kafka.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		close(sent)
		return nil, nil, true // and never answered
	})
	follow(r.Driver, []string{"m u", "?<abort marker>", "k R", "=events", "enter", "?Of aborted transactions", "y", "?s stop"})
	<-sent
	follow(r.Driver, []string{"s", "?interrupted", "?1 in doubt"})
}
