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

func openDoctor(s *kit.Session, _ kit.TopLevel) { s.Shell.Reset(newDoctorScreen(s, "")) }

func openTopicDoctor(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newDoctorScreen(s, about.Name))
}

// newDiagnosis is the doctor as the topics screen shows it in its own place, until something answers.
func newDiagnosis(s *kit.Session, _ kit.Unreachable) ui.Screen {
	v := newDoctorScreen(s, "")
	v.standingIn = true
	return v
}

// doctorScreen shows a diagnosis, and repeats it.
type doctorScreen struct {
	*kit.Session
	topic string
	// standingIn says that it is shown because the explorer cannot connect.
	standingIn bool
	feed       *live.Feed[findings]
	pager      ui.Pager

	shown live.Snapshot[findings]
	now   time.Time
}

type findings struct {
	checks   []doctor.Check
	complete bool
	// repeating says that a newer diagnosis is under way.
	repeating bool
}

func newDoctorScreen(s *kit.Session, topic string) *doctorScreen {
	return &doctorScreen{Session: s, topic: topic, feed: live.NewFeed[findings](s.Shell.Wake)}
}

func (v *doctorScreen) Title() string { return "doctor" }

func (v *doctorScreen) Open(ctx context.Context) {
	v.Shell.Go(ctx, func(ctx context.Context) { v.feed.Poll(ctx, doctorPace, v.examine) })
}

// doctorPace is slow for a healthy or a large cluster, since each round logs in to every broker.
func doctorPace(last findings) time.Duration {
	switch perCheck := time.Duration(len(last.checks)) * 100 * time.Millisecond; {
	case !last.complete || last.repeating:
		return 0 // the screen was covered meanwhile
	case doctor.Worst(last.checks) == doctor.Failed:
		return 3*time.Second + perCheck
	default:
		return 15*time.Second + perCheck
	}
}

// examine shows the first diagnosis as it grows, and later ones whole, so that nothing flickers.
func (v *doctorScreen) examine(ctx context.Context, last findings) (findings, error) {
	if last.complete {
		v.feed.Publish(findings{checks: last.checks, complete: true, repeating: true}, nil)
	}
	var checks []doctor.Check
	doctor.Run(ctx, v.Settings, doctor.Options{Topic: v.topic}, func(check doctor.Check) {
		checks = append(slices.Clip(checks), check)
		slices.SortStableFunc(checks, doctor.Compare)
		if !last.complete && ctx.Err() == nil {
			v.feed.Publish(findings{checks: checks}, nil)
		}
	})
	return findings{checks: checks, complete: true}, nil
}

func (v *doctorScreen) Update(now time.Time) { v.shown, v.now = v.feed.Latest(), now }

func (v *doctorScreen) Actions() []ui.Action {
	return append([]ui.Action{
		kit.Do("r", "again", "repeat the diagnosis now", v.feed.Refresh),
		kit.Do("y", "copy", "copy the diagnosis as text", v.copy),
	}, v.pager.Actions()...)
}

func (v *doctorScreen) copy() {
	var text strings.Builder
	for _, check := range v.shown.Value.checks {
		text.WriteString(ui.Plain(check.Status.String()+" "+string(check.Stage)+": "+check.String()).String() + "\n")
	}
	v.Shell.Copy(text.String())
}

// Render puts what is wrong first, where a small terminal shows it.
func (v *doctorScreen) Render(width, height int) []ui.Text {
	const longestLine = 130
	var problems, rest []ui.Text
	for _, status := range []doctor.Status{doctor.Failed, doctor.Noted} {
		for _, check := range v.shown.Value.checks {
			if check.Status == status {
				problems = append(append(problems, diagnosisLines(min(width, longestLine), check)...), nil)
			}
		}
	}
	for _, check := range v.shown.Value.checks {
		if check.Status < doctor.Noted {
			rest = append(rest, diagnosisLines(min(width, longestLine), check)...)
		}
	}
	head := v.headline().Wrap(width)
	body := v.pager.Render(append(problems, rest...), height-len(head)-1)
	return slices.Concat(head, []ui.Text{ui.Rule(width, nil, v.pager.Position())}, body)
}

func (v *doctorScreen) headline() ui.Text {
	found := v.shown.Value
	var subject, verdict, progress ui.Text
	switch worst := doctor.Worst(found.checks); {
	case v.standingIn:
		verdict = ui.Bad("Cannot connect; kwhere keeps trying")
	case worst == doctor.Failed:
		verdict = ui.Bad("Something is wrong")
	case !found.complete:
	case slices.ContainsFunc(found.checks, doctor.Check.Incomplete):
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
	if found.complete && !found.repeating {
		progress = ui.Dim("checked just now")
		if age := v.now.Sub(v.shown.At); age >= 2*time.Second {
			progress = ui.Dim("checked " + strings.Replace(human.Duration(age.Truncate(time.Second)), ".0 ", " ", 1) + " ago")
		}
	}
	return ui.Facts(subject, verdict, ui.Plain(doctor.Summary(found.checks)), progress)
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
