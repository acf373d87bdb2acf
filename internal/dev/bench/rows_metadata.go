package main

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/kafka"
)

// matching picks the groups of a regular expression, joined by spaces.
func matching(expr string) picker {
	re := regexp.MustCompile(expr)
	return func(line []byte) []byte {
		if groups := re.FindSubmatch(line); groups != nil {
			return bytes.Join(groups[1:], []byte(" "))
		}
		return nil
	}
}

func (fx *fixtures) topics(ctx context.Context) ([]result, error) {
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	var want digest
	for i := range int32(10) {
		topic := kafka.TopicSpec{Name: fmt.Sprint("small-", i), Partitions: 1 + i, Replicas: 1}
		if err := c.client.CreateTopic(ctx, topic); err != nil {
			return nil, err
		}
		want.add(fmt.Appendf(nil, "%s %d", topic.Name, topic.Partitions))
	}
	list := fx.kwhere("-b", c.address, "topics").expecting(want, matching(`^(small-\d+) +(\d+)`))
	java := fx.javaTool(ctx, "org.apache.kafka.tools.TopicCommand", "--bootstrap-server", c.address, "--describe").
		expecting(want, matching(`^Topic: (small-\d+)\s.*PartitionCount: (\d+)`))
	ours, theirs, err := fx.alternate(ctx, list, java)
	if err != nil {
		return nil, err
	}
	results := []result{faster("`topics`", ours, "kafka-topics", theirs, 30)}
	kcat := fx.command("kcat", "-b", c.address, "-L").expecting(want, matching(`topic "(small-\d+)" with (\d+) partitions`))
	ours, theirs, err = fx.alternate(ctx, list, kcat)
	return append(results, within("`topics`", ours, "kcat -L", theirs, 1.5)), err
}

func (fx *fixtures) owners(ctx context.Context) ([]result, error) {
	const group, topic, partitions = "billing", "orders", 6
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: topic, Partitions: partitions, Replicas: 1}); err != nil {
		return nil, err
	}
	member, err := kgo.NewClient(kgo.SeedBrokers(c.address), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic),
		kgo.ClientID("reader"), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableAutoCommit())
	if err != nil {
		return nil, err
	}
	defer member.Close()
	var want digest
	var records []*kgo.Record
	for p := range int32(partitions) {
		records = append(records, &kgo.Record{Topic: topic, Partition: p})
		want.add(fmt.Appendf(nil, "%d", p))
	}
	if err := sendAndCommit(ctx, member, records); err != nil {
		return nil, err
	}
	// Each partition must show its owner, and 1 as both its committed and its end offset.
	owners := fx.kwhere("-b", c.address, "owners", group, "-o", "json").
		expecting(want, matching(`"partition":(\d+),.*"client_id":"reader".*"committed":1,"end_offset":1,`))
	java := fx.javaTool(ctx, "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
		"--bootstrap-server", c.address, "--describe", "--group", group).
		expecting(want, matching(`^billing +orders +(\d+) +1 +1 +0 +reader-`))
	ours, theirs, err := fx.alternate(ctx, owners, java)
	if err != nil {
		return nil, err
	}
	return []result{faster("`owners`", ours, "kafka-consumer-groups", theirs, 30)}, nil
}

func sendAndCommit(ctx context.Context, member *kgo.Client, records []*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := member.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	for read := 0; read < len(records) && ctx.Err() == nil; {
		read += member.PollFetches(ctx).NumRecords()
	}
	return member.CommitUncommittedOffsets(ctx)
}
