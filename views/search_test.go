package views

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config/userstate"
	"kwhere/internal/demo/sim"
	"kwhere/internal/records"
)

func init() {
	trips["find"] = []frame{
		{"find", []string{"?orders", "F", "=\"id\":29"}},
		{"find-hits", []string{"enter", "?incomplete"}},
		{"find-not-read", []string{"!"}},
	}
}

func TestJourneyToAnOrderInFourTopics(t *testing.T) {
	j := startJourney(t, 2)
	j.press("F")
	j.Type("order-1442")
	j.press("enter")
	j.WaitFor("offsets searched", "orders order-1442", "payments order-1442", "inventory sku-", "shipments parcel-", `"order":"order-1442"`)
}

// withOrders adds two topics that know an order by other names, an hour ago and a minute ago.
func withOrders(t *testing.T) *recordsRig {
	r := newRecordsRig(t, 1)
	check(t, r.sim.CreateTopic("invoices", 1, nil))
	check(t, r.sim.CreateTopic("parcels", 1, nil))
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	r.write(&kgo.Record{Key: []byte("8812"), Value: []byte(`{"state":"created"}`), Timestamp: ago(2 * time.Hour)},
		&kgo.Record{Topic: "invoices", Value: []byte(`{"total":5,"order":8812}`), Timestamp: ago(time.Hour)},
		&kgo.Record{Topic: "invoices", Value: []byte(`{"total":6,"order":88120}`), Timestamp: ago(time.Hour)},
		&kgo.Record{Topic: "parcels", Value: []byte(`{"for":"8812"}`), Timestamp: ago(time.Minute)})
	r.WaitFor("invoices", "parcels")
	return r
}

func TestSearchOfMarkedTopicsWithinATimeRange(t *testing.T) {
	r := withOrders(t)
	r.Press(" ", " ")
	r.enter("F", "8812")
	r.WaitFor("events, invoices · text 8812", "3 hits in 2 topics", "all 3 offsets searched", `…"order":88120}`)
	r.Press("/", "tab", "tab", "tab", "ctrl+u", "tab")
	r.Type("-90m")
	r.Press("tab")
	r.Type("-2h")
	r.Press("enter")
	r.WaitFor("lies after to")
	r.Press("ctrl+u")
	r.Type("-30m")
	r.Press("enter")
	r.WaitFor("all topics (3)", "2 hits in 1 topic")
	r.Press("f")
	r.WaitFor("this search ends at -30m")

	r.Press("/", "ctrl+u", "tab", "tab")
	r.Type(".value.totl > 5")
	r.Press("enter")
	r.WaitFor("No record matches", "has .value.totl")
}

func TestSearchEverywhereFollowsAndSaves(t *testing.T) {
	r := withOrders(t)
	r.Press("m")
	r.WaitFor("created")
	r.Press("*")
	r.WaitFor("word 8812", "3 hits in 3 topics", `…"order":8812}`)
	late := func(n int) {
		r.write(&kgo.Record{Topic: "parcels", Value: fmt.Appendf(nil, `{"for":8812,"scan":%d}`, n)})
	}
	late(1)
	r.Press("f")
	r.WaitFor("4 hits", "following, 1 new")
	r.Press("c")
	r.WaitFor("› search › records", "parcels-0 offset 1")
	late(2) // while the search is covered
	r.Press("esc")
	r.WaitFor("5 hits", "following, 2 new", `"scan":2`)

	path := filepath.Join(t.TempDir(), "hits.jsonl")
	saved := func(says string) string {
		r.WaitFor(says)
		data, err := os.ReadFile(path)
		check(t, err)
		return string(data)
	}
	r.Press("S", "ctrl+u")
	r.Paste(path)
	r.Press("enter")
	if all := saved("saved 5 hits"); strings.Count(all, "\n") != 5 || !strings.HasPrefix(all, `{"topic":"events"`) {
		t.Errorf("all hits are %s", all)
	}
	r.Press("g", "j", " ")
	r.WaitFor("1 marked")
	r.Press("S", "ctrl+u")
	r.Paste(path)
	r.Press("enter")
	r.WaitFor("Overwrite?")
	r.Press("y")
	if marked := saved("saved 1 hit"); strings.Count(marked, "\n") != 1 || !strings.HasPrefix(marked, `{"topic":"invoices"`) {
		t.Errorf("the marked hit is %s", marked)
	}
}

func TestSearchHistoryOutlastsTheProgram(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("events", 1, nil))
	settings.State = userstate.Folder(t.TempDir())
	first, _ := explore(t, settings)
	first.WaitFor("events")
	first.Press("F")
	first.Type("needle")
	first.Press("enter")
	first.WaitUntil("a stored search", func(string) bool {
		past, _ := records.SearchHistory(settings.State).Read()
		return len(past) == 1
	})
	second, _ := explore(t, settings)
	second.WaitFor("events")
	second.Press("F", "ctrl+r")
	second.WaitFor("Earlier searches", "all topics text needle")
	second.Press("enter")
	second.WaitFor("text needle", "No record matches")
}

func TestSearchOfAllTopicsOnDisk(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDisk(t, copyOfLog(t, "txn-0"), copyOfLog(t, "plain-0"))
	screen.WaitFor("txn-0")
	goTo(screen, "find in all")
	screen.Press("tab", "tab")
	screen.Type(".offset == 1")
	screen.Press("enter")
	screen.WaitFor("all topics (2) · on disk", "2 hits in 2 topics", "searched in", "may have more partitions")
	screen.Press("f")
	screen.WaitFor("following")
	screen.Press("c")
	screen.WaitFor("› search › records", "· on disk", "offset 1 ")
}

func TestNoHistoryStoresAValueThatCameFromARecord(t *testing.T) {
	t.Parallel()
	simulated, settings := workplace(t)
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	r.write(&kgo.Record{Topic: "orders", Key: []byte("card4111"), Value: []byte("paid")})
	screen, x := explore(t, settings)
	follow(screen, []string{"?▸ orders", "m", "?card4111", "=*", "?1 hit", "?searched in",
		"/", "tab tab", "=true", "enter", "?where true", "?searched in",
		"1", "#", "?a bar", "b", "=key", "enter", "?card4111", "enter", "?searched in", "/", "=pai", "enter", "?text pai",
		"1", "F", "=typed", "enter", "?No record"})
	x.shell.Close()
	files, err := filepath.Glob(filepath.Join(string(settings.State), "history", "*.json"))
	check(t, err)
	var stored []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		stored = append(stored, content...)
	}
	if strings.Contains(string(stored), "card4111") || !strings.Contains(string(stored), "typed") {
		t.Errorf("the histories hold %s", stored)
	}
}
