// Package configs shows the settings of a topic or a broker.
package configs

import (
	"context"
	"errors"
	"fmt"

	"kwhere/kafka"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("c", "configs", "show the topic's settings"), openTopic),
	kit.OfferUnless(isDown, kit.Keyed("c", "configs", "show the broker's settings"), openBroker),
}

func openTopic(s *kit.Session, topic kit.Topic) {
	s.Shell.Push(newScreen(s, resource{
		title:     "configs",
		heading:   topic.Name,
		read:      func(ctx context.Context) ([]kafka.Setting, error) { return s.Cluster.TopicConfig(ctx, topic.Name) },
		overrides: func(setting kafka.Setting) bool { return setting.Source == kafka.SourceTopic },
		subject:   func(name string) kit.Subject { return kit.TopicSetting{Topic: topic.Name, Name: name} },
		command:   func() []string { return []string{"topics", "config", "--", topic.Name} },
	}))
}

func openBroker(s *kit.Session, broker kit.Broker) {
	s.Shell.Push(newScreen(s, resource{
		title:   "configs",
		heading: fmt.Sprintf("broker %d", broker.ID),
		read: func(ctx context.Context) ([]kafka.Setting, error) {
			return s.Cluster.Kafka.BrokerConfig(ctx, broker.ID)
		},
		overrides: func(setting kafka.Setting) bool { return setting.Source != kafka.SourceDefault },
		subject:   func(name string) kit.Subject { return kit.BrokerSetting{Broker: broker.ID, Name: name} },
	}))
}

func isDown(broker kit.Broker) error {
	if broker.Down {
		return errors.New("the broker is down")
	}
	return nil
}
