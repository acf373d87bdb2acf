package views

import (
	"strings"
	"testing"

	"kwhere/internal/disk"
	"kwhere/views/kit"
)

func init() {
	trips["count"] = []frame{
		{"chart", []string{"?orders", ":orders", "#", "?a bar"}},
		{"chart-exact", []string{"c", "?exact"}},
		{"count", []string{"b", "=.value.paid", "tab", "=.value.id", "enter", "?2 groups"}},
		{"count-records", []string{"enter", "?150 hits", "?searched in"}},
		{"latest", []string{"1", ":orders", "K", "?注文-49"}},
	}
	trips["compare"] = []frame{
		{"compare-form", []string{"?orders", ":orders", "=="}},
		{"compare", []string{"=" + longTopic, "tab tab tab right enter", "?they differ"}},
	}
	pages = append(pages,
		page{"Chart", []string{"1", ":orders", "#", "?a bar"}},
		page{"Count", []string{"b", "=partition", "enter", "?groups"}},
		page{"Latest", []string{"1", ":inventory", "K", "?the newest record of", "?▸"}},
		page{"Compare", []string{"1", ":inventory", "==", "=orders", "enter", "?they differ", "?▸"}},
	)
}

func TestSearchAmongTheLatestFindsNoOlderRecord(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, stillCluster(t))
	follow(screen, []string{"?orders", ":orders", "K", "?the newest record of 50 keys", "?▸"})
	follow(screen, []string{"/", "tab tab", "=.value.id % 50 == 7", "enter"})
	if got := screen.WaitFor("1 hit ", "searched in"); !strings.Contains(got, `"id":257`) {
		t.Error(got)
	}
}

func TestTheCommandOfTheLatestPrintsNoOlderRecord(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, stillCluster(t))
	follow(screen, []string{"?orders", ":orders", "K", "?the newest record of 50 keys", "?▸", "ctrl+e"})
	if got := screen.WaitFor("copy command"); !strings.Contains(got, "--latest") {
		t.Error(got)
	}
}

func TestCountAndLatestOnDisk(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.sim.StopBrokers()
	log, err := disk.List([]string{recordedLogs + "/txn-0"}).Copies[0].Open(t.Context())
	check(t, err)
	r.explorer.session.Show(kit.Log{Log: log, Offset: 1})
	r.WaitFor("txn-0 offset 1 ")
	r.Press("#")
	r.WaitFor("on disk", "a bar")
	r.Press("c")
	r.WaitFor("RECORDS", "BYTES")
	r.Press("esc", "esc", "K")
	r.WaitFor("txn-0 · on disk · the newest record of")
}
