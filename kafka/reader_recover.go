package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// finalError is a partition's failure that no retry mends.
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
		topology, err := l.client.Topics(ctx, topicsOf(wanted)...)
		return func(context.Context) {
			now := time.Now()
			for _, c := range cursors {
				c.busy, c.locatedAt = false, now
				if err != nil {
					l.fail(c, err)
				} else if err := l.point(c, topology); err != nil {
					l.fail(c, err)
				}
			}
		}
	})
}

func (l *readLoop) point(c *cursor, topology Topology) error {
	// A broker may not have heard of a new topic or partition yet.
	const beliefAfter = 3
	misses := c.misses
	c.misses = 0
	missing := func(err error) error {
		c.misses = misses + 1
		if misses >= beliefAfter {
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
	l.remember(topic)
	partition, found := topology.Partition(c.TopicPartition)
	switch {
	case !found:
		return missing(refusal(kerr.UnknownTopicOrPartition.Code, "Describe", "partition "+c.String(), nil))
	case partition.Offline():
		return &OfflineError{c.TopicPartition}
	}
	c.leader = partition.Leader
	return nil
}

func (l *readLoop) remember(topic Topic) {
	l.topicIDs[topic.Name] = cmp.Or(topic.ID, l.topicIDs[topic.Name])
	if !l.options.NewPartitions {
		return
	}
	for next := l.highest[topic.Name] + 1; int(next) < len(topic.Partitions); next++ {
		l.cursors = append(l.cursors, newCursor(Range{TopicPartition{topic.Name, next}, FromStart, NoEnd}))
		l.highest[topic.Name] = next
	}
}

// fail has a partition located and tried again, or gives it up.
func (l *readLoop) fail(c *cursor, err error) {
	const firstPause, longestPause = 25 * time.Millisecond, time.Second
	if c.finished() {
		return
	}
	now := time.Now()
	if c.failures == 0 {
		c.failingSince = now
	}
	var final finalError
	if errors.As(err, &final) {
		err = final.error
	} else if l.options.Follow || now.Before(l.giveUpAt(c, err)) {
		c.trouble, c.locatedAt = err, time.Time{}
		c.retryAt = now.Add(min(firstPause<<min(c.failures, 10), longestPause))
		c.failures++
		return
	}
	c.dropped = true
	l.emit(nil, &ReadError{Range{c.TopicPartition, c.next, c.to}, err})
}

func (l *readLoop) giveUpAt(c *cursor, cause error) time.Time {
	remote, isRemote := errors.AsType[*remoteError](cause)
	throttled := errors.Is(cause, errThrottled)
	if !isRemote && !throttled {
		return c.failingSince.Add(l.options.Patience)
	}
	// Partitions take turns at the remote store and share quotas, so one waits while any other advances.
	since, patience := c.failingSince, l.options.Patience
	if l.dataAt.After(since) {
		since = l.dataAt
	}
	switch {
	case throttled: // each try is followed by a pause of up to a window
		patience = max(patience, 4*quotaWindow)
	case remote.quota:
		patience = max(patience, quotaWindow)
	}
	return since.Add(patience)
}

// trouble passes over a first failure, which is all that a moved leader costs.
// Throttles are told by [Client.Delays].
func (l *readLoop) trouble() error {
	for _, c := range l.cursors {
		if c.failures > 1 && !errors.Is(c.trouble, errThrottled) {
			return c.trouble
		}
	}
	return nil
}
