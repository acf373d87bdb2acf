package views

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/internal/disk"
	"kwhere/ui/uitest"
	"kwhere/views/kit"
)

// recordsRig is an explorer on a cluster with the topic "events".
type recordsRig struct {
	*uitest.Driver
	t        *testing.T
	sim      *sim.Cluster
	explorer *Explorer
	writer   *kgo.Client
}

func newRecordsRig(t *testing.T, partitions int32) *recordsRig {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("events", partitions, nil))
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	r.Driver, r.explorer = explore(t, settings)
	r.WaitFor("events")
	return r
}

func (r *recordsRig) producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.sim.Brokers...), kgo.DefaultProduceTopic("events"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond))...)
	check(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func (r *recordsRig) write(records ...*kgo.Record) {
	check(r.t, r.writer.ProduceSync(r.t.Context(), records...).FirstErr())
}

// count writes {"n":i} with the key k<i> to three partitions in turn: a minute apart, the last a moment ago.
func (r *recordsRig) count(n int) {
	var records []*kgo.Record
	for i := range n {
		at := time.Now().Add(time.Duration(i+1-n)*time.Minute - 10*time.Second)
		records = append(records, &kgo.Record{Partition: int32(i % 3), Key: fmt.Append(nil, "k", i),
			Value: fmt.Appendf(nil, `{"n":%d}`, i), Timestamp: at})
	}
	r.write(records...)
}

func (r *recordsRig) enter(key, text string) {
	r.Press(key)
	r.Paste(text)
	r.Press("enter")
}

func TestRecordsOpenOnTheNewestAndFollowUntilPaused(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.Press("m")
	r.WaitFor("No records yet", "following")
	r.write(kgo.KeyStringRecord("注文-🚀", "first"))
	r.WaitFor("注文-🚀 first", "events-0 offset 0")
	r.Press("f")
	r.write(kgo.StringRecord("second"))
	if screen := r.WaitFor("f follow"); strings.Contains(screen, "second") {
		t.Errorf("a paused screen moved:\n%s", screen)
	}
	r.Press("f")
	r.WaitFor("<null> second")

	r.sim.StopBrokers()
	r.WaitFor("waiting to follow", "keeps trying", "second")
	check(t, r.sim.StartBrokers())
	r.write(kgo.StringRecord("third"))
	r.WaitFor("third", "following")
}

func TestRecordsPageAndSeek(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.count(1500)
	r.Press("m")
	r.WaitFor(`k1498 {"n":1498}`, "events-2 offset 499")
	r.WaitUntil("the oldest record", func(screen string) bool {
		r.Press("pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup", "pgup")
		return strings.Contains(screen, "at the oldest")
	})
	r.WaitFor(`k0 {"n":0}`, "events-0 offset 0")
	r.enter("s", "-15m")
	r.WaitFor("k1484", "k1486")
	r.Press("enter")
	r.WaitFor(`"n": 1485`)
	r.Press("esc")
	r.enter("p", "1")
	r.WaitFor("events-1 · offsets 0 to 499")
	r.enter("s", "100")
	r.WaitFor("events-1 offset 100", "k301")
	r.enter("s", "9999")
	r.WaitFor("nothing at or after offset 9999")
	r.Press("g")
	r.WaitFor("events-1 offset 0")
}

func TestRecordsSearch(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.count(900)
	r.Press("m")
	r.enter("/", "(")
	r.WaitFor("No record has this text. For a regexp")
	r.Press("/", "shift+tab", "left", "enter")
	r.WaitFor("missing closing )")
	r.Press("tab", "backspace", "tab", "tab")
	r.Type(".value.n % 400 == 7")
	r.Press("enter")
	r.WaitFor("3 hits", "all 900 offsets searched", "k7 ", "k407", "k807")
	r.Press("k", "c")
	r.WaitFor("k406", "k408", "events-2 offset 135")

	check(t, r.sim.SetLeader("events", 1, sim.NoLeader))
	r.Press("/", "tab")
	r.Type("k7")
	r.Press("enter")
	r.WaitFor("0 hits", "events-1 was not read: partition events-1 has no leader", "there may still be one")
	r.Press("esc")
	r.WaitFor("k406")
}

func TestRecordsSearchStopsOnEscape(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.count(3000)
	r.Press("m", "/", "tab", "tab")
	r.Type("last(range(1e6)) < 0") // minutes in all, and within the limit for each record
	r.Press("enter")
	r.WaitFor("esc stop", "%")
	r.Press("esc")
	r.WaitFor("stopped after", "there may still be one")
}

func TestRecordsLabelTransactionsWhenAsked(t *testing.T) {
	r := newRecordsRig(t, 1)
	var client *kgo.Client
	for i, name := range []string{"kept", "dropped", "pending"} {
		client = r.producer(kgo.TransactionalID(name))
		check(t, client.BeginTransaction())
		check(t, client.ProduceSync(t.Context(), kgo.StringRecord(name)).FirstErr())
		if i < 2 {
			check(t, txn.End(t.Context(), client, i == 0))
		}
	}
	r.Press("m")
	if screen := r.WaitFor("kept", "an open transaction holds back 1 offset"); strings.Contains(screen, "dropped") {
		t.Errorf("an aborted record shows:\n%s", screen)
	}
	r.Press("u")
	r.WaitFor("committed <null> kept", "aborted <null> dropped", "<abort marker>", "open <null> pending")
	check(t, txn.End(t.Context(), client, kgo.TryAbort))
	r.WaitFor("aborted <null> pending")
}

func TestRecordDetail(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.write(
		&kgo.Record{Key: []byte{0, 0, 0, 0, 0, 0, 0, 42}, Value: []byte(`{"id":9007199254740993,"p":1.10}`),
			Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte{}}, {Key: "h"}}},
		kgo.KeyStringRecord("\x1b]0;title\a and \x1b[2J in a longer text", "\xff\xfe\x00A"),
		kgo.StringRecord(`{"rows":[`+strings.Repeat(`{"a":1},`, 50_000)+`0],"long":"`+strings.Repeat("x", 500_000)+`THE END"}`),
	)
	r.Press("m")
	if screen := r.WaitFor("ff fe 00 41"); strings.ContainsAny(screen, "\x1b\a") {
		t.Errorf("the terminal was given %q", screen)
	}
	r.Press("enter")
	r.WaitFor(`"rows": [`)
	r.Press("G")
	r.WaitFor(`END" }`)
	r.Press("p", "p")
	r.WaitFor(`"id": 9007199254740993, "p": 1.10`, "header h=1 header h=<empty> header h=<null>", "sequence 0")
	r.Press("d", "tab")
	r.Type("long")
	r.Press("enter")
	r.WaitFor("key 42 · long")
	r.Press("x")
	r.WaitFor("7b 22 69 64")
	for _, size := range [][2]int{{160, 48}, {50, 12}, {40, 10}, {1, 1}} {
		r.Resize(size[0], size[1])
		r.Screen()
		r.Press("enter")
		r.Screen()
	}
}

func TestSavingARecordNeverOverwritesUnasked(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.write(&kgo.Record{Key: []byte{0xff}, Timestamp: time.UnixMilli(5)})
	path := filepath.Join(t.TempDir(), "saved.json")
	check(t, os.WriteFile(path, []byte(strings.Repeat("precious", 50)), 0o600))
	r.Press("m")
	r.WaitFor("events-0 offset 0")
	save := func(answer string) {
		r.Press("S", "ctrl+u")
		r.Paste(path)
		r.Press("enter")
		r.WaitFor("Overwrite?")
		r.Press(answer)
	}
	save("n")
	if kept, _ := os.ReadFile(path); !strings.HasPrefix(string(kept), "precious") {
		t.Fatalf("the file has %q", kept)
	}
	save("y")
	r.WaitFor("jsonl sends it")
	const line = `{"topic":"events","partition":0,"offset":0,"timestamp":5,"key_b64":"/w==","value":null,"headers":[]}`
	if saved, _ := os.ReadFile(path); string(saved) != line+"\n" {
		t.Errorf("saved %s", saved)
	}
}

func TestRecordsOnDisk(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.sim.StopBrokers()
	log, err := disk.List([]string{recordedLogs + "/txn-0"}).Copies[0].Open(t.Context())
	check(t, err)
	r.explorer.session.Show(kit.Log{Log: log, Offset: 1})
	r.WaitFor("txn-0 · on disk", "txn-0 offset 1 ")
	r.Press("enter")
	r.WaitFor("file 00000000000000000000.log at byte 0")
	r.Press("esc", "/", "tab", "tab")
	r.Type(".aborted")
	r.Press("enter")
	r.WaitFor("searched in", "aborted")
}
