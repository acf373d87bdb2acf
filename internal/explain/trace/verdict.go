package trace

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/retention"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Story puts a trace into words.
type Story struct {
	Trace
	// Search is how the record was found, or nil if its offset was given.
	Search *Search
	// Key is the key as the user typed it, if they did.
	Key string
	// HasLogDirs says that log directories were given.
	HasLogDirs bool
	Now        time.Time
}

// Verdict says what lies at the offset, and who has passed it.
func (s Story) Verdict() evidence.Line {
	place := fmt.Sprintf("Offset %d of %s", s.Offset, s.TopicPartition)
	warn := func(format string, args ...any) evidence.Line {
		return evidence.Line{Text: place + fmt.Sprintf(format, args...), Tone: evidence.Warning}
	}
	switch s.State {
	case NotWritten:
		if s.Expected {
			return warn(" had this record, but the leader's log now ends at %d: the record was lost.", s.LogEnd)
		}
		return warn(" is not written yet: the next offset is %d.", s.LogEnd)
	case Unread:
		return warn(" could not be read: %v.", unreadCause(s.Err))
	case Empty:
		return warn(" has no record, though the log goes on past it. %s", s.whyNotCompacted())
	case Expired:
		if retention.IsRepartition(s.Topic) {
			return warn(" was deleted, as Kafka Streams does with what it has read of a repartition topic: the partition now starts at %d.",
				s.Start)
		}
		return warn(" was deleted by retention or a purge: the partition now starts at %d.", s.Start)
	case Compacted:
		return warn(" was compacted away: it lies within the log, but no record has it any more.")
	case Replaced:
		return warn(" was used again, for another record than the one traced. That happens after an unclean leader election, " +
			"or when a topic is created again.")
	case Marker:
		ends := map[record.Outcome]string{record.Committed: "commits", record.Aborted: "aborts", record.NoTransaction: "ends"}
		return warn(" is no record, but the marker that %s a transaction of producer %d.",
			ends[s.Record.Batch.Outcome], s.Record.Batch.ProducerID)
	}
	return s.recordVerdict()
}

func (s Story) recordVerdict() evidence.Line {
	line := evidence.Line{Text: fmt.Sprintf("%s is in %s at offset %d.", s.subject(), s.TopicPartition, s.Offset)}
	if s.Record.Value == nil {
		line.Text += " It is a tombstone: its value is null."
	}
	switch outcome := s.Record.Batch.Outcome; {
	case s.Unreplicated():
		line.Text += " It lies above the high watermark, so no consumer gets it yet: " + s.whyUnreplicated()
		line.Tone = evidence.Warning
	case outcome == record.Aborted:
		line.Text, line.Tone = line.Text+" Its transaction was aborted, so read_committed consumers never get it.", evidence.Warning
	case outcome == record.StillOpen:
		line.Text, line.Tone = line.Text+" Its transaction is still open, so read_committed consumers wait for it.", evidence.Warning
	case s.Blocker != nil:
		line.Text += fmt.Sprintf(" It lies behind %s, which holds read_committed consumers back. %s", s.Blocker, s.groupsVerdict())
		line.Tone = evidence.Warning
	default:
		line.Text += " " + s.groupsVerdict()
	}
	return line
}

// unreadCause leaves out the offsets, which the verdict has named.
func unreadCause(err error) error {
	gap, ok := errors.AsType[*kafka.ReadError](err)
	switch {
	case !ok:
		return err
	case errors.Is(gap, coverage.ErrUnreplicated):
		return fmt.Errorf("the leader has offsets %d to %d, but %w", gap.From, gap.To-1, gap.Err)
	}
	return gap.Err
}

func (s Story) whyNotCompacted() string {
	switch {
	case s.Policy == "":
		return "Compaction would explain that, but the topic's cleanup.policy could not be read."
	case s.Remote():
		return "It lies in remote storage: the topic compacted before it was tiered, or a remote segment is missing."
	case strings.Contains(s.Policy, "compact"):
		return "Compaction would explain that, but the broker did not tell whether the offset is on its own disk."
	}
	return fmt.Sprintf("The topic has cleanup.policy=%s: it compacted earlier, or the leader has lost a part of its log.", s.Policy)
}

func (s Story) whyUnreplicated() string {
	if s.UnderMinISR(s.MinISR) {
		return fmt.Sprintf("the partition is under min ISR (%d in sync, %d needed).", len(s.ISR), s.MinISR)
	}
	return "a replica in the ISR has not copied it."
}

func (s Story) subject() string {
	switch {
	case s.Record.Key == nil:
		return "The record, which has no key,"
	case s.Search == nil:
		return "The record with key " + s.key()
	case s.Search.Complete():
		return "The newest record with key " + s.key()
	case s.Search.Finished:
		return "In what could be read, the newest record with key " + s.key()
	}
	return "So far, the newest record with key " + s.key()
}

func (s Story) key() string { return evidence.Typed(s.Key, s.Record.Key) }

func (s Story) groupsVerdict() string {
	passed, unknown := 0, s.GroupsErr != nil
	for _, r := range s.Readers {
		unknown = unknown || !r.Known
		if r.Passed {
			passed++
		}
	}
	switch all := len(s.Readers); {
	case unknown && passed == 0:
		return "No group is known to have committed past it."
	case unknown:
		return fmt.Sprintf("At least %s committed past it.", human.Plural(passed, "group"))
	case all == 0 && len(s.Hiding) > 0:
		return fmt.Sprintf("No group reads this topic, unless it is one whose topics cannot be seen at the moment, such as %s.",
			s.Hiding[0])
	case all == 0:
		return "No group reads this topic."
	case all == 1 && passed == 1:
		return fmt.Sprintf("Group %s has committed past it.", s.Readers[0].Name)
	case all == 1:
		return fmt.Sprintf("Group %s has not committed past it yet.", s.Readers[0].Name)
	case passed == 0:
		return "No group has committed past it yet."
	case passed == all:
		return "Every group has committed past it."
	case passed == 1:
		return fmt.Sprintf("1 of %d groups has committed past it.", all)
	}
	return fmt.Sprintf("%d of %d groups have committed past it.", passed, len(s.Readers))
}

// Limits says what the trace cannot know.
func (s Story) Limits() []string {
	var limits []string
	if s.Search != nil {
		limits = s.Search.Limits(s.Now)
	}
	switch {
	case len(s.Readers) == 0:
	case s.HasRecord() && s.Record.Batch.Outcome == record.Aborted:
		limits = append(limits, "Kafka does not tell which groups are read_committed: the others do get it.")
	default:
		limits = append(limits, "A commit is no proof of processing: a reset or a late start passes it too.")
	}
	return append(limits, "Consumers without a group, and groups that ACLs hide, cannot be seen.")
}

// Limits says what the search cannot know.
func (s Search) Limits(now time.Time) (limits []string) {
	const noticeable = 5 * time.Second
	switch {
	case len(s.Sightings) == 0:
		limits = append(limits, "A record that retention or compaction has removed leaves no sign.")
	case len(s.Sightings) > 1:
		limits = append(limits, "Across partitions, newest goes by timestamps, which producers may set.")
	}
	if !s.Began.IsZero() && now.Sub(s.Began) > noticeable {
		limits = append(limits, "Records written after "+human.Moment(s.Began, now)+" were not searched.")
	}
	return limits
}

// NotFound is the verdict of a search without a sighting. Only a complete one says that the key is absent.
func (s Search) NotFound(topic, key string) string {
	switch {
	case !s.Finished:
		return fmt.Sprintf("Key %s is not in the %s of %s that was searched. It may be in the rest.",
			key, evidence.Percent(s.Fraction()), topic)
	case s.Err != nil:
		return fmt.Sprintf("Key %s is not in what could be read of %s. It may be in the rest.", key, topic)
	case s.Total == 0:
		return fmt.Sprintf("No record has key %s: %s is empty.", key, topic)
	}
	return fmt.Sprintf("No record in %s has key %s: the search covered all of it, %s in %s.", topic, key,
		human.Plural(s.Total, "offset"), human.Plural(s.Partitions, "partition"))
}
