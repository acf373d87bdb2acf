package main

import (
	"context"
	"slices"

	"kwhere/internal/text/human"
)

func settings(pairs ...string) (flags []string) {
	for _, pair := range pairs {
		flags = append(flags, "-X", pair)
	}
	return flags
}

// tunedKcat reads to the end. With its defaults it is up to 2.4 times slower.
func (fx *fixtures) tunedKcat(d dataset, flags ...string) command {
	tuning := settings("queued.min.messages=10000000", "queued.max.messages.kbytes=2097151",
		"fetch.wait.max.ms=10", "fetch.message.max.bytes=8388608")
	return fx.command("kcat", slices.Concat([]string{"-b", d.broker, "-C", "-t", d.topic, "-o", "beginning", "-e", "-q"}, tuning, flags)...)
}

func (fx *fixtures) consumeCommand(d dataset, flags ...string) command {
	return fx.kwhere(append([]string{"-b", d.broker, "consume", d.topic, "--raw"}, flags...)...)
}

func (fx *fixtures) consume(ctx context.Context) ([]result, error) {
	return fx.perCodec(ctx, func(_ string, d dataset) (result, error) {
		consume, kcat := fx.consumeCommand(d), fx.tunedKcat(d)
		if err := warmUp(ctx, consume.expecting(d.values, wholeLine), kcat.expecting(d.values, wholeLine)); err != nil {
			return result{}, err
		}
		ours, theirs, err := fx.alternate(ctx, consume.discarding(), kcat.discarding())
		return faster("`consume --raw`", ours, "kcat", theirs, 3).under(ours.memory, streamingMemory), err
	})
}

// The searches print little, so every run is checked. Into /dev/null, grep would stop at its first match.
func (fx *fixtures) grep(ctx context.Context) ([]result, error) {
	return fx.perCodec(ctx, func(_ string, d dataset) (result, error) {
		ours, theirs, err := fx.alternate(ctx,
			fx.consumeCommand(d, "--grep", soughtCustomer).expecting(d.ofCustomer, wholeLine),
			fx.tunedKcat(d).pipedTo(fx.command("grep", "-F", soughtCustomer)).expecting(d.ofCustomer, wholeLine))
		return faster("`consume --grep`", ours, "kcat and grep", theirs, 3), err
	})
}

func (fx *fixtures) key(ctx context.Context) ([]result, error) {
	return fx.perCodec(ctx, func(_ string, d dataset) (result, error) {
		ours, theirs, err := fx.alternate(ctx,
			fx.consumeCommand(d, "--key", soughtKey).expecting(d.ofKey, wholeLine),
			fx.tunedKcat(d, "-K", "\t").pipedTo(fx.command("grep", "^"+soughtKey+"\t")).expecting(d.ofKey, after("\t")))
		return faster("`consume --key`", ours, "kcat and grep", theirs, 3), err
	})
}

func (fx *fixtures) produce(ctx context.Context) ([]result, error) {
	const bufferMemory, allowance = 32 << 20, 64e6
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	in, err := fx.input(2_000_000 * fx.mebibytes / 1024)
	if err != nil {
		return nil, err
	}
	// These are librdkafka's defaults: with Java's batches of 16 KiB, it is slower.
	alike := settings("acks=all", "linger.ms=5", "batch.size=1000000", "enable.idempotence=false")
	ours, theirs, err := fx.alternate(ctx,
		fx.intoNewTopic(in, 6, func(topic string) command {
			return fx.kwhere(append([]string{"-b", c.address, "produce", topic, "-K", "\t", "--report", "none"}, alike...)...)
		}),
		fx.intoNewTopic(in, 6, func(topic string) command {
			return fx.command("kcat",
				append([]string{"-b", c.address, "-P", "-t", topic, "-K", "\t", "-X", "partitioner=murmur2_random"}, alike...)...)
		}))
	if err != nil {
		return nil, err
	}
	work := "`produce`, " + human.Plural(in.records, "line")
	return []result{faster(work, ours, "kcat -P", theirs, 1).under(ours.memory, bufferMemory+allowance)}, nil
}
