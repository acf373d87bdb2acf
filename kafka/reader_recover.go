package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kerr"
)

// finalError is a partition's failure that is not worth a retry.
type finalError struct{ error }

// errThrottled is what a fetch gets in place of its data while the client's byte quota is spent.
var errThrottled = errors.New("the broker throttles every fetch: a batch is larger than the client's consumer_byte_rate allows " +
	"in ten seconds, or other clients use the quota up")

// locate looks up leaders, and checks that the topics are still the same ones.
func (l *readLoop) locate(ctx context.Context, cursors []*cursor) {
	wanted := make([]TopicPartition, len(cursors))
	for i, c := range cursors {
		c.busy, wanted[i] = true, c.TopicPartition
	}
	l.start(ctx, func() func(context.Context) {
		sent := time.Now()
		topology, err := l.client.Topics(ctx, topicsOf(wanted)...)
		took := time.Since(sent)
		return func(context.Context) {
			now := time.Now()
			l.roundTrip = took
			for _, c := range cursors {
				c.busy, c.locatedAt = false, now
				if err != nil {
					l.fail(c, err)
				} else if err := l.setLeader(c, topology); err != nil {
					l.fail(c, err)
				}
			}
		}
	})
}

// setLeader points c at its partition's leader in fresh metadata. Its error is final if the topic is denied, was
// created again, or has been missing for several lookups in a row.
func (l *readLoop) setLeader(c *cursor, topology Topology) error {
	// A broker's metadata may not have a new topic or partition yet.
	const maxMisses = 3
	misses := c.misses
	c.misses = 0
	missing := func(err error) error {
		c.misses = misses + 1
		if misses >= maxMisses {
			return finalError{err}
		}
		return err
	}
	topic, listed := topology.Topic(c.Topic)
	firstID := l.topicIDs[c.Topic]
	switch {
	case !listed || errors.Is(topic.Err, ErrNotFound):
		return missing(missingTopic(c.Topic))
	case errors.Is(topic.Err, ErrDenied), hasCode(topic.Err, kerr.InvalidTopicException):
		return finalError{topic.Err}
	case topic.Err != nil:
		return topic.Err
	case firstID != "" && topic.ID != "" && firstID != topic.ID:
		return finalError{ErrRecreated}
	}
	l.noteTopic(topic)
	partition, found := topology.Partition(c.TopicPartition)
	switch {
	case !found:
		return missing(codeError(kerr.UnknownTopicOrPartition.Code, "Describe", "partition "+c.String(), nil))
	case partition.Offline():
		return &OfflineError{c.TopicPartition}
	}
	c.leader = partition.Leader
	return nil
}

// noteTopic remembers the topic's id and, under NewPartitions, adds a cursor for each partition that it has gained.
func (l *readLoop) noteTopic(topic Topic) {
	l.topicIDs[topic.Name] = cmp.Or(topic.ID, l.topicIDs[topic.Name])
	if !l.options.NewPartitions {
		return
	}
	for next := l.highest[topic.Name] + 1; int(next) < len(topic.Partitions); next++ {
		l.cursors = append(l.cursors, newCursor(Range{TopicPartition{topic.Name, next}, FromStart, NoEnd}))
		l.highest[topic.Name] = next
	}
}

// fail schedules a partition's retry with a fresh leader lookup. If the error is final or has lasted too long, it drops
// the partition and yields a [*ReadError].
func (l *readLoop) fail(c *cursor, err error) {
	backoff := wait.Backoff{Min: 25 * time.Millisecond, Max: time.Second}
	if c.finished() {
		return
	}
	l.goAlone(c)
	now := time.Now()
	if c.failures == 0 {
		c.failingSince = now
	}
	var final finalError
	if errors.As(err, &final) {
		err = final.error
	} else if l.options.Follow || now.Before(l.giveUpAt(c, err)) {
		c.lastErr, c.locatedAt = err, time.Time{}
		c.failures++
		c.retryAt = now.Add(backoff.Delay(c.failures))
		return
	}
	c.dropped = true
	l.emit(nil, &ReadError{Range{c.TopicPartition, c.next, c.to}, err})
}

// giveUpAt returns when a failing partition's retries end. Quotas and remote storage get more time than other causes.
func (l *readLoop) giveUpAt(c *cursor, cause error) time.Time {
	remote, isRemote := errors.AsType[*remoteError](cause)
	throttled := errors.Is(cause, errThrottled)
	if !isRemote && !throttled {
		return c.failingSince.Add(l.options.Patience)
	}
	// Partitions take turns at the remote store and share quotas, so one waits while any other advances.
	since, timeout := c.failingSince, l.options.Patience
	if l.dataAt.After(since) {
		since = l.dataAt
	}
	switch {
	case throttled: // each try is followed by a pause of up to a window
		timeout = max(timeout, 4*quotaWindow)
	case remote.quota:
		timeout = max(timeout, quotaWindow)
	}
	return since.Add(timeout)
}

// retryCause returns the error of a partition that keeps failing, or nil. It ignores a single failure, which any leader
// change causes, and throttles, which [Client.Delays] reports.
func (l *readLoop) retryCause() error {
	for _, c := range l.cursors {
		if c.failures > 1 && !errors.Is(c.lastErr, errThrottled) {
			return c.lastErr
		}
	}
	return nil
}
