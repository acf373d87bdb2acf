package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/brokers"
	"kwhere/kafka"
)

// hiddenTopics has no findings. It keeps a check of the whole cluster from passing on the topics that the user may describe.
func (r *run) hiddenTopics(ctx context.Context) ([]Finding, error) {
	if err := brokers.SeesAllTopics(ctx, r.cluster, r.overview.Topology, r.logDirs); err != nil {
		return nil, fmt.Errorf("%w; --topic '*' checks only the topics that you can see", err)
	}
	return nil, nil
}

// disowned returns an error if a topic that some failure takes for deleted is still there.
// A broker whose metadata is behind gives the same answer for it as for one that is gone.
func (r *run) disowned(ctx context.Context, err error) error {
	all, failed := errors.AsType[*kafka.PartialError](kafka.Partial(err))
	if !failed {
		return nil
	}
	var names []string
	for _, failure := range all.Failures {
		if refusal, is := errors.AsType[*kafka.Error](failure); is && errors.Is(refusal, kafka.ErrNotFound) {
			if topic, listed := r.overview.Topic(topicIn(refusal.Resource)); listed && topic.Err == nil {
				names = append(names, topic.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	now, err := r.cluster.Kafka.Topics(ctx, slices.Compact(slices.Sorted(slices.Values(names)))...)
	kept := slices.DeleteFunc(now.Topics, func(t kafka.Topic) bool { return errors.Is(t.Err, kafka.ErrNotFound) })
	if len(kept) > 0 {
		return fmt.Errorf("a broker does not know %s, which the cluster lists", named("topic", namesOf(kept)))
	}
	return err
}

// topicIn returns the topic of a [kafka.Error]'s resource, such as "partition orders-2", or "".
func topicIn(resource string) string {
	switch kind, name, _ := strings.Cut(resource, " "); kind {
	case "topic":
		return name
	case "partition":
		return name[:max(strings.LastIndexByte(name, '-'), 0)]
	}
	return ""
}
