package views

import (
	"kwhere/kafka/partitioner"
	"kwhere/ui"
	"kwhere/views/audit"
	"kwhere/views/groups"
	"kwhere/views/journeys"
	"kwhere/views/kit"
	"kwhere/views/produce"
	"kwhere/views/topics"
	"kwhere/views/trace"
)

// tour points a newcomer to the next thing worth trying in the demo.
type tour struct {
	on bool
	// The rest is what the user has done so far.
	sawTopic, sent, traced, burst, switched, sawGroup, audited, followed bool
}

func (x *Explorer) touring() bool { return x.tour.on && x.session.Settings.Demo }

func (x *Explorer) tourActions() []ui.Action {
	if !x.touring() {
		return nil
	}
	return []ui.Action{kit.Quiet(kit.Do("ctrl+x", "hide tips", "hide the demo's tips", func() { x.tour.on = false }))}
}

func (x *Explorer) tourLine(width int) []ui.Text {
	if !x.touring() {
		return nil
	}
	tip := x.tour.tip(x.shell.Top())
	if tip == "" {
		return nil
	}
	return []ui.Text{ui.Spread(width, ui.Cat(ui.Good("try: "), ui.Plain(tip)), ui.Hint("ctrl+x", "hide"))}
}

// Observe implements [ui.Observer]. It notes what the user has done, so that the tour moves on.
func (x *Explorer) Observe(screen ui.Screen) {
	if !x.touring() {
		return
	}
	t := &x.tour
	switch v := screen.(type) {
	case *topics.PartitionsScreen:
		t.sawTopic = true
	case *produce.Screen:
		snapshot := v.Snapshot()
		t.sent = t.sent || snapshot.Totals.Acked > 0
		t.burst = t.burst || snapshot.Totals.Acked >= 10
		t.switched = t.switched || snapshot.Config.Partitioner != partitioner.Murmur2
	case *trace.Screen:
		t.traced = t.traced || v.HasRecord()
	case *groups.Screen:
		t.sawGroup = true
	case *journeys.Screen:
		t.followed = t.followed || v.Finished()
	case *audit.Screen:
		t.audited = true
	}
}

// tip returns a tip that fits 80 columns, or none.
func (t tour) tip(screen ui.Screen) string {
	switch v := screen.(type) {
	case *topics.ListScreen:
		return t.fromTopics()
	case *topics.PartitionsScreen:
		if !v.OnGroup() {
			return "P sends a record by hand, m reads records, esc goes back"
		}
		return "P sends a record by hand, m reads records, enter opens a group"
	case *produce.Screen:
		return t.fromConsole()
	case *trace.Screen:
		if v.HasRecord() {
			return "w walks through the index files to this record's byte on disk"
		}
	case *journeys.Screen:
		if v.Finished() {
			return "↓ explains each step; O maps the whole pipeline"
		}
	case *groups.Screen:
		if v.Title() == "billing" {
			return "wait for billing-3 to join or leave; r tells what moved"
		}
	}
	return ""
}

func (t tour) fromTopics() string {
	switch {
	case !t.sawTopic && !t.sent:
		return "enter on orders shows who owns each partition, and their lag"
	case !t.followed:
		return "J on orders, then order-42, follows it to a dead letter"
	case !t.sent:
		return "P on sandbox sends a record by hand, and shows its batch"
	case !t.sawGroup:
		return "2, then enter on billing, shows rebalances as they happen"
	case !t.audited:
		return "A on inventory finds out why its keys are out of order"
	}
	return ""
}

func (t tour) fromConsole() string {
	switch {
	case !t.sent:
		return "type the key order-42 and see its route; enter sends it"
	case !t.traced:
		return "esc, then t, traces the record to its disk and its consumers"
	case !t.burst:
		return "clear the key; ctrl+r then sends ten records, which take turns"
	case !t.switched:
		return "ctrl+p switches the partitioner; ctrl+r shows the difference"
	}
	return ""
}
