package views

import (
	"testing"

	"kwhere/kafka"
)

func TestAGroupsPartitionLeadsToItsCommitAndItsRow(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.count(30)
	client := kafka.NewClient(kafka.Config{Brokers: r.sim.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "events"}: 2, {Topic: "events", Partition: 1}: 7}))
	showGroup(r.explorer, "g")
	r.WaitFor("reads events", "─ events-0")
	r.Press("j")
	r.WaitFor("─ events-1")

	r.Press("m")
	r.WaitFor("events-1 offset 7")
	r.Press("esc", "enter")
	r.WaitFor("─ events-1 ─", "g committed 7")

	r.Press("esc", "R")
	r.WaitFor("position")
	r.Type("-2")
	r.Press("enter")
	r.WaitFor("7 → 5")
}
