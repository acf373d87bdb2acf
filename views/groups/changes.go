package groups

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/text/when"
	"kwhere/ui"
	"kwhere/views/kit"
)

// signedNumber is a shift, since no position is written so.
var signedNumber = regexp.MustCompile(`^[-+]\d+$`)

func openReset(s *kit.Session, about kit.Group) {
	title := "Reset group " + about.Key.Name
	read := func(ctx context.Context) (cluster.Group, error) { return groups.Changeable(ctx, s.Cluster, about.Key) }
	kit.ReadWithDialog(s, title, read, func(group cluster.Group, err error) {
		if err != nil {
			s.Refuse(title, err)
			return
		}
		askToReset(s, title, group, about)
	})
}

func askToReset(s *kit.Session, title string, group cluster.Group, about kit.Group) {
	topics, inView := cluster.TopicsOf(group), about.Topic
	if len(topics) > 0 && !slices.Contains(topics, inView) {
		inView = topics[0]
	}
	topic := ui.NewField("topic", inView, topics...)
	position := kit.Hinted("position", "earliest, latest, an offset, a date or -15m. For a shift, a number such as -100.")
	how := kit.Hinted("move", "", "to the position", "by a shift")
	partitions := kit.PartitionsField()
	if about.Partition != nil && inView == about.Topic {
		partitions.Set(strconv.Itoa(int(*about.Partition)))
	}
	form := s.AskFor(title, []*ui.Field{position, how, topic, partitions}, func() (kit.Proposal, error) {
		numbers, err := kit.NumbersIn(partitions)
		target := groups.Target{Topic: kit.Typed(topic), Partitions: numbers}
		if how.Value() == "by a shift" || signedNumber.MatchString(kit.Typed(position)) {
			var shiftErr error
			target.Shift, shiftErr = strconv.ParseInt(kit.Typed(position), 10, 64)
			if shiftErr != nil {
				err = errors.New("a shift is a number of offsets, such as -100 or 5")
			}
		} else {
			to, positionErr := when.Parse(position.Value(), time.Now(), time.Local)
			target.To, err = &to, cmp.Or(positionErr, err)
		}
		return undoable(s, title, func(ctx context.Context) (*groups.Plan, error) {
			return groups.Reset(ctx, s.Cluster, group.Name, target)
		}), err
	})
	if partitions.Value() != "" {
		offerAll(s, form, partitions)
	}
}

// offerAll adds the key that switches between the partition that a form started with, and all.
func offerAll(s *kit.Session, form *ui.Dialog, partitions *ui.Field) {
	one := partitions.Value()
	form.Choices = []ui.Action{kit.Do("ctrl+a", "all partitions, or "+one, "", func() {
		if partitions.Value() == "" {
			partitions.Set(one)
		} else {
			partitions.Set("")
		}
		s.Shell.Ask(form)
	})}
}

func proposeGroupDeletion(s *kit.Session, about kit.Group) {
	proposal := undoable(s, "Delete group "+about.Key.Name, func(ctx context.Context) (*groups.Plan, error) {
		if _, err := groups.Changeable(ctx, s.Cluster, about.Key); err != nil {
			return nil, err
		}
		return groups.Delete(ctx, s.Cluster, about.Key.Name)
	})
	proposal.Applied = func() bool {
		if open, ok := s.Shell.Top().(*Screen); ok && open.key == about.Key {
			s.Shell.Back()
		}
		return false
	}
	s.Propose(proposal)
}

// undoable proposes a change of commits whose outcome offers the way back.
func undoable(s *kit.Session, title string, makePlan func(context.Context) (*groups.Plan, error)) kit.Proposal {
	var plan *groups.Plan
	return kit.Proposal{
		Title: title,
		Plan: func(ctx context.Context) (_ *change.Plan, err error) {
			plan, err = makePlan(ctx)
			if err != nil {
				return nil, err
			}
			return plan.Plan, nil
		},
		Outcome: func(outcome *ui.Dialog) { offerUndo(s, outcome, plan) },
	}
}

// offerUndo adds the old commits, and ways back to them, to the outcome of a plan that changed some.
func offerUndo(s *kit.Session, outcome *ui.Dialog, plan *groups.Plan) {
	saved, ok := plan.Backup()
	if !ok {
		return
	}
	outcome.Body = append(outcome.Body, nil, ui.Dim("The old offsets; 'kwhere groups reset --from-file' restores a copy:"))
	for _, step := range plan.Steps {
		outcome.Body = append(outcome.Body, ui.Plain(step.Subject+"  "+step.Before))
	}
	outcome.Choices = []ui.Action{
		kit.Closing,
		kit.Do("c", "copy the old offsets", "", func() { s.Shell.Copy(saved.String()) }),
		kit.Do("u", "undo", "", func() {
			s.Propose(undoable(s, "Reset group "+saved.Group, func(ctx context.Context) (*groups.Plan, error) {
				return groups.Restore(ctx, s.Cluster, saved.Group, saved)
			}))
		}),
	}
}
