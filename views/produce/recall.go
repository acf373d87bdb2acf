package produce

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/console"
	"kwhere/ui"
	"kwhere/views/kit"
)

// newest bounds a list of drafts by their number and their size.
func newest(drafts []console.Draft) []console.Draft {
	const maxDrafts, maxBytes = 200, 32 << 20
	size := 0
	for i, d := range slices.Backward(drafts) {
		size += len(d.Text[console.Key]) + len(d.Text[console.Value])
		if len(drafts)-i > maxDrafts || size > maxBytes && i < len(drafts)-1 {
			return slices.Delete(drafts, 0, i+1)
		}
	}
	return drafts
}

func appendNew(drafts []console.Draft, d console.Draft) []console.Draft {
	if len(drafts) > 0 && drafts[len(drafts)-1] == d {
		return drafts
	}
	return newest(append(drafts, d))
}

func (f *recordForm) keepForUndo() { f.earlier = appendNew(f.earlier, f.Draft) }

// undo puts the cursor where the value changes.
func (f *recordForm) undo() {
	if len(f.earlier) == 0 {
		return
	}
	undone := f.Text[console.Value]
	f.load(f.earlier[len(f.earlier)-1])
	f.earlier = f.earlier[:len(f.earlier)-1]
	if value := f.Text[console.Value]; value != undone {
		same := 0
		for same < min(len(value), len(undone)) && value[same] == undone[same] {
			same++
		}
		f.inputs[console.Value].SetCursor(same)
	}
}

// replace loads a draft. What was being typed can still be recalled.
func (f *recordForm) replace(d console.Draft) {
	if !f.IsBlank() {
		f.remember(f.Draft)
	}
	f.recalled = len(f.past)
	f.change(func(own *console.Draft) { *own = d })
}

func (f *recordForm) remember(d console.Draft) {
	f.past = appendNew(f.past, d)
	f.recalled = len(f.past)
}

// recall steps through what was sent, as a shell does, and back to what was being typed.
func (f *recordForm) recall(step int) {
	if f.recalled == len(f.past) {
		f.typed = f.Draft
		if step < 0 && f.recalled > 1 && f.past[f.recalled-1] == f.Draft {
			step-- // the last one is still in the fields
		}
	} else if f.Draft != f.past[f.recalled] {
		f.keepForUndo() // an edit of a recalled record would otherwise be lost
	}
	f.recalled = max(min(f.recalled+step, len(f.past)), 0)
	if f.recalled == len(f.past) {
		f.load(f.typed)
	} else {
		f.load(f.past[f.recalled])
	}
}

func (v *Screen) recall(step int) {
	v.form.recall(step)
	v.loadFormats()
	if v.focus == console.Value && v.form.inputs[console.Value].Cursor() == 0 && !v.form.IsBlank() {
		v.setFocus(console.Key) // in a value of several lines, the next arrow would move the cursor
	}
}

// readHistory has the records of earlier runs recalled. It is small enough to wait for, so that the very next key finds it.
func (v *Screen) readHistory() {
	entries, err := v.sender.typed().Of(v.topic)
	if err != nil {
		v.Shell.Fail(fmt.Errorf("the history is not used: %w", err))
	}
	for _, entry := range entries {
		if d, err := entry.Draft(); err == nil {
			v.form.remember(d)
			v.last, v.lastAt = &d, entry.At
		}
	}
}

// remember notes a draft that was sent.
func (v *Screen) remember(d console.Draft) {
	v.form.remember(d)
	now, typed := time.Now(), v.sender.typed()
	v.last, v.lastAt = &d, now
	// The shell waits for this at exit, and the result is dropped only if the session has ended.
	ui.Await(v.Ctx, v.Shell, func(context.Context) (struct{}, error) {
		return struct{}{}, typed.Add(v.topic, d, now)
	}, func(_ struct{}, err error) {
		if err != nil && !v.sender.historyFailed {
			v.sender.historyFailed = true
			v.Shell.Fail(fmt.Errorf("the record is being sent, but the history cannot keep it: %w", err))
		}
	})
}

func sendLast(s *kit.Session, about kit.Topic) {
	v := consoleFor(s, about.Name)
	if v == nil {
		return
	}
	if v.last == nil {
		v.bringUp(console.Key)
		s.Shell.Notify(ui.Warning("the history has no record for this topic; ctrl+l loads a saved message or a file"))
		return
	}
	v.take(*v.last, console.Key)
}

func clearHistory(s *kit.Session) {
	body := []ui.Text{ui.Plain("This deletes what you typed in consoles, searches and prompts, on every cluster. Saved messages stay.")}
	s.Shell.Confirm("Clear the history?", body, "clear", func() {
		if err := s.Settings.State.ClearHistory(); err != nil {
			s.Shell.Fail(err)
			return
		}
		s.Histories().Forget()
		if shared := keptSender(s).current; shared != nil {
			for _, v := range shared.screens {
				v.form.past, v.form.recalled, v.form.earlier, v.last = nil, 0, nil, nil
			}
		}
		s.Shell.Notify(ui.Dim("the history is cleared"))
	})
}

func keepHistory(on bool, done string) func(*kit.Session) {
	return func(s *kit.Session) {
		if err := s.Settings.State.SetKeepsHistory(on); err != nil {
			s.Shell.Fail(err)
			return
		}
		s.Shell.Notify(ui.Dim(done))
	}
}
