package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/explain/doctor"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func open(s *kit.Session, _ kit.TopLevel) { s.Shell.Reset(newScreen(s, "")) }

func openTopic(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newScreen(s, about.Name))
}

// newUnreachableScreen is the doctor as it is shown in place of the topics, until a broker answers.
func newUnreachableScreen(s *kit.Session, _ kit.Unreachable) ui.Screen {
	v := newScreen(s, "")
	v.unreachable = true
	return v
}

// screen shows a diagnosis, and repeats it.
type screen struct {
	*kit.Session
	topic string
	// unreachable says that it is shown because the explorer cannot connect.
	unreachable bool
	round       *kit.Watch[doctor.Round]
	pager       ui.Pager
	now         time.Time
}

func newScreen(s *kit.Session, topic string) *screen {
	return &screen{Session: s, topic: topic, round: kit.Fill(s, func(ctx context.Context, feed *live.Feed[doctor.Round]) {
		doctor.Repeat(ctx, s.Settings, doctor.Options{Topic: topic}, feed)
	})}
}

func (v *screen) Title() string { return "doctor" }

func (v *screen) Open(ctx context.Context) { v.round.Open(ctx) }

func (v *screen) Update(now time.Time) {
	v.round.Update()
	v.now = now
}

func (v *screen) Actions() []ui.Action {
	return append([]ui.Action{
		kit.Do("r", "again", "repeat the diagnosis now", v.round.Refresh),
		kit.Do("y", "copy", "copy the diagnosis as text", v.copy),
	}, v.pager.Actions()...)
}

func (v *screen) copy() {
	var text strings.Builder
	for _, check := range v.round.Value.Checks {
		text.WriteString(ui.Plain(check.Status.String()+" "+string(check.Stage)+": "+check.String()).String() + "\n")
	}
	v.Shell.Copy(text.String())
}

// Render puts what is wrong first, where a small terminal shows it.
func (v *screen) Render(width, height int) []ui.Text {
	const maxWidth = 130
	var problems, rest []ui.Text
	for _, status := range []doctor.Status{doctor.Failed, doctor.Noted} {
		for _, check := range v.round.Value.Checks {
			if check.Status == status {
				problems = append(append(problems, diagnosisLines(min(width, maxWidth), check)...), nil)
			}
		}
	}
	for _, check := range v.round.Value.Checks {
		if check.Status < doctor.Noted {
			rest = append(rest, diagnosisLines(min(width, maxWidth), check)...)
		}
	}
	head := v.headline().Wrap(width)
	body := v.pager.Render(append(problems, rest...), height-len(head)-1)
	return slices.Concat(head, []ui.Text{ui.Rule(width, nil, v.pager.Position())}, body)
}

func (v *screen) headline() ui.Text {
	found := v.round.Value
	var subject, verdict, progress ui.Text
	switch worst := doctor.Worst(found.Checks); {
	case v.unreachable:
		verdict = ui.Bad("Cannot connect; kwhere keeps trying")
	case worst == doctor.Failed:
		verdict = ui.Bad("Something is wrong")
	case !found.Complete:
	case slices.ContainsFunc(found.Checks, doctor.Check.Incomplete):
		verdict = ui.Warning("Not every check finished")
	case worst == doctor.Passed:
		verdict = ui.Good("Every check passes")
	default:
		verdict = ui.Strong("Nothing failed")
	}
	if v.topic != "" {
		subject = ui.Strong(v.topic)
	}
	progress = ui.Dim("checking…")
	if found.Complete && !found.Repeating {
		progress = ui.Dim("checked just now")
		if age := v.now.Sub(v.round.At); age >= 2*time.Second {
			progress = ui.Dim("checked " + strings.Replace(human.Duration(age.Truncate(time.Second)), ".0 ", " ", 1) + " ago")
		}
	}
	return ui.Facts(subject, verdict, ui.Plain(doctor.Summary(found.Checks)), progress)
}

func diagnosisLines(width int, check doctor.Check) []ui.Text {
	mark, verdict, evidence := themes.Good, themes.Plain, themes.Dim
	switch check.Status {
	case doctor.Unknown:
		mark = themes.Dim
	case doctor.Noted:
		mark, verdict, evidence = themes.Warning, themes.Warning, themes.Plain
	case doctor.Failed:
		mark, verdict, evidence = themes.Bad, themes.Bad, themes.Plain
	}
	label := ui.Cat(ui.Styled(mark, " "+check.Status.Mark()+" "), ui.Dim(string(check.Stage)).Fit(doctor.StageWidth+2))
	indent := ui.Space(label.Width())
	lines := ui.Hang(width, label, ui.Styled(verdict, check.Verdict))
	for _, fact := range check.Evidence {
		lines = append(lines, ui.Hang(width, indent, ui.Styled(evidence, fact))...)
	}
	if check.Next != "" {
		lines = append(lines, ui.Hang(width, ui.Cat(indent, ui.Accent("→ ")), ui.Plain(check.Next))...)
	}
	return lines
}
