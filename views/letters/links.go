// Package letters shows a topic's dead letters by error, and replays records.
package letters

import (
	"errors"

	"kwhere/internal/deadletter"
	"kwhere/kafka"
	"kwhere/views/kit"
)

// Links lead to the screen and the dialogs of this package.
var Links = []kit.Link{
	kit.Offer(kit.Quiet(kit.Keyed("B", "dead letters", "group the topic's dead letters by error, and replay them")), open),
	kit.OfferUnless(func(about kit.Record) error {
		_, err := sourceOf(deadletter.Latest(about.Record.Headers))
		return err
	}, kit.Quiet(kit.Keyed("@", "source", "open the record that this dead letter came from")), func(s *kit.Session, about kit.Record) {
		source, _ := sourceOf(deadletter.Latest(about.Record.Headers))
		s.Show(source)
	}),
	kit.Offer(kit.Changing("R", "replay", "send the record again: a dead letter to its origin, or any to another topic"),
		func(s *kit.Session, about kit.Record) { replayRecords(s, kit.Records{Records: []kit.Record{about}}) }),
	kit.Offer(kit.Writing(kit.Keyed("R", "replay marked", "send the marked records again")), replayRecords),
	// Without marks, R is the one record's under the cursor.
	kit.Offer(kit.Changing("A", "replay all", "send all hits again, or the marked ones"), replayRecords),
}

func sourceOf(f deadletter.Failure, isLetter bool) (kit.Offset, error) {
	switch {
	case !isLetter:
		return kit.Offset{}, errors.New("this record has no headers of a dead letter")
	case f.Partition < 0 || f.Offset < 0:
		return kit.Offset{}, errors.New("the headers name the topic " + f.Topic + ", but no offset in it")
	}
	return kit.Offset{TopicPartition: kafka.TopicPartition{Topic: f.Topic, Partition: f.Partition}, Offset: f.Offset}, nil
}
