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
		v.bringUp(keyField)
	}
}

func sendAgain(s *kit.Session, about kit.Record) {
	v := consoleFor(s, about.Topic)
	if v == nil {
		return
	}
	from, decoder := s.Shell.Top(), s.RecordDecoder(about.Topic)
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (draft, error) { return draftOf(ctx, decoder, about), nil }, func(d draft, _ error) {
		if s.Shell.Top() == from {
			v.form.replace(d)
			v.bringUp(valueField)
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

func (v *Screen) bringUp(focus int) {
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
	sender *sender
	topic  string
	form   *recordForm
	focus  int // one of the form's fields, or sentList
	burst  burstForm
	checks console.CheckQueue

	// lookup has the error of the last refresh of the topic's metadata.
	lookup   *kit.Watch[struct{}]
	snapshot producer.Snapshot
	history  console.History
	sent     ui.Table[*console.Entry]
}

const sentList = fieldCount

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
	v.setFocus(keyField)
	return v
}

func (v *Screen) setFocus(focus int) { v.focus, v.sent.Blurred = focus, focus != sentList }

func (v *Screen) Title() string { return "produce " + v.topic }

func (v *Screen) Open(ctx context.Context) {
	v.checks.ForgetTarget()
	v.lookup.Open(ctx)
}

func (v *Screen) Update(time.Time) {
	v.lookup.Update()
	v.snapshot = v.sender.Snapshot()
	if doing, _ := v.sender.Doing(); doing != "" || v.snapshot.Totals.Queued > 0 {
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
	if v.focus == sentList {
		return nil
	}
	return v.form.input(v.focus)
}

// moveFocus visits each row of the headers like a field.
func (v *Screen) moveFocus(by int) {
	if v.focus == headersField && v.form.headers.step(by) {
		return
	}
	v.setFocus((v.focus + by + sentList + 1) % (sentList + 1))
	v.form.headers.enter(by)
}

func (v *Screen) Actions() []ui.Action {
	step := func(by int) func() { return func() { v.moveFocus(by) } }
	previous := kit.Quiet(kit.Do("shift+tab", "previous field", "", step(-1)))
	if v.focus == sentList {
		return slices.Concat([]ui.Action{kit.Do("tab", "edit", "go back to the fields", step(1)), previous},
			v.recordLinks(), v.senderActions(), v.sent.Actions(v.Shell))
	}
	return slices.Concat([]ui.Action{
		kit.Writing(kit.Do("enter", "send", "send the record", v.send)),
		kit.Do("tab", "next", "go to the next field", step(1)), previous,
		kit.Do("esc", "sent list", "leave the fields for the list of sent records, where letters are keys",
			func() { v.setFocus(sentList) }),
	}, v.senderActions(), v.fieldActions())
}

// senderActions have a letter for the list, and a control key that also works while typing.
func (v *Screen) senderActions() []ui.Action {
	both := func(letter, control, label, help string, run func()) ui.Action {
		return ui.Action{Keys: []string{letter, control}, Label: label, Help: help, Run: run}
	}
	burst := kit.Writing(both("b", "ctrl+r", "burst", "send many records from a template", v.askBurst))
	if _, progress := v.sender.Doing(); progress.Total > 0 {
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

func (v *Screen) send() {
	record, err := v.form.record()
	if err != nil {
		v.Shell.Fail(err)
		return
	}
	_, route, _ := v.route() // a record without one is refused in the list of sent records
	known := v.formDoubts(record, route)
	v.checkThen(record, func(doubts []string) {
		v.sender.confirm(v.topic, 1, append(known, doubts...), v.updating(func() {
			v.form.remember()
			if v.form.original != nil && !v.form.original.HasKey(record.Key) {
				v.form.original, v.form.built = nil, nil // it is another record now, and its move was agreed to
			}
			v.sender.Submit(record)
		}))
	})
}

func (v *Screen) Render(width, height int) []ui.Text {
	top := append(v.form.render(width, v.focus), v.routeLines(width)...)
	room := height - len(top)
	middle := v.accumulatorLines(width, room-min(room/3+1, 7))
	return slices.Concat(top, middle, v.sentLines(width, room-len(middle)))
}
