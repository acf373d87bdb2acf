package views

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/serde/registrytest"
	"kwhere/ui"
	"kwhere/views/kit"
	"kwhere/views/topics"
)

var update = flag.Bool("update", false, "rewrite the key tables of docs/screens.md and the golden frames")

const manualPath = "../docs/screens.md"

// keyTablePattern matches a generated table of the manual with its markers. Its group is the table's name.
var keyTablePattern = regexp.MustCompile(`(?s)<!-- keys: (.*?) -->\n.*?<!-- end -->\n`)

// A page is a screen that has a table in the manual. Its steps lead there from the page before.
type page struct {
	title string
	steps []string
}

var pages = []page{
	{"Topics", []string{"1", "j j j", "?▸ orders"}},
	{"Partitions", []string{"enter", "?billing billing-"}},
	{"Configs", []string{"c", "?retention.ms"}},
	{"Records", []string{"esc", "m", "?order-"}},
	{"One record", []string{"enter", "?─ value"}},
	{"Trace", []string{"t", "?▸ billing", "?· byte"}},
	{"Index walk", []string{"w", "?▸ 1. segment"}},
	{"Search hits", []string{"1", ":orders", "m", "?order-", "/", "=order-4", "enter", "?searched in", "?▸"}},
	{"Earlier searches", []string{"ctrl+r", "?text order-4"}},
	{"Journey", []string{"1", ":orders", "J", "=order-42", "enter", "?dead-lettered", "?live"}},
	{"Flow", []string{"O", "?by each topic's newest records"}},
	{"Producer console", []string{"1", ":sandbox", "P", "?→ sandbox-"}},
	{"Sent records", []string{"enter", "ctrl+f", "?0 acked", "esc"}},
	{"Saved messages and files", []string{"l", "?▸ load"}},
	{"Audit", []string{"esc", "1", ":inventory", "A", "?read at"}},
	{"Moves", []string{"1", ":sandbox", "W", "?nothing is moving"}},
	{"Groups", []string{"2", "?▸ analytics"}},
	{"One group", []string{"j enter", "?─ orders-0"}},
	{"Rebalances", []string{"r", "?billing-3 left"}},
	{"Brokers", []string{"3", "?controller 3"}},
	{"All moves", []string{"W", "?nothing is moving"}},
	{"Quorum", []string{":quorum", "?no quorum to describe"}},
	{"A broker's configs", []string{"3", "?controller 3", "c", "?broker 1", "?▸"}},
	{"Quotas", []string{":quotas", "?No quota is set"}},
	{"Transactions", []string{":transactions", "?Ongoing"}},
	{"Producers", []string{":producers", "=payments", "enter", "?enter transaction"}},
	{"Connectors", []string{":connectors", "?FAILED", "j j", "?stack trace"}},
	{"A broker's partitions", []string{"3", "?controller 3", "enter", "?▸ audit_log-3"}},
	{"Schemas", []string{":schemas", "?orders-value", "G enter", "?VERSION"}},
	{"ZooKeeper", []string{"4", "?is the controller"}},
	{"Disk", []string{"5", "?▸ audit_log-0"}},
	{"Segments", []string{"enter", "?0000.log", "?other copy"}},
	{"Batches and indexes", []string{"enter", "?[batches]", "?▸"}},
	{"One batch", []string{"enter", "?[records]", "?▸"}},
	{"Verify", []string{"esc v", "?no damage found"}},
	{"ACLs", []string{"6", "?▸ User:reports"}},
	{"Doctor", []string{"7", "?Bring back broker 4"}},
	{"Clusters", []string{"0", "?▸"}},
}

func keyTable(title string, actions, omitted []ui.Action) string {
	table := "<!-- keys: " + title + " -->\n| Keys | Action |\n|---|---|\n"
	for _, action := range actions {
		if slices.ContainsFunc(omitted, func(o ui.Action) bool { return o.Description() == action.Description() }) {
			continue
		}
		keys, mark := "`"+action.KeyNames()+"`", ""
		if len(action.Keys) > 0 {
			keys = strings.ReplaceAll(keys, " ", "` `")
		}
		if action.Writes {
			mark = " †"
		}
		table += fmt.Sprintf("| %s | %s%s |\n", keys, action.Description(), mark)
	}
	return table + "<!-- end -->\n"
}

func TestManualListsEveryKey(t *testing.T) {
	t.Parallel()
	screen, x := exploreDemo(t)
	x.session.Settings.Registry.URL = registrytest.Orders(t).URL
	screen.Resize(120, 40)
	committed, err := os.ReadFile(manualPath)
	check(t, err)

	// The topics screen offers enter, the keys of any list, and its links.
	offered := x.shell.Top().Actions()
	inLists := offered[1 : len(offered)-len(x.session.Links(kit.Topic{}, topics.All{}))]
	onTopics := x.session.Links(kit.Topic{})
	goTo(screen, "orders")
	tables := map[string]string{
		"Everywhere": keyTable("Everywhere", x.shell.GlobalActions(), nil),
		"In a list":  keyTable("In a list", inLists, nil),
		"On a topic": keyTable("On a topic", onTopics, nil),
	}
	for _, p := range pages {
		follow(screen, p.steps)
		omitted := inLists
		if p.title == "Topics" || p.title == "Partitions" {
			omitted = slices.Concat(inLists, onTopics)
		}
		screen.WaitUntil("the keys that "+manualPath+" gives for "+p.title+" (-update rewrites them)", func(string) bool {
			tables[p.title] = keyTable(p.title, x.shell.Top().Actions(), omitted)
			return *update || strings.Contains(string(committed), tables[p.title])
		})
	}

	manual := keyTablePattern.ReplaceAllStringFunc(string(committed), func(old string) string {
		title := keyTablePattern.FindStringSubmatch(old)[1]
		table, known := tables[title]
		if !known {
			t.Fatalf("%s has a table for %q, which is not in pages or comes twice", manualPath, title)
		}
		delete(tables, title)
		return table
	})
	for title := range tables {
		t.Errorf("%s needs a section with the lines <!-- keys: %s --> and <!-- end -->", manualPath, title)
	}
	if *update {
		check(t, os.WriteFile(manualPath, []byte(manual), 0o644))
	} else if manual != string(committed) {
		t.Errorf("%s is out of date: go test ./views -run TestManual -update", manualPath)
	}
}
