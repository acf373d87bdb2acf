package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/text/when"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// All is the subject of the list of topics, whatever its cursor is on.
type All struct{}

func askToCreate(s *kit.Session, _ All) {
	const usualReplicas = 3
	name := kit.Hinted("name", "Letters, digits, dots, underscores and hyphens.")
	partitions := kit.Prefilled("partitions", "1", "The most consumers that can share the topic. Adding more later moves keys.")
	brokers := max(len(s.Live.State.Latest().Value.Brokers), 1)
	replicas := kit.Prefilled("replicas", strconv.Itoa(min(brokers, usualReplicas)), "Copies of each partition, each on another broker.")
	configs := kit.Hinted("configs", "Overrides with spaces between: retention.ms=86400000 cleanup.policy=compact")
	s.AskFor("New topic", []*ui.Field{name, partitions, replicas, configs}, func() (kit.Proposal, error) {
		count, countErr := kit.WholeNumber[int32](partitions, 1)
		factor, factorErr := kit.WholeNumber[int16](replicas, 1)
		settings, settingsErr := topics.ParseSettings(strings.Fields(configs.Value()))
		topic := kafka.TopicSpec{Name: kit.Typed(name), Partitions: count, Replicas: factor, Configs: settings}
		return kit.Proposal{
			Plan: func(ctx context.Context) (*change.Plan, error) { return topics.Create(ctx, s.Cluster, topic) },
			Applied: func() bool {
				if list, ok := s.Shell.Top().(*ListScreen); ok {
					list.Table.Select(topic.Name)
				}
				return false
			},
		}, cmp.Or(countErr, factorErr, settingsErr)
	})
}

func refusesInternal(done string) func(kit.Topic) error {
	return func(about kit.Topic) error { return topics.RefuseInternal(kafka.Topic{Name: about.Name}, done) }
}

func askToGrow(s *kit.Session, about kit.Topic) {
	title := "Grow topic " + about.Name
	topic, _ := s.Live.State.Latest().Value.Topic(about.Name)
	hint := fmt.Sprintf("The new total; it has %d. A multiple of that moves the fewest keys.", len(topic.Partitions))
	to := kit.Hinted("partitions", hint)
	s.AskFor(title, []*ui.Field{to}, func() (kit.Proposal, error) {
		count, err := kit.WholeNumber[int32](to, 1)
		return kit.Proposal{Plan: func(ctx context.Context) (*change.Plan, error) {
			return topics.Grow(ctx, s.Cluster, about.Name, count)
		}}, err
	})
}

func askToPurge(s *kit.Session, about kit.Topic) {
	title := "Purge topic " + about.Name
	before := kit.Prefilled("before", "latest", "Records from here on are kept: latest, an offset, a date or -15m.")
	partitions := kit.PartitionsField()
	s.AskFor(title, []*ui.Field{before, partitions}, func() (kit.Proposal, error) {
		position, positionErr := when.Parse(before.Value(), time.Now(), time.Local)
		numbers, numbersErr := kit.NumbersIn(partitions)
		return kit.Proposal{Plan: func(ctx context.Context) (*change.Plan, error) {
			return topics.Purge(ctx, s.Cluster, about.Name, numbers, position)
		}}, cmp.Or(positionErr, numbersErr)
	})
}

func askToConfigure(s *kit.Session, about kit.TopicSetting) {
	name := kit.Prefilled("setting", about.Name, "Such as retention.ms. All other settings stay as they are.")
	value := kit.Hinted("value", "Times are in milliseconds, and sizes in bytes.")
	action := kit.Hinted("action", "To unset removes the topic's override, so that the brokers' value applies.", "set", "unset")
	title, fields := "Configure topic "+about.Topic, []*ui.Field{name, value, action}
	if about.Name != "" {
		title, fields = about.Name+" of topic "+about.Topic, fields[1:]
	}
	s.AskFor(title, fields, func() (kit.Proposal, error) {
		setting, text := kit.Typed(name), kit.Typed(value)
		edit := kafka.ConfigEdit{Set: map[string]string{setting: text}}
		switch {
		case setting == "":
			return kit.Proposal{}, errors.New("name a setting")
		case action.Value() == "unset":
			edit = kafka.ConfigEdit{Unset: []string{setting}}
		case text == "":
			return kit.Proposal{}, errors.New("give a value, or change the action to unset")
		}
		return kit.Proposal{Plan: func(ctx context.Context) (*change.Plan, error) {
			return topics.Configure(ctx, s.Cluster, about.Topic, edit)
		}}, nil
	})
}

func proposeElection(s *kit.Session, about kit.Topic) {
	title := "Elect the preferred leaders of topic " + about.Name
	s.Propose(kit.Proposal{Title: title, Plan: func(ctx context.Context) (*change.Plan, error) {
		return topics.Elect(ctx, s.Cluster, about.Name, nil)
	}})
}

func proposeTopicDeletion(s *kit.Session, about kit.Topic) {
	s.Propose(kit.Proposal{
		Title: "Delete topic " + about.Name,
		Plan:  func(ctx context.Context) (*change.Plan, error) { return topics.Delete(ctx, s.Cluster, about.Name) },
		Applied: func() bool {
			if open, ok := s.Shell.Top().(*PartitionsScreen); ok && open.Name == about.Name {
				s.Shell.Back()
			}
			return false
		},
	})
}
