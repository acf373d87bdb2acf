package views

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/themes"
	"kwhere/ui"
)

// planWidth fills a terminal of 80 columns.
const planWidth = 74

// closing is for a dialog that has choices, and nothing to cancel.
var closing = ui.Action{Keys: []string{"esc", "enter", "q"}, Label: "close", Run: func() {}}

// proposal is one change on its way from a form, through its plan, to its result.
type proposal struct {
	title string
	plan  func(context.Context) (*change.Plan, error)
	// refused, if set, shows why there is no plan, in place of a message.
	refused func(error)
	// applied, if set, follows a success. It reports whether it shows the result itself.
	applied func(*change.Plan) (shown bool)
}

// askFor shows a form. submit reads the fields; the form comes back if either it or the cluster objects.
func (s *session) askFor(title string, fields []*ui.Field, submit func() (proposal, error)) {
	form := &ui.Dialog{Title: title, Fields: fields, Verb: "review", Width: planWidth}
	form.Submit = func() error {
		form.Body = nil
		p, err := submit()
		if err != nil {
			return err
		}
		p.title, p.refused = title, func(err error) {
			form.Body = ui.Alert(planWidth, themes.Bad, err.Error())
			s.shell.Ask(form)
		}
		s.propose(p)
		return nil
	}
	s.shell.Ask(form)
}

// consult covers the screen while work reads the cluster, so that keys meant for the screen cannot answer what comes next.
func consult[T any](s *session, title string, work func(context.Context) (T, error), done func(T, error)) {
	ctx, cancel := context.WithCancel(s.ctx)
	waiting := &ui.Dialog{Title: title, Width: planWidth, Body: []ui.Text{ui.Dim("reading the cluster…")},
		Choices: []ui.Action{{Keys: []string{"esc", "q"}, Label: "cancel", Run: cancel}}}
	s.shell.Ask(waiting)
	ui.Await(ctx, s.shell, work, func(result T, err error) {
		cancel()
		s.shell.Dismiss(waiting)
		done(result, err)
	})
}

func (s *session) propose(p proposal) {
	consult(s, p.title, p.plan, func(plan *change.Plan, err error) {
		switch {
		case err != nil && p.refused != nil:
			p.refused(err)
		case err != nil:
			s.refuse(p.title, err)
		case plan.Needless != "":
			s.shell.Ask(&ui.Dialog{Title: plan.Title, Width: planWidth, Body: append(planWarnings(plan), ui.Plain(plan.Needless))})
		default:
			s.review(p, plan)
		}
	})
}

func (s *session) refuse(title string, why error) {
	s.shell.Ask(&ui.Dialog{Title: title, Width: planWidth, Body: ui.Alert(planWidth, themes.Bad, why.Error())})
}

// review never takes a bare enter for consent: the form before it was left with one.
func (s *session) review(p proposal, plan *change.Plan) {
	dialog := &ui.Dialog{Title: plan.Title, Width: planWidth, Body: planBody(plan)}
	if plan.TypedName == "" {
		dialog.Choices = []ui.Action{
			do("y", "go ahead", "", func() { s.apply(p, plan) }),
			quiet(do("n", "no", "", func() {})),
		}
	} else {
		name := hinted("confirm", "Type "+plan.TypedName+" to go ahead.")
		dialog.Fields, dialog.Verb = []*ui.Field{name}, "go ahead"
		dialog.Submit = func() error {
			if name.Value() != plan.TypedName {
				return fmt.Errorf("type %s exactly, or press esc", plan.TypedName)
			}
			s.apply(p, plan)
			return nil
		}
	}
	s.shell.Ask(dialog)
}

// planBody has the warnings above the steps, of which there may be more than fit.
func planBody(plan *change.Plan) []ui.Text {
	body := []ui.Text{ui.Cat(ui.Dim("on cluster "), ui.Styled(themes.Cluster, plan.Cluster))}
	if len(plan.Warnings) > 0 {
		body = slices.Concat(body, []ui.Text{nil}, planWarnings(plan))
	}
	if len(plan.Steps) > 0 {
		body = append(body, nil)
	}
	subjects, befores := 0, 0
	for _, step := range plan.Steps {
		subjects, befores = max(subjects, ui.Plain(step.Subject).Width()), max(befores, ui.Plain(step.Before).Width())
	}
	for _, step := range plan.Steps {
		subject, before, after := ui.Plain(step.Subject), ui.Dim(step.Before), ui.Cat(ui.Dim(" → "), ui.Strong(step.After))
		if aligned := ui.Cat(subject.Fit(subjects+2), before.Right(befores), after); aligned.Width() <= planWidth {
			body = append(body, aligned)
		} else {
			body = append(body, subject, ui.Cat(ui.Space(2), before, after))
		}
	}
	return body
}

func planWarnings(plan *change.Plan) (lines []ui.Text) {
	for _, warning := range plan.Warnings {
		lines = append(lines, ui.Alert(planWidth, themes.Warning, warning)...)
	}
	return lines
}

func (s *session) apply(p proposal, plan *change.Plan) {
	waiting := &ui.Dialog{Title: plan.Title, Width: planWidth, Body: []ui.Text{ui.Dim("making the change and reading it back…")}}
	s.shell.Ask(waiting)
	finished := s.holdOpen(plan.Title + ": this is still under way, and may or may not happen.")
	ui.Await(s.ctx, s.shell, plan.Apply, func(result string, err error) {
		finished()
		s.shell.Dismiss(waiting)
		s.live.State.Refresh()
		s.live.Readers.Refresh()
		outcome := &ui.Dialog{Title: plan.Title, Width: planWidth, Body: []ui.Text{ui.Good(result)}}
		if err != nil {
			outcome.Body = ui.Alert(planWidth, themes.Bad, err.Error())
		} else if p.applied != nil && p.applied(plan) {
			return
		}
		s.offerUndo(outcome, plan)
		s.shell.Ask(outcome)
	})
}

// holdOpen has the user asked before leaving the cluster, until the returned function is called.
func (s *session) holdOpen(why string) (release func()) {
	s.unfinished = append(s.unfinished, why)
	return func() {
		if i := slices.Index(s.unfinished, why); i >= 0 {
			s.unfinished = slices.Delete(s.unfinished, i, i+1)
		}
	}
}

func (s *session) guardChanges(proceed func()) {
	if len(s.unfinished) == 0 {
		proceed()
		return
	}
	var body []ui.Text
	for _, reason := range s.unfinished {
		body = append(body, ui.Plain(reason))
	}
	s.shell.Confirm("Leave with a change unfinished?", body, "leave", proceed)
}
