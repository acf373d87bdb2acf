package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// When a cluster with ZooKeeper comes back, its new controller first tells the brokers of each
// other, and of the topics only once it has loaded them. Meanwhile they deny that any topic exists.
// So for this long after an outage, a broker without a single topic is not believed. A client that
// has seen no outage goes by what the broker has on disk.
const topicsReturnWithin = 30 * time.Second

// firstTopicWait is how long a broker gets to hear of a topic that it has on disk. A running cluster's
// very first topic is in that state for a moment too, since a broker is told to make the log first.
const firstTopicWait = time.Second

// startingError is the evidence that a broker is starting.
type startingError string

func (e startingError) Error() string      { return string(e) }
func (startingError) Is(target error) bool { return target == ErrStarting }

const (
	errStillStarting startingError = "the broker is still starting and knows no cluster yet"
	errNoTopicsYet   startingError = "it has just come back and knows no topics yet"
	errOnlyOnDisk    startingError = "it has partitions on disk, and its controller has not told it of any topic yet"
)

func (c *Client) noteOutage(failures map[string]error) {
	for _, err := range failures {
		if errors.Is(err, errNoTopicsYet) {
			return // or a cluster that came back empty would be doubted for ever
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.downAt = time.Now()
}

// doubtAbsence fails if the reply may lack topics only because its broker has not heard of them yet.
func (c *Client) doubtAbsence(ctx context.Context, addr string, reply *kmsg.MetadataResponse, listsAll bool) (err error) {
	c.mu.Lock()
	returning := c.hadTopics && time.Since(c.downAt) < topicsReturnWithin
	newcomer := !c.hadTopics && !c.bootChecked
	c.mu.Unlock()
	if !listsAll && !slices.ContainsFunc(reply.Topics, isUnknown) || listsAll && len(reply.Topics) > 0 {
		return nil
	}
	if !returning && (!newcomer || c.hasQuorum(ctx, addr)) {
		return nil
	}
	if !listsAll {
		denied := slices.DeleteFunc(slices.Clone(reply.Topics), func(t kmsg.MetadataResponseTopic) bool { return !isUnknown(t) })
		reply, err = wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, kmsg.NewPtrMetadataRequest())
		if err != nil {
			return err
		}
		for _, listed := range reply.Topics {
			if slices.ContainsFunc(denied, func(t kmsg.MetadataResponseTopic) bool { return text(t.Topic) == text(listed.Topic) }) {
				return errOnlyOnDisk // it has been told between the two replies, so the first must be asked for again
			}
		}
	}
	switch {
	case len(reply.Topics) > 0:
	case returning:
		return errNoTopicsYet
	case c.deniesTopicOnDisk(ctx, addr):
		return errOnlyOnDisk
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hadTopics, c.bootChecked = c.hadTopics || len(reply.Topics) > 0, true
	return nil
}

func isUnknown(t kmsg.MetadataResponseTopic) bool {
	return t.ErrorCode == kerr.UnknownTopicOrPartition.Code
}

// hasQuorum reports a KRaft broker. It serves no client before it has caught up with the cluster's metadata.
func (c *Client) hasQuorum(ctx context.Context, addr string) bool {
	_, err := c.pool.Version(ctx, addr, kmsg.DescribeQuorum)
	return err == nil
}

// deniesTopicOnDisk reports a broker that holds a topic's log and says that there is no such topic.
// It is false if that cannot be told, as without Describe on the cluster.
func (c *Client) deniesTopicOnDisk(ctx context.Context, addr string) bool {
	dirs, err := wire.Do[*kmsg.DescribeLogDirsResponse](ctx, c.pool, addr, kmsg.NewPtrDescribeLogDirsRequest())
	if err != nil {
		return false
	}
	// A list leaves out the topics that we may not describe. Asked for by name, those are denied and not unknown.
	// Each denial is a line in the broker's log, so only a few are asked for.
	const maxAsked = 3
	req := kmsg.NewPtrMetadataRequest()
	for _, dir := range dirs.Dirs {
		for _, topic := range dir.Topics[:min(len(dir.Topics), maxAsked)] {
			wanted := kmsg.NewMetadataRequestTopic()
			wanted.Topic = &topic.Topic
			req.Topics = append(req.Topics, wanted)
		}
	}
	if len(req.Topics) == 0 {
		return false
	}
	named, err := wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, req)
	// A topic that is known by now shows just as well that the empty list came too early.
	return err == nil && slices.ContainsFunc(named.Topics, func(t kmsg.MetadataResponseTopic) bool { return isUnknown(t) || t.ErrorCode == 0 })
}
