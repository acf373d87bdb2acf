package zkmeta

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/wait"
)

const (
	// minDeliveryInterval is the least time between two deliveries of a watch.
	minDeliveryInterval = 50 * time.Millisecond
	// assignmentsTimeout is how long Watch waits for assignments before it delivers without.
	assignmentsTimeout = 200 * time.Millisecond
)

// Watch calls deliver with the topology, and again whenever a broker, the
// controller, the list of topics or an assignment changes. Changes that come
// close together make one delivery, and only what changed is read again.
//
// While ZooKeeper cannot be read, deliver gets the error along with the last
// topology; Watch keeps trying. It returns when ctx ends or the client is
// closed. Deliver runs on the caller's goroutine.
func (c *Client) Watch(ctx context.Context, deliver func(Topology, error)) {
	var last Topology
	c.follow(ctx, func(t tree) error {
		outline, err := t.outline(ctx)
		if err != nil {
			return err
		}
		var topology Topology
		read := make(chan struct{})
		go func() {
			defer close(read)
			topology, err = t.withAssignments(ctx, outline)
		}()
		select {
		case <-read:
		case <-time.After(assignmentsTimeout):
			last = outline.loading(last)
			deliver(last, nil)
			<-read
		}
		if err == nil {
			last = topology
			deliver(last, nil)
		}
		return err
	}, func(err error) { deliver(last, err) })
}

// loading makes an early delivery of an outline, with what was known before.
func (t Topology) loading(previous Topology) Topology {
	t.Loading, t.Topics = true, slices.Clone(t.Topics)
	for i, topic := range t.Topics {
		known, _ := previous.Topic(topic.Name)
		t.Topics[i].ID, t.Topics[i].Partitions = known.ID, known.Partitions
	}
	return t
}

// WatchTopic is Watch for one topic, with the states of its partitions. While
// the topic does not exist, deliver gets ErrNotFound.
func (c *Client) WatchTopic(ctx context.Context, name string, deliver func(Topic, error)) {
	last := Topic{Name: name}
	c.follow(ctx, func(t tree) error {
		topic, err := t.topicWithStates(ctx, name)
		if err != nil && !isZnodeError(err) {
			return err
		}
		last = topic
		deliver(last, err)
		return nil
	}, func(err error) { deliver(last, err) })
}

func (t tree) topicWithStates(ctx context.Context, name string) (Topic, error) {
	if err := checkName(name); err != nil {
		return Topic{}, err
	}
	topic, err := t.topic(ctx, Topic{Name: name})
	if err != nil {
		return topic, err
	}
	_, err = t.get(ctx, deletionsPath+"/"+name)
	if err != nil && !isZnodeError(err) {
		return Topic{}, err
	}
	topic.Deleting = !errors.Is(err, ErrNotFound)
	topics, err := t.withStates(ctx, []Topic{topic})
	if err != nil {
		return Topic{}, err
	}
	return topics[0], nil
}

// follow runs pass whenever something that it read has changed, in one session
// after another, and reports what goes wrong.
func (c *Client) follow(ctx context.Context, pass func(tree) error, report func(error)) {
	for {
		t, err := c.tree(ctx)
		if err == nil {
			err = t.follow(ctx, pass)
		}
		if ctx.Err() != nil {
			return
		}
		link := c.connState.Load()
		report(err)
		if errors.Is(err, ErrClosed) {
			return
		}
		if errors.Is(err, ErrUnreachable) && link.err == nil {
			continue // the next session is up, or on its way
		}
		select {
		case <-link.replaced:
		case <-time.After(maxBackoff):
		case <-ctx.Done():
			return
		}
	}
}

func (t tree) follow(ctx context.Context, pass func(tree) error) error {
	t.mirror = t.session.newMirror()
	defer t.mirror.close()
	for {
		if err := pass(t); err != nil {
			return err
		}
		t.mirror.endPass()
		if !wait.Sleep(ctx, minDeliveryInterval) {
			return ctx.Err()
		}
		select {
		case <-t.mirror.stale:
		case <-t.session.ctx.Done():
			return t.session.whyEnded()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
