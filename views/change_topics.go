package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/when"
	"kwhere/kafka"
	"kwhere/ui"
)

func askToCreate(s *session, _ subject) {
	const usualReplicas = 3
	name := hinted("name", "Letters, digits, dots, underscores and hyphens.")
	partitions := prefilled("partitions", "1", "The most consumers that can share the topic. To add more later moves keys.")
	replicas := prefilled("replicas", strconv.Itoa(min(max(len(s.live.State.Latest().Value.Brokers), 1), usualReplicas)), "Copies of each partition, each on another broker.")
	configs := hinted("configs", "Overrides with spaces between: retention.ms=86400000 cleanup.policy=compact")
	s.askFor("New topic", []*ui.Field{name, partitions, replicas, configs}, func() (proposal, error) {
		count, countErr := wholeNumber[int32](partitions, 1)
		factor, factorErr := wholeNumber[int16](replicas, 1)
		settings, settingsErr := change.ParseSettings(strings.Fields(configs.Value()))
		topic := kafka.TopicSpec{Name: typed(name), Partitions: count, Replicas: factor, Configs: settings}
		return proposal{
			plan: func(ctx context.Context) (*change.Plan, error) { return change.Create(ctx, s.cluster, topic) },
			applied: func(*change.Plan) bool {
				if list, ok := s.shell.Top().(*topicsScreen); ok {
					list.table.Select(topic.Name)
				}
				return false
			},
		}, cmp.Or(countErr, factorErr, settingsErr)
	})
}

func refusesInternal(done string) func(subject) error {
	return func(about subject) error { return change.RefuseInternal(kafka.Topic{Name: about.topic}, done) }
}

func askToGrow(s *session, about subject) {
	title := "Grow topic " + about.topic
	topic, _ := s.live.State.Latest().Value.Topic(about.topic)
	to := hinted("partitions", fmt.Sprintf("The new total; it has %d. A multiple of that moves the fewest keys.", len(topic.Partitions)))
	s.askFor(title, []*ui.Field{to}, func() (proposal, error) {
		count, err := wholeNumber[int32](to, 1)
		return proposal{plan: func(ctx context.Context) (*change.Plan, error) {
			return change.Grow(ctx, s.cluster, about.topic, count)
		}}, err
	})
}

func askToPurge(s *session, about subject) {
	title := "Purge topic " + about.topic
	before := prefilled("before", "latest", "Records from here on are kept: latest, an offset, a date or -15m.")
	partitions := partitionsField()
	s.askFor(title, []*ui.Field{before, partitions}, func() (proposal, error) {
		position, positionErr := when.Parse(before.Value(), time.Now(), time.Local)
		numbers, numbersErr := numbersIn(partitions)
		return proposal{plan: func(ctx context.Context) (*change.Plan, error) {
			return change.Purge(ctx, s.cluster, about.topic, numbers, position)
		}}, cmp.Or(positionErr, numbersErr)
	})
}

func askToConfigure(s *session, about subject) {
	name := prefilled("setting", about.setting, "Such as retention.ms. All other settings stay as they are.")
	value := hinted("value", "Times are in milliseconds, and sizes in bytes.")
	action := hinted("action", "To unset removes the topic's override, so that the brokers' value applies.", "set", "unset")
	title, fields := "Configure topic "+about.topic, []*ui.Field{name, value, action}
	if about.setting != "" {
		title, fields = about.setting+" of topic "+about.topic, fields[1:]
	}
	s.askFor(title, fields, func() (proposal, error) {
		setting, text := typed(name), typed(value)
		edit := kafka.ConfigEdit{Set: map[string]string{setting: text}}
		switch {
		case setting == "":
			return proposal{}, errors.New("name a setting")
		case action.Value() == "unset":
			edit = kafka.ConfigEdit{Unset: []string{setting}}
		case text == "":
			return proposal{}, errors.New("give a value, or change the action to unset")
		}
		return proposal{plan: func(ctx context.Context) (*change.Plan, error) {
			return change.Configure(ctx, s.cluster, about.topic, edit)
		}}, nil
	})
}

func proposeElection(s *session, about subject) {
	s.propose(proposal{title: "Elect the preferred leaders of topic " + about.topic, plan: func(ctx context.Context) (*change.Plan, error) {
		return change.Elect(ctx, s.cluster, about.topic, nil)
	}})
}

func proposeTopicDeletion(s *session, about subject) {
	s.propose(proposal{
		title: "Delete topic " + about.topic,
		plan:  func(ctx context.Context) (*change.Plan, error) { return change.Delete(ctx, s.cluster, about.topic) },
		applied: func(*change.Plan) bool {
			if open, ok := s.shell.Top().(*topicScreen); ok && open.name == about.topic {
				s.shell.Back()
			}
			return false
		},
	})
}
