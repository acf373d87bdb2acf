package main

import (
	"context"
	"errors"
	"fmt"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// intoNewTopic gives a trial that runs a producer on in, checks what has arrived, and deletes the topic again.
func (fx *fixtures) intoNewTopic(in *input, partitions int32, program func(topic string) command) trial {
	return func(ctx context.Context) (usage, error) {
		fx.producedTopics++
		c := fx.real
		d := dataset{input: in, topic: fmt.Sprint("produced-", fx.producedTopics), broker: c.address}
		if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: d.topic, Partitions: partitions, Replicas: 1}); err != nil {
			return usage{}, err
		}
		// The read waits until every partition has its leader, so that no producer is timed backing off.
		if _, err := fx.consumeCommand(d).run(ctx, nil); err != nil {
			return usage{}, err
		}
		used, err := program(d.topic).reading(in.file).run(ctx, nil)
		if err == nil {
			err = warmUp(ctx, fx.consumeCommand(d).expecting(in.values, wholeLine))
		}
		return used, errors.Join(err, c.client.DeleteTopic(ctx, d.topic))
	}
}

// produceByDefault gives neither program a setting. So only kwhere is idempotent, and prints a line for each record.
func (fx *fixtures) produceByDefault(ctx context.Context) ([]result, error) {
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	in, err := fx.input(fx.scaled(1_000_000))
	if err != nil {
		return nil, err
	}
	kwhere := func(topic string) command { return fx.kwhere("-b", c.address, "produce", topic, "-K", "\t") }
	kcat := func(topic string) command { return fx.command("kcat", "-b", c.address, "-P", "-t", topic, "-K", "\t") }
	// The first to run would otherwise pay for the broker's JIT compiler.
	if err := warmUp(ctx, fx.intoNewTopic(in, 6, kwhere), fx.intoNewTopic(in, 6, kcat)); err != nil {
		return nil, err
	}
	ours, theirs, err := fx.alternate(ctx, fx.intoNewTopic(in, 6, kwhere), fx.intoNewTopic(in, 6, kcat))
	if err != nil {
		return nil, err
	}
	return []result{faster("`produce` with its defaults, "+human.Plural(in.records, "line"), ours, "kcat -P", theirs, 1)}, nil
}

// produceWide adds to a topic that other rows read, so it comes after them. Creating one for each run would take minutes.
func (fx *fixtures) produceWide(ctx context.Context) ([]result, error) {
	d, err := fx.wideTopic(ctx, 1000)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := fx.alternate(ctx,
		fx.adding(d, fx.kwhere("-b", d.broker, "produce", d.topic, "-K", "\t")),
		fx.adding(d, fx.command("kcat", "-b", d.broker, "-P", "-t", d.topic, "-K", "\t")))
	if err != nil {
		return nil, err
	}
	work := "`produce` with its defaults, 1,000 partitions"
	return []result{faster(work, ours, "kcat -P", theirs, 1).under(ours.memory, streamingMemory)}, nil
}

// adding gives a trial that runs a producer on d's input, and checks that the topic has gained as many records.
func (fx *fixtures) adding(d dataset, producer command) trial {
	total := func(ctx context.Context) (sum int64, err error) {
		topic, err := fx.real.client.Topic(ctx, d.topic)
		if err != nil {
			return 0, err
		}
		ends, err := fx.real.client.EndOffsets(ctx, topic.Partitions)
		for _, end := range ends {
			sum += end
		}
		return sum, err
	}
	return func(ctx context.Context) (usage, error) {
		before, beforeErr := total(ctx)
		used, err := producer.reading(d.file).run(ctx, nil)
		after, afterErr := total(ctx)
		err = errors.Join(beforeErr, err, afterErr)
		if err == nil && after-before != int64(d.records) {
			err = fmt.Errorf("%s added %d records, not %d", producer.program, after-before, d.records)
		}
		return used, err
	}
}

func (fx *fixtures) produceFar(ctx context.Context) ([]result, error) {
	in, err := fx.input(15e6 * recordsPerMiB >> 20)
	if err != nil {
		return nil, err
	}
	used, counts, err := fx.across(ctx, farAway, func(flags ...string) trial {
		return fx.intoNewTopic(in, 1, func(topic string) command { return fx.kwhere(append(flags, "produce", topic, "-K", "\t")...) })
	})
	if err != nil {
		return nil, err
	}
	return []result{inRoundTrips("`produce` of 15 MB to one partition", used, counts, 16)}, nil
}
