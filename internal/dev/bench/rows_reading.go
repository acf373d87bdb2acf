package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"kwhere/internal/dev/slowlink"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

const (
	streamingMemory = 150e6
	// defaultBatch is Java's batch.size.
	defaultBatch = 16 << 10
)

// scaled is a count of records in proportion to -size.
func (fx *fixtures) scaled(records int) int { return records * fx.mebibytes / 1024 }

// printing runs the command, and fails unless it prints so many lines.
func (c command) printing(lines int) trial {
	return func(ctx context.Context) (usage, error) {
		got := digester{pick: wholeLine}
		used, err := c.run(ctx, &got)
		if err == nil && got.lines != lines {
			err = fmt.Errorf("%q printed %d lines, not %d", c.args, got.lines, lines)
		}
		return used, err
	}
}

func (fx *fixtures) consumeAcross(
	ctx context.Context, delay time.Duration, lines int, topic string, args ...string,
) (usage, slowlink.Counts, error) {
	return fx.across(ctx, delay, func(flags ...string) trial {
		return fx.kwhere(slices.Concat(flags, []string{"consume", topic, "--raw"}, args)...).printing(lines)
	})
}

// far reads one partition from a distance.
func (fx *fixtures) far(ctx context.Context) ([]result, error) {
	d, err := fx.dataset(ctx, "none", fx.records())
	if err != nil {
		return nil, err
	}
	some, last := min(150e6*recordsPerMiB>>20, d.records), min(50_000, d.records/2)
	used, counts, err := fx.consumeAcross(ctx, farAway, some, d.topic, "--to", fmt.Sprint(some))
	if err != nil {
		return nil, err
	}
	work := "`consume` of " + megabytes(storedSize(some))
	results := []result{inRoundTrips(work, used, counts, 16).under(used.memory, streamingMemory)}
	used, counts, err = fx.consumeAcross(ctx, farAway, last, d.topic, "--last", fmt.Sprint(last))
	return append(results, inRoundTrips(fmt.Sprintf("`--last %d`", last), used, counts, 12).under(used.memory, streamingMemory)), err
}

// wideTopic spreads the records over partitions by their keys, in batches of Java's size.
func (fx *fixtures) wideTopic(ctx context.Context, partitions int32) (dataset, error) {
	c, err := fx.realCluster(ctx)
	if err != nil {
		return dataset{}, err
	}
	d := dataset{topic: fmt.Sprint("wide-", partitions), broker: c.address}
	d.input, err = fx.input(fx.scaled(1_000_000))
	if err != nil || c.filled[d.topic] {
		return d, err
	}
	log.Println("filling", d.topic)
	if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: d.topic, Partitions: partitions, Replicas: 1}); err != nil {
		return d, err
	}
	fill := fx.kwhere("-b", c.address, "--timeout", "1m", "produce", d.topic, "-K", "\t", "--report", "none",
		"-X", fmt.Sprint("batch.size=", defaultBatch), "-X", "linger.ms=1000", "-X", "compression.type=none")
	_, err = fill.reading(d.file).run(ctx, nil)
	c.filled[d.topic] = err == nil
	return d, err
}

// storedSize is what so many of the records take in a log.
func storedSize(records int) int64 { return int64(records) << 20 / recordsPerMiB }

// fetching is for a target of fetching at most twice the bytes needed, and so many batches of a size on top.
func fetching(work, ours string, counts slowlink.Counts, needed int64, batches, batchSize int) result {
	r := result{
		work: work, ours: ours, target: "2× the bytes", met: counts.Fetched <= 2*needed+int64(batches*batchSize),
		outcome: fmt.Sprintf("%s fetched, %.1f× the bytes needed", megabytes(counts.Fetched), float64(counts.Fetched)/float64(needed)),
	}
	if batches > 0 {
		r.target += " and a batch a partition"
	}
	return r
}

// wide reads topics of many partitions.
func (fx *fixtures) wide(ctx context.Context) (results []result, _ error) {
	var d dataset
	for _, shape := range []struct{ partitions, spareBatches int }{{300, 0}, {1000, 1000}} {
		var err error
		d, err = fx.wideTopic(ctx, int32(shape.partitions))
		if err != nil {
			return results, err
		}
		last := fx.scaled(200_000)
		used, counts, err := fx.consumeAcross(ctx, 0, last, d.topic, "--last", fmt.Sprint(last))
		if err != nil {
			return results, err
		}
		work := fmt.Sprintf("`--last %d` of %s", last, human.Plural(shape.partitions, "partition"))
		results = append(results,
			fetching(work, used.String(), counts, storedSize(last), shape.spareBatches, defaultBatch).under(used.memory, streamingMemory))
	}
	used, err := fx.consumeCommand(d).expecting(d.values, wholeLine)(ctx)
	if err != nil {
		return results, err
	}
	results = append(results, result{
		work: "`consume --raw` of 1,000 partitions", ours: used.String(), outcome: megabytes(used.memory),
		target: "under " + megabytes(streamingMemory), met: used.memory < streamingMemory,
	})
	paged, err := pageBack(ctx, d, 1000)
	return append(results, paged), err
}

// pageBack runs the record screen's model in this process, from the newest record on.
func pageBack(ctx context.Context, d dataset, partitions int) (result, error) {
	const pages, pageRows = 40, 200
	link := slowlink.New(0)
	defer link.Close()
	client := kafka.NewClient(kafka.Config{Brokers: []string{d.broker}, Dial: link.Dial})
	defer client.Close()
	browser := records.Browser{Source: records.Brokers(client, d.topic), Decoder: new(serde.Decoder)}
	start := time.Now()
	w, _, err := browser.Seek(ctx, when.Position{Kind: when.Latest})
	for page := 1; page < pages && err == nil && w.Unread == nil; page++ {
		w, err = browser.Extend(ctx, w, true)
	}
	work := fmt.Sprintf("%d pages on screen, of %s", pages, human.Plural(partitions, "partition"))
	took := fmt.Sprintf("**%s** a page", seconds(time.Since(start)/pages))
	return fetching(work, took, link.Take(), storedSize(pages*pageRows), partitions, defaultBatch), kafka.Partial(err, w.Unread)
}

// huge asks for the last of some records of 5 MB.
func (fx *fixtures) huge(ctx context.Context) ([]result, error) {
	const topic, partitions, count, size = "huge", 3, 12, 5_000_000
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	spec := kafka.TopicSpec{Name: topic, Partitions: partitions, Replicas: 1, Configs: map[string]string{"max.message.bytes": "6000000"}}
	if err := c.client.CreateTopic(ctx, spec); err != nil {
		return nil, err
	}
	lines, err := os.CreateTemp(fx.dir, "huge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = lines.Close() }()
	for i := range count {
		if _, err := fmt.Fprintf(lines, "%d\t%s\n", i, strings.Repeat("x", size)); err != nil {
			return nil, err
		}
	}
	fill := fx.kwhere("-b", c.address, "produce", topic, "-K", "\t", "--report", "none",
		"-X", "max.request.size=6000000", "-X", "compression.type=none")
	if _, err := fill.reading(lines).run(ctx, nil); err != nil {
		return nil, err
	}
	used, counts, err := fx.consumeAcross(ctx, 0, 1, topic, "--last", "1")
	r := fetching("`--last 1` of 5 MB records in 3 partitions", used.String(), counts, size, partitions, size)
	return []result{r.under(used.memory, streamingMemory)}, err
}
