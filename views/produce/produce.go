package produce

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/console"
	"kwhere/internal/live"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

func open(s *kit.Session, about kit.Topic) {
	if v := consoleFor(s, about.Name); v != nil {
		v.bringUp(console.Key)
	}
}

func sendAgain(s *kit.Session, about kit.Record) {
	v := consoleFor(s, about.Topic)
	if v == nil {
		return
	}
	from, decoder := s.Shell.Top(), s.RecordDecoder(about.Topic)
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (console.Draft, error) {
		return console.DraftOf(ctx, decoder, about.Topic, about.Partition, about.Record), nil
	}, func(d console.Draft, _ error) {
		if s.Shell.Top() == from {
			v.take(d, console.Value)
		}
	})
}

// consoleFor returns nil, and says why, if the producer cannot start.
func consoleFor(s *kit.Session, topic string) *Screen {
	shared, err := senderOf(s)
	if err != nil {
		s.Shell.Fail(err)
		return nil
	}
	return shared.screenFor(topic)
}

// take shows the console with a draft in it.
func (v *Screen) take(d console.Draft, focus console.Field) {
	v.form.replace(d)
	v.loadFormats()
	v.bringUp(focus)
}

func (v *Screen) bringUp(focus console.Field) {
	v.setFocus(focus)
	if v.Shell.Top() != ui.Screen(v) {
		v.Shell.Push(v)
	}
}

// Snapshot is the producer as the console last showed it.
func (v *Screen) Snapshot() producer.Snapshot { return v.snapshot }

// Screen is the producer console for one topic. All of a session's consoles share one producer.
type Screen struct {
	*kit.Session
	sender      *sender
	topic       string
	form        *recordForm
	focus       console.Field // one of the form's, topicField or sentList
	destination topicChoice
	found       string // the text that was last looked for
	// last is the draft that was last sent to the topic, in this run or an earlier one.
	last   *console.Draft
	lastAt time.Time
	burst  burstForm
	checks console.CheckQueue

	// lookup has the error of the last refresh of the topic's metadata.
	lookup   *kit.Watch[struct{}]
	snapshot producer.Snapshot
	history  console.History
	sent     ui.Table[*console.Entry]
}

// What has the focus after the form's fields, in the order in which tab visits them.
const (
	topicField = console.FieldCount + iota
	sentList
)

func (d *sender) screenFor(topic string) *Screen {
	if d.screens[topic] == nil {
		d.screens[topic] = newScreen(d.session, d, topic)
	}
	return d.screens[topic]
}

func newScreen(s *kit.Session, shared *sender, topic string) *Screen {
	v := &Screen{Session: s, sender: shared, topic: topic, form: newRecordForm(topic, shared.formats), burst: newBurstForm()}
	// The route on screen must follow new partitions and leaders sooner than metadata.max.age.ms.
	v.lookup = kit.Poll(s, live.Every[struct{}](2*time.Second), func(ctx context.Context, _ struct{}) (struct{}, error) {
		return struct{}{}, shared.Refresh(ctx, topic)
	})
	v.sent = newSentTable()
	v.destination.input.Changed = func() { v.destination.match(s) }
	v.setFocus(console.Key)
	v.readHistory()
	return v
}

func (v *Screen) setFocus(focus console.Field) {
	v.focus, v.sent.Blurred = focus, focus != sentList
	v.destination.input.Set(v.topic)
}

func (v *Screen) Title() string { return "produce " + v.topic }

func (v *Screen) Open(ctx context.Context) {
	v.checks.ForgetTarget()
	v.lookup.Open(ctx)
}

func (v *Screen) Update(now time.Time) {
	v.lookup.Update()
	v.form.tick(now)
	v.sent.Empty = v.emptyHint()
	v.snapshot = v.sender.Snapshot()
	if doing, _ := v.sender.Doing(); doing != "" || v.snapshot.Totals.Queued > 0 || v.form.isWaiting() {
		v.Shell.Wake() // countdowns are running
	}

	selected, ok := v.sent.Selected()
	onNewest := !ok || selected.Tag == v.history.Entries[0].Tag
	v.history = v.sender.History(v.topic, v.history)
	rows := make([]*console.Entry, len(v.history.Entries))
	for i := range rows {
		rows[i] = &v.history.Entries[i]
	}
	v.sent.SetRows(rows)
	if len(rows) > 0 && (onNewest || v.focus != sentList) {
		v.sent.Select(v.sent.ID(rows[0]))
	}
}

// Typing implements [ui.Typist].
func (v *Screen) Typing() *ui.Input {
	switch v.focus {
	case sentList:
		return nil
	case topicField:
		return &v.destination.input
	}
	return v.form.input(v.focus)
}

// moveFocus visits each row of the headers like a field.
func (v *Screen) moveFocus(by int) {
	if v.focus == console.Headers && v.form.headers.step(by) {
		return
	}
	if v.focus == console.Key && by < 0 {
		v.setFocus(topicField) // esc is the short way to the list
	} else {
		v.setFocus((v.focus + console.Field(by)) % (sentList + 1))
	}
	v.form.headers.enter(by)
}

func (v *Screen) Actions() []ui.Action {
	step := func(by int) func() { return func() { v.moveFocus(by) } }
	previous := kit.Quiet(kit.Do("shift+tab", "previous field", "", step(-1)))
	stored := []ui.Action{
		both("l", "ctrl+l", "load", "load a saved message, a file, or a record that S saved", v.askLoad),
		both("d", "ctrl+d", "save", "save the record under a name", v.askSave),
	}
	switch {
	case v.focus == sentList:
		return slices.Concat([]ui.Action{kit.Do("tab", "edit", "go back to the fields", step(1)), previous},
			v.recordLinks(), v.senderActions(), stored, v.sent.Actions(v.Shell))
	case v.focus == topicField && v.destination.isEdited(v.topic):
		return v.topicActions()
	}
	sender, value := v.senderActions(), v.valueActions()
	if v.isBursting() { // the way to stop must not fall off the hint line
		value[0].Quiet, value[1].Quiet = true, true
	}
	return slices.Concat([]ui.Action{
		kit.Writing(kit.Do("enter", "send", "send the record", func() { v.sendDrawn(v.form.draw) })),
		kit.Do("tab", "next", "go to the next field", step(1)), previous,
	}, value, []ui.Action{
		kit.Do("esc", "sent list", "leave the fields for the list of sent records, where letters are keys",
			func() { v.setFocus(sentList) }),
		sender[0],
	}, stored, sender[1:], v.fieldActions())
}

// both is an action with a letter for the list, and a control key that also works while typing.
func both(letter, control, label, help string, run func()) ui.Action {
	return ui.Action{Keys: []string{letter, control}, Label: label, Help: help, Run: run}
}

func (v *Screen) isBursting() bool {
	_, streaming := v.sender.Streaming()
	_, progress := v.sender.Doing()
	return streaming || progress.Total > 0
}

// senderActions start with the burst.
func (v *Screen) senderActions() []ui.Action {
	burst := kit.Writing(both("b", "ctrl+r", "burst", "send many records like this one, at once or at a steady rate", v.askBurst))
	if v.isBursting() {
		burst = both("b", "ctrl+r", "stop burst", "", v.sender.StopBurst)
	}
	hold := both("h", "ctrl+g", "hold", "hold the sender, so that batches pile up", v.updating(v.sender.Hold))
	if v.snapshot.Held {
		hold = both("h", "ctrl+g", "release", "release the sender", v.updating(v.sender.Release))
	}
	return []ui.Action{
		burst, hold,
		both("f", "ctrl+f", "flush", "send every batch now", v.flush),
		kit.Quiet(both("p", "ctrl+p", "partitioner", "switch to the next partitioner", v.nextPartitioner)),
		kit.Quiet(both("s", "ctrl+s", "settings", "change acks, batch.size, linger.ms and the rest", v.askSettings)),
	}
}

// updating wraps an action so that its effect shows at once, rather than at the next refresh.
func (v *Screen) updating(act func()) func() {
	return func() {
		act()
		v.Update(time.Now())
	}
}

func (v *Screen) flush() {
	// It bypasses the console's queue, where a burst may be waiting for the memory that this frees.
	v.Shell.Go(v.Ctx, func(ctx context.Context) { _ = v.sender.Flush(ctx) }) // it fails only when the session ends
	v.Shell.Wake()
}

func (v *Screen) nextPartitioner() {
	config, kinds := v.sender.Config(), partitioner.Kinds()
	config.Partitioner, config.IgnoreKeys = kinds[(slices.Index(kinds, config.Partitioner)+1)%len(kinds)], false
	v.sender.Change(config)
	v.Update(time.Now())
}

// sendDrawn sends the record with the values that were shown for its placeholders.
func (v *Screen) sendDrawn(draw console.Draw) {
	f := v.form
	if f.draw != draw {
		f.draw = draw
		f.fill()
	}
	d, b := f.Draft, *f.build()
	if b.err != nil {
		v.Shell.Fail(b.err)
		return
	}
	_, route, _ := v.route() // a record without one is refused in the list of sent records
	known := slices.Concat(b.broken, d.Original.MoveDoubts(b.record, route.Choice))
	useUpDraw := func() {
		if b.template.Varies() && f.draw.Sequence == draw.Sequence {
			f.redraw(draw.Sequence + 1)
		}
	}
	checked := false
	v.checkThen(b.record, func(doubts []string) {
		checked = true
		v.sender.confirm(v.topic, 1, "1 record", append(known, doubts...), v.updating(func() {
			v.remember(d)
			useUpDraw()
			if f.Original != nil && !f.Original.HasKey(b.record.Key) {
				f.Original, f.built = nil, nil // it is another record now, and its move was agreed to
			}
			v.sender.Submit(b.record)
		}))
	})
	if !checked {
		useUpDraw() // the next enter may come before the check ends
	}
}

// Render lets the value's pane take all but the least that the accumulator and the list need.
func (v *Screen) Render(width, height int) []ui.Text {
	minSent := 1 + len(v.failureLines(width))
	top := v.formLines(width, height-max(minAccumulatorHeight+minSent, height/3-1))
	room := height - len(top)
	forSent := min(room/3+1, 7)
	if v.inPane() && room < 12 {
		forSent = minSent
	}
	middle := v.accumulatorLines(width, room-forSent)
	return slices.Concat(top, middle, v.sentLines(width, room-len(middle)))
}
