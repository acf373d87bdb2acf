package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	orders    = "orders"
	clicks    = "clicks"
	payments  = "payments"
	profiles  = "user.profiles"
	sensors   = "sensors"
	inventory = "inventory"
	shipments = "shipments"
	sandbox   = "sandbox"
)

type topic struct {
	name       string
	partitions int32
	configs    map[string]string
}

// twoHours is the retention that bounds a demo left running.
const twoHours = "7200000"

var topics = append([]topic{
	{orders, 6, map[string]string{"retention.ms": twoHours, "min.insync.replicas": "2"}},
	{clicks, 4, map[string]string{"retention.ms": twoHours}},
	{payments, 3, map[string]string{"retention.ms": twoHours, "min.insync.replicas": "2"}},
	{profiles, 3, map[string]string{"cleanup.policy": "compact", "segment.ms": "600000"}},
	{sensors, 2, map[string]string{"retention.ms": twoHours}},
	{inventory, 6, map[string]string{"retention.ms": twoHours}},
	{shipments, 6, map[string]string{"retention.ms": twoHours}},
	{sandbox, 6, nil},
}, append(shopTopics(), pipelineTopics()...)...)

func (w *Workload) createTopics(ctx context.Context) error { return w.create(ctx, 3, topics) }

// createEmptyTopics keeps one replica each: a real broker pays for every one in
// files and memory.
func (w *Workload) createEmptyTopics(ctx context.Context, count int, progress io.Writer) error {
	const perRequest = 100
	for done := 0; done < count; done += perRequest {
		var batch []topic
		for i := done; i < min(done+perRequest, count); i++ {
			batch = append(batch, topic{name: fmt.Sprintf("topic-%05d", i), partitions: 10})
		}
		if err := w.create(ctx, 1, batch); err != nil {
			return err
		}
		fmt.Fprintf(progress, "Created %d of %d extra topics\n", done+len(batch), count)
	}
	return nil
}

func (w *Workload) create(ctx context.Context, replicas int16, topics []topic) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.TimeoutMillis = int32(time.Minute.Milliseconds())
	for _, t := range topics {
		rt := kmsg.CreateTopicsRequestTopic{Topic: w.prefix + t.name, NumPartitions: t.partitions, ReplicationFactor: replicas}
		for name, value := range t.configs {
			rt.Configs = append(rt.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
		}
		req.Topics = append(req.Topics, rt)
	}
	resp, err := req.RequestWith(ctx, w.client)
	if err != nil {
		return fmt.Errorf("create topics: %w", err)
	}
	for _, t := range resp.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return fmt.Errorf("create topic %s: %w", t.Topic, err)
		}
	}
	return nil
}
