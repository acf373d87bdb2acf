package views

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"kwhere/ui"
	"kwhere/views/kit"
)

var update = flag.Bool("update", false, "rewrite docs/screens.md and the golden frames")

const manualPath = "../docs/screens.md"

// A page is a screen's part of the manual. Its steps lead there from the page
// before.
type page struct {
	title, about string
	steps        []string
}

var pages = []page{
	{"Topics", "`1`. Topics with offline partitions come first. `≥` marks a size that lacks some partition.", []string{"1", "j j j", "?▸ orders"}},
	{"Partitions", "`enter` on a topic. A row for each partition and each group that reads it. In REPLICAS, `!` marks one out of sync, and `+` and `-` a reassignment.", []string{"enter", "?billing billing-"}},
	{"Configs", "`c` on a topic, or `enter` on a broker. Overrides come first, marked `*`.", []string{"c", "?retention.ms"}},
	{"Records", "`m` on a topic. See [Reading records](reading.md).", []string{"esc", "m", "?order-"}},
	{"One record", "`enter` on a record.", []string{"enter", "?─ value"}},
	{"Trace", "`t` on a record, or on a topic with a key. With a key, `s` stops the search and `r` looks for a newer record. See [Trace and audit](questions.md).", []string{"t", "?▸ billing", "?byte"}},
	{"Index walk", "`w` on a record or a segment. See [Reading the log from disk](log-lookup.md).", []string{"w", "?▸ 1. segment"}},
	{"Search hits", "`/` on the records. While the search runs, `esc` or `s` stops it and keeps the hits.", []string{"1", ":orders", "m", "?order-", "/", "=order-4", "enter", "?searched in", "?▸"}},
	{"Producer console", "`P` on a topic. While a field has the focus, letters are text. See [Producing](producing.md).", []string{"1", ":sandbox", "P", "?→ sandbox-"}},
	{"Sent records", "`esc` in the producer console.", []string{"enter", "ctrl+f", "?0 acked", "esc"}},
	{"Audit", "`A` on a topic. `s` stops the reading, and after a sample `a` reads every record. On the keys tab, `enter` or `t` traces a key. See [Trace and audit](questions.md).", []string{"1", ":inventory", "A", "?read at"}},
	{"Moves", "`W` on a topic. See [Changes](changes.md).", []string{"1", ":sandbox", "W", "?nothing is moving"}},
	{"Groups", "`2`. `(zk)` marks an old consumer's group under `/consumers`.", []string{"2", "?▸ analytics"}},
	{"One group", "`enter` on a group, or `o` on a topic. See [Groups](groups.md).", []string{"j enter", "?▸ orders-0"}},
	{"Rebalances", "`r` on a group. `[` and `]` page through lanes that do not fit.", []string{"r", "?billing-3 left"}},
	{"Brokers", "`3`. A broker that is down shows for as long as it holds replicas.", []string{"3", "?controller 3"}},
	{"ZooKeeper", "`4`. The znodes under the chroot, decoded, with secrets masked.", []string{"4", "?is the controller"}},
	{"Disk", "`5`, with `--log-dir`. See [Reading the log from disk](log-lookup.md).", []string{"5", "?▸ audit_log-0"}},
	{"Segments", "`enter` on a partition on disk, or `L` on a topic.", []string{"enter", "?0000.log", "?other copy"}},
	{"Batches and indexes", "`enter` on a segment. `n` and `p` step to the next and the previous one. On an index entry, `enter` opens its batch.", []string{"enter", "?[batches]", "?▸"}},
	{"One batch", "`enter` on a batch.", []string{"enter", "?[records]", "?▸"}},
	{"Verify", "`v` on a partition or a segment. On a finding, `enter` shows the place in its file.", []string{"esc v", "?no damage found"}},
	{"ACLs", "`6`. See [Permissions](permissions.md).", []string{"6", "?▸ User:reports"}},
	{"Doctor", "`7`, or `d` on a topic. See [Troubleshooting](troubleshooting.md).", []string{"7", "?Bring back broker 4"}},
	{"Clusters", "`0`. On a saved cluster, `d` makes it the default and `D` removes it. See [Configuration](configuration.md).", []string{"0", "?▸"}},
}

const manualHead = `# Screens and keys

<!-- Generated from the screens' actions by: go test ./views -run TestManual -update -->

Every screen is live, works from 80x24, and lists its keys under ` + "`?`" + `. In hints, ` + "`^r`" + ` is ctrl+r.
Data that could not be refreshed stays, with its age and the cause. In a cell, ` + "`·`" + ` is not read yet and ` + "`?`" + ` could not be read.
An action marked † writes to the cluster, and ` + "`--read-only`" + ` turns it off.
`

func keyTable(title, about string, actions, omitted []ui.Action) string {
	table := fmt.Sprintf("\n## %s\n\n%s\n\n| Keys | Action |\n|---|---|\n", title, about)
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
	return table
}

func TestManualListsEveryKey(t *testing.T) {
	t.Parallel()
	screen, x := exploreDemo(t)
	screen.Resize(120, 40)
	committed, err := os.ReadFile(manualPath)
	if !*update {
		check(t, err)
	}

	// The topics screen offers enter, the keys of any list, and its links.
	offered := x.shell.Top().Actions()
	inLists := offered[1 : len(offered)-len(x.session.Links(kit.Topic{}, kit.TopicList{}))]
	onTopics := x.session.Links(kit.Topic{})
	goTo(screen, "orders")
	manual := manualHead + keyTable("Everywhere", "`q` on a top-level screen quits.", x.shell.GlobalActions(), nil) +
		keyTable("In a list", "A refresh keeps the cursor, the filter and the order. `esc` clears a filter.", inLists, nil) +
		keyTable("On a topic", "For the topic that is open, or under the cursor.", onTopics, nil)
	for _, p := range pages {
		follow(screen, p.steps)
		omitted := inLists
		if p.title == "Topics" || p.title == "Partitions" {
			omitted = slices.Concat(inLists, onTopics)
		}
		var section string
		screen.WaitUntil("the keys that "+manualPath+" gives for "+p.title+" (-update rewrites it)", func(string) bool {
			section = keyTable(p.title, p.about, x.shell.Top().Actions(), omitted)
			return *update || strings.Contains(string(committed)+"\n", section+"\n")
		})
		manual += section
	}
	if *update {
		check(t, os.WriteFile(manualPath, []byte(manual), 0o644))
	} else if manual != string(committed) {
		t.Errorf("%s is out of date: go test ./views -run TestManual -update", manualPath)
	}
}
