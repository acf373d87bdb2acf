package trace

import (
	"fmt"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/human"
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
			return warn(" had this record, but the high watermark is now %d: the record was lost, or is not on all in-sync replicas yet.", s.End)
		}
		return warn(" is not written yet, or not on all in-sync replicas: the high watermark is %d.", s.End)
	case Expired:
		return warn(" was deleted by retention or a purge: the partition now starts at %d.", s.Start)
	case Compacted:
		return warn(" was compacted away: it lies within the log, but no record has it any more.")
	case Replaced:
		return warn(" was used again, for another record than the one traced. That happens after an unclean leader election, or when a topic is created again.")
	case Marker:
		ends := map[record.Outcome]string{record.Committed: "commits", record.Aborted: "aborts", record.NoTransaction: "ends"}
		return warn(" is no record, but the marker that %s a transaction of producer %d.", ends[s.Record.Batch.Outcome], s.Record.Batch.ProducerID)
	}
	return s.recordVerdict()
}

func (s Story) recordVerdict() evidence.Line {
	line := evidence.Line{Text: fmt.Sprintf("%s is in %s at offset %d.", s.subject(), s.TopicPartition, s.Offset)}
	if s.Record.Value == nil {
		line.Text += " It is a tombstone: its value is null."
	}
	switch s.Record.Batch.Outcome {
	case record.Aborted:
		line.Text, line.Tone = line.Text+" Its transaction was aborted, so read_committed consumers never get it.", evidence.Warning
	case record.StillOpen:
		line.Text, line.Tone = line.Text+" Its transaction is still open, so read_committed consumers wait for it.", evidence.Warning
	default:
		line.Text += " " + s.groupsVerdict()
	}
	return line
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
		if unknown = unknown || !r.Known; r.Passed {
			passed++
		}
	}
	switch all := len(s.Readers); {
	case unknown && passed == 0:
		return "No group is known to have committed past it."
	case unknown:
		return fmt.Sprintf("At least %s committed past it.", human.Plural(passed, "group"))
	case all == 0 && len(s.Hiding) > 0:
		return fmt.Sprintf("No group reads this topic, unless it is one whose topics cannot be seen at the moment, such as %s.", s.Hiding[0])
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
		limits = append(limits, "Records written after "+evidence.Moment(s.Began, now)+" were not searched.")
	}
	return limits
}

// NotFound is the verdict of a search without a sighting. Only a complete one says that the key is absent.
func (s Search) NotFound(topic, key string) string {
	switch {
	case !s.Finished:
		return fmt.Sprintf("Key %s is not in the %s of %s that was searched. It may be in the rest.", key, evidence.Percent(s.Fraction()), topic)
	case s.Err != nil:
		return fmt.Sprintf("Key %s is not in what could be read of %s. It may be in the rest.", key, topic)
	case s.Total == 0:
		return fmt.Sprintf("No record has key %s: %s is empty.", key, topic)
	}
	return fmt.Sprintf("No record in %s has key %s: the search covered all of it, %s in %s.", topic, key,
		human.Plural(s.Total, "offset"), human.Plural(s.Partitions, "partition"))
}
