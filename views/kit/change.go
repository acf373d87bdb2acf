package kit

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/themes"
	"kwhere/ui"
)

// PlanWidth fills a terminal of 80 columns.
const PlanWidth = 74

// Closing is for a dialog that has choices, and nothing to cancel.
var Closing = ui.Action{Keys: []string{"esc", "enter", "q"}, Label: "close", Run: func() {}}

// Proposal is one change on its way from a form, through its plan, to its result.
type Proposal struct {
	Title string
	Plan  func(context.Context) (*change.Plan, error)
	// refused, if set, shows why there is no plan, in place of a message.
	refused func(error)
	// Stoppable offers a key that interrupts the change, for a long one whose error says how far it came.
	Stoppable bool
	// Applied, if set, follows a success. It reports whether it shows the result itself.
	Applied func() (shown bool)
	// Outcome, if set, may add to the dialog that tells of the success or the failure.
	Outcome func(*ui.Dialog)
}

// AskFor shows a form. submit reads the fields; the form comes back if either it or the cluster objects.
func (s *Session) AskFor(title string, fields []*ui.Field, submit func() (Proposal, error)) *ui.Dialog {
	form := &ui.Dialog{Title: title, Fields: fields, Verb: "review", Width: PlanWidth}
	form.Submit = func() error {
		form.Body = nil
		p, err := submit()
		if err != nil {
			return err
		}
		p.Title, p.refused = title, func(err error) {
			form.Body = ui.Alert(PlanWidth, themes.Bad, err.Error())
			s.Shell.Ask(form)
		}
		s.Propose(p)
		return nil
	}
	s.Shell.Ask(form)
	return form
}

// ReadWithDialog covers the screen while work reads the cluster, so that keys meant for the screen cannot answer what comes next.
func ReadWithDialog[T any](s *Session, title string, work func(context.Context) (T, error), done func(T, error)) {
	ctx, cancel := context.WithCancel(s.Ctx)
	waiting := &ui.Dialog{Title: title, Width: PlanWidth, Body: []ui.Text{ui.Dim("reading the cluster…")},
		Choices: []ui.Action{{Keys: []string{"esc", "q"}, Label: "cancel", Run: cancel}}}
	s.Shell.Ask(waiting)
	ui.Await(ctx, s.Shell, work, func(result T, err error) {
		cancel()
		s.Shell.Dismiss(waiting)
		done(result, err)
	})
}

// Propose makes the plan, shows it, and applies it once the user agrees.
func (s *Session) Propose(p Proposal) {
	ReadWithDialog(s, p.Title, p.Plan, func(plan *change.Plan, err error) {
		switch {
		case err != nil && p.refused != nil:
			p.refused(err)
		case err != nil:
			s.Refuse(p.Title, err)
		case plan.Needless != "":
			s.Shell.Ask(&ui.Dialog{Title: plan.Title, Width: PlanWidth, Body: append(planWarnings(plan), ui.Plain(plan.Needless))})
		default:
			s.review(p, plan)
		}
	})
}

// Refuse shows why something cannot be done.
func (s *Session) Refuse(title string, why error) {
	s.Shell.Ask(&ui.Dialog{Title: title, Width: PlanWidth, Body: ui.Alert(PlanWidth, themes.Bad, why.Error())})
}

// review shows a plan and asks for consent. Enter alone never gives it, since enter also submitted the form before.
func (s *Session) review(p Proposal, plan *change.Plan) {
	dialog := &ui.Dialog{Title: plan.Title, Width: PlanWidth, Body: planBody(plan)}
	if plan.TypedName == "" {
		dialog.Choices = []ui.Action{
			Do("y", "go ahead", "", func() { s.apply(p, plan) }),
			Quiet(Do("n", "no", "", func() {})),
		}
	} else {
		name := Hinted("confirm", "Type "+plan.TypedName+" to go ahead.")
		dialog.Fields, dialog.Verb = []*ui.Field{name}, "go ahead"
		dialog.Submit = func() error {
			if name.Value() != plan.TypedName {
				return fmt.Errorf("type %s exactly, or press esc", plan.TypedName)
			}
			s.apply(p, plan)
			return nil
		}
	}
	s.Shell.Ask(dialog)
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
		if aligned := ui.Cat(subject.Fit(subjects+2), before.Right(befores), after); aligned.Width() <= PlanWidth {
			body = append(body, aligned)
		} else {
			body = append(body, subject, ui.Cat(ui.Space(2), before, after))
		}
	}
	return body
}

func planWarnings(plan *change.Plan) (lines []ui.Text) {
	for _, warning := range plan.Warnings {
		lines = append(lines, ui.Alert(PlanWidth, themes.Warning, warning)...)
	}
	return lines
}

// apply makes the change under a dialog, and then shows the outcome. It goes on even if the dialog is closed.
func (s *Session) apply(p Proposal, plan *change.Plan) {
	waiting := &ui.Dialog{Title: plan.Title, Width: PlanWidth, Body: []ui.Text{ui.Dim("making the change and reading it back…")}}
	applying, stop := context.WithCancel(s.Ctx)
	if p.Stoppable {
		waiting.Choices = []ui.Action{Do("s", "stop", "", stop)}
	}
	s.Shell.Ask(waiting)
	finished := s.HoldOpen(plan.Title + ": this is still under way, and may or may not happen.")
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (string, error) {
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		return plan.Apply(applying)
	}, func(result string, err error) {
		finished()
		s.Shell.Dismiss(waiting)
		s.Live.State.Refresh()
		s.Live.Readers.Refresh()
		outcome := &ui.Dialog{Title: plan.Title, Width: PlanWidth, Body: []ui.Text{ui.Good(result)}}
		if err != nil {
			outcome.Body = ui.Alert(PlanWidth, themes.Bad, err.Error())
		} else if p.Applied != nil && p.Applied() {
			return
		}
		if p.Outcome != nil {
			p.Outcome(outcome)
		}
		s.Shell.Ask(outcome)
	})
}

// HoldOpen has the user asked before leaving the cluster, until the returned function is called.
func (s *Session) HoldOpen(why string) (release func()) {
	s.unfinished = append(s.unfinished, why)
	return func() {
		if i := slices.Index(s.unfinished, why); i >= 0 {
			s.unfinished = slices.Delete(s.unfinished, i, i+1)
		}
	}
}

func (s *Session) guardChanges(proceed func()) {
	if len(s.unfinished) == 0 {
		proceed()
		return
	}
	var body []ui.Text
	for _, reason := range s.unfinished {
		body = append(body, ui.Plain(reason))
	}
	s.Shell.Confirm("Leave with a change unfinished?", body, "leave", proceed)
}
