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

// topicsReturnWithin is how long after an outage an empty list of topics counts as "still starting". When a cluster
// with ZooKeeper comes back, its new controller sends the brokers the list of brokers first, and the topics only once
// it has loaded them. Meanwhile the brokers answer that no topic exists. A client that has seen no outage looks at the
// broker's log directories instead.
const topicsReturnWithin = 30 * time.Second

// firstTopicWait is how long we wait for a broker's metadata to show a topic that it has on disk. That also happens for
// a moment with a running cluster's very first topic, because a broker creates the log first.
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
			return // or a cluster that came back empty would count as starting for ever
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.downAt = time.Now()
}

// checkStillStarting returns an error if a reply may lack topics only because its broker has just started. That is so
// if the broker knows no topic at all, and either we saw topics before a recent outage or it has some on disk.
func (c *Client) checkStillStarting(ctx context.Context, addr string, reply *kmsg.MetadataResponse, listsAll bool) (err error) {
	c.mu.Lock()
	returning := c.hadTopics && time.Since(c.downAt) < topicsReturnWithin
	firstContact := !c.hadTopics && !c.startupChecked
	c.mu.Unlock()
	if !listsAll && !slices.ContainsFunc(reply.Topics, isUnknown) || listsAll && len(reply.Topics) > 0 {
		return nil
	}
	if !returning && (!firstContact || c.hasQuorum(ctx, addr)) {
		return nil
	}
	if !listsAll {
		denied := slices.DeleteFunc(slices.Clone(reply.Topics), func(t kmsg.MetadataResponseTopic) bool { return !isUnknown(t) })
		reply, err = wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, kmsg.NewPtrMetadataRequest())
		if err != nil {
			return err
		}
		for _, listed := range reply.Topics {
			same := func(t kmsg.MetadataResponseTopic) bool { return stringOrEmpty(t.Topic) == stringOrEmpty(listed.Topic) }
			if slices.ContainsFunc(denied, same) {
				return errOnlyOnDisk // the topics arrived between the two replies, so the first is out of date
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
	c.hadTopics, c.startupChecked = c.hadTopics || len(reply.Topics) > 0, true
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

// deniesTopicOnDisk reports whether a broker has a topic's log on disk but no metadata for it. It is false if the log
// directories cannot be read, as without Describe on the cluster.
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
	return err == nil && slices.ContainsFunc(named.Topics, func(t kmsg.MetadataResponseTopic) bool {
		return isUnknown(t) || t.ErrorCode == 0
	})
}
