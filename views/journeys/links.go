// Package journeys draws what a record became and where it came from, and the map of the topics and their applications.
package journeys

import (
	"errors"

	"kwhere/internal/explain/journey"
	"kwhere/internal/explain/trace"
	"kwhere/kafka"
	"kwhere/views/kit"
)

const journeyKey = "J"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.OfferUnless(unplaced, kit.Keyed(journeyKey, "journey", "follow this record across topics: what it became, and where it came from"),
		followRecord).Leading(),
	kit.Offer(kit.Quiet(kit.Keyed(journeyKey, "journey", "follow the newest record with a key across topics")), askKey),
	kit.Offer(kit.Quiet(kit.Keyed("O", "topic's flow", "map the topics before and after this one")), func(s *kit.Session, about kit.Topic) {
		openFlow(s, about.Name)
	}),
	kit.Named("flow", "the map of all topics, and the groups and connectors between them", func(s *kit.Session) { openFlow(s, "") }),
}

func unplaced(about kit.Record) error {
	if about.Record.Offset < 0 && about.Record.Key == nil {
		return errors.New("this record has no offset and no key to find it by")
	}
	return nil
}

func followRecord(s *kit.Session, about kit.Record) {
	from := journey.Origin{Offset: about.Record.Offset}
	from.Topic, from.Partition = about.Topic, about.Partition
	if from.Offset < 0 {
		open(s, from, &trace.Key{Bytes: about.Record.Key})
		return
	}
	from.Expected = about.Record
	open(s, from, nil)
}

func askKey(s *kit.Session, about kit.Topic) {
	s.AskKey(about.Name, "Follow a key of "+about.Name+" across topics", "follow", func(key trace.Key) {
		open(s, journey.Origin{TopicPartition: kafka.TopicPartition{Topic: about.Name}}, &key)
	})
}
