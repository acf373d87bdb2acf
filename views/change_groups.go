package views

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/when"
	"kwhere/ui"
)

func openReset(s *session, about subject) {
	title := "Reset group " + about.group.Name
	consult(s, title, func(ctx context.Context) (cluster.Group, error) { return changeable(ctx, s, about.group) },
		func(group cluster.Group, err error) {
			if err != nil {
				s.refuse(title, err)
			} else {
				askToReset(s, title, group, about.topic)
			}
		})
}

// changeable goes by the key, so that ZooKeeper's group is never taken for the brokers' of the same name.
func changeable(ctx context.Context, s *session, key cluster.GroupKey) (cluster.Group, error) {
	group, err := s.cluster.Group(ctx, key)
	return group, cmp.Or(err, change.RefuseActive(group.Group))
}

func askToReset(s *session, title string, group cluster.Group, inView string) {
	topics := cluster.TopicsOf(group)
	if len(topics) > 0 && !slices.Contains(topics, inView) {
		inView = topics[0]
	}
	topic := ui.NewField("topic", inView, topics...)
	position := hinted("position", "earliest, latest, an offset, a date or -15m. For a shift, a number such as -100.")
	how := hinted("move", "", "to the position", "by a shift")
	partitions := partitionsField()
	s.askFor(title, []*ui.Field{position, how, topic, partitions}, func() (proposal, error) {
		numbers, err := numbersIn(partitions)
		target := change.Target{Topic: typed(topic), Partitions: numbers}
		if how.Value() == "by a shift" {
			var shiftErr error
			if target.Shift, shiftErr = strconv.ParseInt(typed(position), 10, 64); shiftErr != nil {
				err = errors.New("a shift is a number of offsets, such as -100 or 5")
			}
		} else {
			to, positionErr := when.Parse(position.Value(), time.Now(), time.Local)
			target.To, err = &to, cmp.Or(positionErr, err)
		}
		return proposal{plan: func(ctx context.Context) (*change.Plan, error) {
			return change.Reset(ctx, s.cluster, group.Name, target)
		}}, err
	})
}

func proposeGroupDeletion(s *session, about subject) {
	s.propose(proposal{
		title: "Delete group " + about.group.Name,
		plan: func(ctx context.Context) (*change.Plan, error) {
			if _, err := changeable(ctx, s, about.group); err != nil {
				return nil, err
			}
			return change.DeleteGroup(ctx, s.cluster, about.group.Name)
		},
		applied: func(*change.Plan) bool {
			if open, ok := s.shell.Top().(*groupScreen); ok && open.key == about.group {
				s.shell.Back()
			}
			return false
		},
	})
}

// offerUndo adds the old commits, and ways back to them, to the outcome of a plan that changed some.
func (s *session) offerUndo(outcome *ui.Dialog, plan *change.Plan) {
	saved, ok := plan.Backup()
	if !ok {
		return
	}
	outcome.Body = append(outcome.Body, nil, ui.Dim("The old offsets; 'kwhere groups reset --from-file' restores a copy:"))
	for _, step := range plan.Steps {
		outcome.Body = append(outcome.Body, ui.Plain(step.Subject+"  "+step.Before))
	}
	outcome.Choices = []ui.Action{
		closing,
		do("c", "copy the old offsets", "", func() { s.shell.Copy(saved.String()) }),
		do("u", "undo", "", func() {
			s.propose(proposal{title: "Reset group " + saved.Group, plan: func(ctx context.Context) (*change.Plan, error) {
				return change.Restore(ctx, s.cluster, saved.Group, saved)
			}})
		}),
	}
}
