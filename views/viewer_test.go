package views

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config/userstate"
	"kwhere/internal/demo/sim"
	"kwhere/internal/disk"
	"kwhere/internal/records/columns"
	"kwhere/internal/serde/registrytest"
	"kwhere/kafka/record"
	"kwhere/views/kit"
)

func init() {
	trips["viewer"] = []frame{
		{"record-find", []string{"?orders", ":orders", "m", "?注文-49", "enter", "=/千代", "enter", "?1 match"}},
		{"record-columns", []string{"C esc esc", "C tab", "=paid=.value.paid", "enter", "?false"}},
		{"columns", []string{"C"}},
		{"history", []string{"esc H", "?all 300 offsets"}},
		{"difference", []string{"g", "==", "G", "==", "?1 difference"}},
	}
	pages = append(pages,
		page{"History of a key", []string{"1", ":orders", "m", "?order-", "H", "?partitions read", "G"}},
		page{"Difference", []string{"esc", "==", "k", "==", "?differences"}})
}

const failure = "a.Outer: listener failed\n\tat a.B.run(B.java:1)\nCaused by: java.lang.NullPointerException: zip is null\n" +
	"\tat shop.Ship.zip(Ship.java:42)\n\t... 12 more\n"

func TestViewerCopiesFoldsAndFinds(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.write(&kgo.Record{Key: []byte("k"), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte(failure)}},
		Value: []byte(`{"id":9007199254740993,"a b":[{"city":"Z\u00fcrich"}],"error":"x.Y: no\n\tat x.Z.z(Z.java:7)"}`)})
	r.Press("m")
	r.WaitFor("trace=NullPointerException: zip is null")
	r.Press("enter")
	screen := r.WaitFor("trace=NullPointerException: zip is null at shop.Ship.zip(Ship.java:42)", `"error": Y: no at x.Z.z(Z.java:7)`)
	if strings.Contains(screen, `\n`) || strings.Contains(screen, "listener") {
		t.Errorf("a stack trace is not folded:\n%s", screen)
	}
	r.Press("j", "y")
	r.WaitFor("copied 9007199254740993")
	r.Press("Z")
	r.WaitFor(`+ "a b": [{"city":"Zürich"}],`)
	r.enter("/", "zürich")
	r.WaitFor(`▸ "city": "Zürich"`, "1 match")
	r.Press("c")
	r.WaitFor(`copied .value."a b"[0].city`)
	r.Press("enter")
	r.WaitFor(`▸+ {"city":"Zürich"}`)
	r.Press("esc")
	r.enter("/", "java:")
	r.WaitFor("▸ at x.Z.z(Z.java:7)", "3 matches")
	r.Press("n")
	r.WaitFor("listener failed ▸ at a.B.run(B.java:1)")
	r.Press("c")
	r.WaitFor(`copied .headers[] | select(.key == "trace").value`)
	r.Press("N")
	r.WaitFor("▸ at x.Z.z(Z.java:7)")
	r.Press("esc")
	r.enter("/", "absent")
	r.WaitFor("no absent in this record")
}

func TestColumnsOutlastTheProgram(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("events", 3, nil))
	settings.State = userstate.Folder(t.TempDir())
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	r.count(3)
	open := func() {
		r.Driver, r.explorer = explore(t, settings)
		r.WaitFor("events")
		r.Press("m")
	}
	open()
	r.WaitFor("k2")
	r.Press("enter", "j", "C", "esc")
	r.WaitFor("KEY .n VALUE", `k2 2 {"n":2}`)
	r.Press("C", "tab")
	r.Type("bad=.value.n.x")
	r.Press("enter")
	r.WaitFor("k2 2 ! failed")
	r.Press("*")
	r.WaitFor("1 hit", "k2 2 ! failed")
	r.WaitGone("esc stop")
	r.Press("esc", "C")
	r.WaitFor("! bad:", "expected an object")
	r.Press("esc")
	r.explorer.shell.Close() // waits for the file

	open()
	r.WaitFor("KEY .n bad VALUE", "k1 1 ! failed")

	for id, want := range map[string]int{sim.ClusterID: 2, "another, through the same port": 0} {
		store, err := columns.Open(settings.State, userstate.Cluster{Name: settings.Name, ID: id})
		if got := store.Of("events"); err != nil || len(got) != want {
			t.Errorf("%s has the columns %v, %v", id, got, err)
		}
	}
}

func TestHistoryAndDifference(t *testing.T) {
	r := newRecordsRig(t, 3)
	check(t, r.sim.CreateTopic("zebra", 1, nil))
	r.write(&kgo.Record{Topic: "zebra", Key: []byte("k"), Value: []byte(`{"state":"lost","n":1}`)})
	for _, value := range [][]byte{[]byte(`{"state":"new","n":1}`), []byte(`{"state":"paid","n":1}`), nil, []byte("again")} {
		r.write(kgo.KeyStringRecord("noise", "x"), &kgo.Record{Key: []byte("k"), Value: value})
	}
	r.Press("m")
	r.WaitFor("again")
	r.Press("H")
	r.WaitFor("4 versions", "all 8 offsets of 3 partitions read", `oldest {"state":"new"`, `.state "new" → "paid"`,
		"deleted by a tombstone", "recreated again")
	r.Press("g", "j", "c")
	r.WaitFor("old events-0 offset 1", "new events-0 offset 3", `~ .state "new" "paid"`)
	r.Press("esc", "=", "1")
	goTo(r.Driver, "zebra")
	r.Press("m")
	r.WaitFor("lost")
	r.Press("=")
	r.WaitFor("new zebra-0 offset 0", "1 difference", `~ .state "paid" "lost"`)

	check(t, r.sim.SetLeader("events", 1, sim.NoLeader))
	r.explorer.session.Show(kit.Record{Topic: "events", Record: &record.Record{Key: []byte("k"), Value: []byte("handed over")}})
	r.WaitFor("handed over")
	r.Press("H")
	r.WaitFor("4 versions", "incomplete", "events-1")
}

func TestHistoryKnowsAKeyUnderAnotherSchema(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("events", 1, nil))
	const schema = `{"type":"record","name":"K","doc":"%d","fields":[{"name":"id","type":"int"}]}`
	settings.Registry.URL = registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "events-key", Text: fmt.Sprintf(schema, 1)},
		registrytest.Schema{ID: 2, Subject: "events-key", Version: 2, Text: fmt.Sprintf(schema, 2)})
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	r.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x02", "one"), kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x04", "other"),
		kgo.KeyStringRecord("\x00\x00\x00\x00\x02\x02", "two"))
	r.Driver, r.explorer = explore(t, settings)
	r.WaitFor("events")
	r.Press("m")
	r.WaitFor("two")
	r.Press("H")
	r.WaitFor("2 versions", "all 3 offsets", `.key rewritten, .value "one" → "two"`)
}

func TestHistoryOnDisk(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.sim.StopBrokers()
	log, err := disk.List([]string{recordedLogs + "/plain-0"}).Copies[0].Open(t.Context())
	check(t, err)
	r.explorer.session.Show(kit.Log{Log: log, Offset: 1})
	r.WaitFor("plain-0 offset 1 ")
	r.Press("H")
	r.WaitFor("of this one partition's files read", "oldest")
}

func TestJourneyToTheRootCauseOfAFailure(t *testing.T) {
	j := startJourney(t, 16)
	j.find("checkout fail")
	j.press("m")
	j.WaitFor("exception-stacktrace=SocketTimeoutException: Read timed out", `"stackTrace":"<trace> SocketTimeoutException`)
}
