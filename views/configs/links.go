// Package configs shows the settings of a topic or a broker, and edits a broker's.
package configs

import (
	"context"
	"errors"

	"kwhere/kafka"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("c", "configs", "show the topic's settings"), openTopic),
	kit.OfferUnless(isDown, kit.Keyed("c", "configs", "show the broker's settings"),
		func(s *kit.Session, broker kit.Broker) { openBroker(s, broker.ID) }),
	kit.Named("defaults", "the dynamic settings that all brokers inherit", func(s *kit.Session) { openBroker(s, kafka.AllBrokers) }),
	kit.OfferUnless(isReadOnly, kit.Writing(kit.Keyed("e", "edit", "set or unset the setting, for this broker or for all")),
		askToConfigure),
	kit.Offer(kit.Changing("C", "set a config", "set or unset a setting by its name"), func(s *kit.Session, about brokerSetting) {
		askToConfigure(s, brokerSetting{broker: about.broker})
	}),
}

func openTopic(s *kit.Session, topic kit.Topic) {
	s.Shell.Push(newScreen(s, resource{
		title:   "configs",
		heading: topic.Name,
		read: func(ctx context.Context) ([]setting, error) {
			reported, err := s.Cluster.TopicConfig(ctx, topic.Name)
			settings := make([]setting, len(reported))
			for i, r := range reported {
				settings[i] = setting{Setting: r, override: r.Source == kafka.SourceTopic}
			}
			return settings, err
		},
		subject: func(r setting) kit.Subject { return kit.TopicSetting{Topic: topic.Name, Name: r.Name} },
		command: func() []string { return []string{"topics", "config", "--", topic.Name} },
	}))
}

func isDown(broker kit.Broker) error {
	if broker.Down {
		return errors.New("the broker is down")
	}
	return nil
}
