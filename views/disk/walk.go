package disk

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/text/when"
	"kwhere/kafka/record"
	"kwhere/logreader"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openWalk(s *kit.Session, about kit.Record) {
	withCopy(s, kit.Topic{Name: about.Topic, Partition: &about.Partition}, about.LogPath, func(c disk.Copy) {
		if about.Record.Offset < 0 {
			askWalk(s, c, s.Shell.Push)
			return
		}
		v := newWalkScreen(s, c, walkToOffset(about.Record.Offset))
		v.expected = about.Record
		s.Shell.Push(v)
	})
}

// askWalk asks where to, and hands the screen to show.
func askWalk(s *kit.Session, c disk.Copy, show func(ui.Screen)) {
	const forms = "an offset, a date, -15m, earliest or latest"
	s.Shell.Prompt(ui.Prompt{Label: "walk to", Placeholder: forms, History: "position", Submit: func(text string) error {
		position, err := when.Parse(text, time.Now(), time.Local)
		if err == nil {
			show(newWalkScreen(s, c, walkGoal{Position: position}))
		}
		return err
	}})
}

// walkScreen shows how a record is found in a partition's files.
type walkScreen struct {
	*kit.Session
	replica disk.Copy
	goal    walkGoal
	// expected is the record that the user came from, if any.
	expected *record.Record
	result   *kit.Watch[walkResult]
	cursor   int
	pager    ui.Pager
}

func newWalkScreen(s *kit.Session, c disk.Copy, goal walkGoal) *walkScreen {
	return &walkScreen{Session: s, replica: c, goal: goal, result: poll(s, func(ctx context.Context, last walkResult) (walkResult, error) {
		if last.Settled() {
			return last, nil
		}
		return walkLog(ctx, c, goal)
	})}
}

func (v *walkScreen) Title() string            { return "walk" }
func (v *walkScreen) Open(ctx context.Context) { v.result.Open(ctx) }

func (v *walkScreen) Update(time.Time) {
	if v.result.Update() {
		v.cursor = max(min(v.cursor, len(v.result.Value.steps)-1), 0)
	}
}

// differs reports that the offset holds another record here than where the user came from.
func (v *walkScreen) differs(found *logreader.Record) bool {
	r := v.expected
	return r != nil && r.Offset == found.Offset && (!bytes.Equal(r.Key, found.Key) || !bytes.Equal(r.Value, found.Value))
}

func (v *walkScreen) Actions() []ui.Action {
	again := kit.Do("w", "walk again", "walk to another offset or time", func() { askWalk(v.Session, v.replica, v.Shell.Replace) })
	w := v.result.Value
	if len(w.steps) == 0 {
		return []ui.Action{again}
	}
	actions := v.movement()
	if step := w.steps[v.cursor]; step.segment != nil {
		actions = append(actions, kit.Do("enter", "open", "show this step's place in its file", func() { v.openStep(step) }))
	}
	actions = append(actions, again, v.compareAction())
	if r := w.Record; r != nil {
		actions = append(actions,
			kit.Do("m", "record", "open the record, decoded, among its neighbours", func() {
				browseRecords(v.Session, v.replica, r.Offset)
			}),
			kit.Quiet(kit.Do("y", "copy", "copy the file and the byte position", func() {
				v.Shell.Copy(fmt.Sprintf("%s position %d", r.Batch.Segment.Path, r.Batch.Position))
			})))
	}
	return actions
}

// movement steps with the arrows, and leaves the page keys to the pane of detail.
func (v *walkScreen) movement() []ui.Action {
	paging := func(a ui.Action) bool { return a.Keys[0] == "pgdown" || a.Keys[0] == "pgup" }
	steps := slices.DeleteFunc(ui.Movement(1, func(by int) {
		v.cursor, v.pager = max(min(v.cursor+by, len(v.result.Value.steps)-1), 0), ui.Pager{}
	}), paging)
	steps[0].Label, steps[0].Quiet = "next step", false
	return append(steps, slices.DeleteFunc(v.pager.Actions(), func(a ui.Action) bool { return !paging(a) })...)
}

func (v *walkScreen) compareAction() ui.Action {
	label, goal := "without index", v.goal
	goal.scan = !goal.scan
	if !goal.scan {
		label = "with index"
	}
	return kit.Do("s", label, "walk again "+label+", to compare the bytes read", func() {
		other := newWalkScreen(v.Session, v.replica, goal)
		other.expected = v.expected
		v.Shell.Replace(other)
	})
}

func (v *walkScreen) openStep(step walkStep) {
	if step.Kind == logreader.StepRecord || step.Kind == logreader.StepTransaction {
		batch := newBatchScreen(v.Session, v.replica, step.segment, step.Start)
		batch.table.Select(fmt.Sprint(v.result.Value.Record.Offset))
		v.Shell.Push(batch)
		return
	}
	v.Shell.Push(newSegmentScreen(v.Session, v.replica, step.segment).at(step.Path, step.Start))
}
