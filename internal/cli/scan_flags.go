package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// failoverTimeouts is how many request timeouts a partition may take to get a new leader.
const failoverTimeouts = 3

// scanFlags are the ranges and filters of every command that reads topics as consume does.
type scanFlags struct {
	decodingFlags
	partitions          []int32
	from, to, isolation string
	assumeOrdered       bool
}

func (f *scanFlags) addTo(cmd *cobra.Command) {
	f.decodingFlags.addTo(cmd)
	addPartitionsFlag(cmd, &f.partitions)
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "start at this `position`: an offset, a date, -15m or latest")
	flags.StringVar(&f.to, "to", "", "stop before this `position`")
	flags.BoolVar(&f.assumeOrdered, "assume-ordered", false,
		"stop at each partition's first record past the time of --to; faster, but may miss late ones")
	flags.StringVar(&f.isolation, "isolation", "committed", "`level`: committed, or uncommitted to add aborted and open transactions")
}

// topicArgs requires at least one name or pattern.
func topicArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("TOPIC is missing")
	case slices.Contains(args, ""):
		return errors.New("TOPIC is empty")
	}
	return nil
}

// parse checks the flags that need no cluster.
func (f *scanFlags) parse(ctx context.Context, e *env) (records.Span, *decoding, error) {
	if f.isolation != "committed" && f.isolation != "uncommitted" {
		return records.Span{}, nil, usageErrorf("--isolation %s: use committed or uncommitted", f.isolation)
	}
	from, to, err := e.span(f.from, f.to)
	if err != nil {
		return records.Span{}, nil, err
	}
	decoding, err := f.open(ctx, e)
	return records.Span{From: from, To: to, AssumeOrdered: f.assumeOrdered}, decoding, err
}

// openScan turns the flags, and names or patterns of topics, into a scan with fixed bounds.
// Of the options, only Follow and Markers are the caller's to set.
func (f *scanFlags) openScan(ctx context.Context, e *env, words []string, options kafka.ReadOptions) (*topicScan, error) {
	span, decoding, err := f.parse(ctx, e)
	if err != nil {
		return nil, err
	}
	from := span.From
	t := &topicScan{decoding: decoding, start: from, launch: time.Now(), several: len(words) > 1 || records.IsPattern(words[0])}
	selection, c, err := f.selectTopics(ctx, e, words)
	if err != nil {
		return nil, err
	}
	options.Uncommitted = f.isolation == "uncommitted"
	if c != nil {
		options.Patience = failoverTimeouts * c.Settings.Kafka.Timeout
	}
	t.topics = selection.Topics
	t.scan = &records.Scan{Source: selection.Source, Filter: decoding.filter, Key: decoding.key, Options: options}
	whole, err := lookUpBounds(ctx, e, t.scan, span)
	if err != nil && len(t.topics) == 1 && c != nil {
		return nil, c.WithSuggestions(ctx, t.topics[0], err)
	} else if err != nil {
		return nil, err
	}
	if narrow := whole.WithoutRanges(); len(narrow) > 0 {
		e.notef("--partition leaves nothing to read of %s", firstNames(narrow))
	}
	explainBounds(e, whole, from)
	t.reportTo(e)
	return t, nil
}

// selectTopics says what patterns stand for. With log directories and no cluster it turns to the files, and returns no cluster.
func (f *scanFlags) selectTopics(ctx context.Context, e *env, words []string) (records.Selection, *cluster.Cluster, error) {
	settings, err := e.settings(ctx)
	if err != nil {
		return records.Selection{}, nil, err
	}
	if !settings.HasCluster() && len(settings.LogDirs) > 0 {
		selection, err := records.InLogDirs(settings.LogDirs, false, f.partitions...)(ctx, words)
		if err == nil {
			e.notef("reading the files of %s, which may not be all there are, of %s",
				human.Plural(len(selection.Logs), "partition"), firstNames(selection.Topics))
		}
		return selection, nil, err
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return records.Selection{}, nil, err
	}
	hasPattern := slices.ContainsFunc(words, records.IsPattern)
	if len(words) == 1 && !hasPattern { // the lookup of its offsets tells whether it exists, which saves a round trip
		return records.Selection{Source: records.Topics(c.Kafka, words, f.partitions...), Topics: words}, c, nil
	}
	selection, err := records.OnBrokers(c.Kafka, f.partitions...)(ctx, words)
	if err == nil && hasPattern {
		e.notef("reading %s: %s", human.Plural(len(selection.Topics), "topic"), firstNames(selection.Topics))
	}
	return selection, c, err
}

func firstNames(names []string) string {
	const maxShown = 8
	if len(names) <= maxShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxShown], ", "), len(names)-maxShown)
}

// lookUpBounds finds the offsets to read. It notes when it has to wait for a leader, and gives each failure its exit code.
func lookUpBounds(ctx context.Context, e *env, scan *records.Scan, span records.Span) (records.Bounds, error) {
	waiting := false
	scan.Trouble = func(cause error) {
		if cause == nil {
			e.notef("no longer waiting")
		} else if !waiting {
			e.notef("waiting: %v", cause)
		}
		waiting = cause != nil
	}
	whole, err := scan.LookUp(ctx, span)
	_, mistyped := errors.AsType[records.PositionError](err)
	failures, isPartial := errors.AsType[*kafka.PartialError](err)
	_, unreadable := errors.AsType[*kafka.ReadError](err)
	switch {
	case mistyped:
		return whole, usageErrorf("%w", err)
	case waiting && ctx.Err() != nil:
		return whole, errors.New("interrupted before any partition could be read")
	case isPartial && unreadable && !records.IsPermanent(err):
		for _, failure := range failures.Failures {
			e.notef("%v", failure)
		}
		return whole, partial(errors.New("no partition could be read"))
	}
	return whole, err
}

// explainBounds notes when an offset given with --from lies outside the log.
func explainBounds(e *env, whole records.Bounds, from when.Position) {
	if from.Kind != when.Offset {
		return
	}
	var expired []error
	for _, r := range whole.Ranges {
		if from.Offset < r.From {
			expired = append(expired, fmt.Errorf("%s starts at offset %d", r.TopicPartition, r.From))
		}
	}
	if len(expired) > 0 {
		e.notef("--from %d is no longer kept: %v", from.Offset, kafka.Partial(expired...))
	}
	if end := whole.End(); from.Offset > end {
		e.notef("--from %d lies past the end, which is offset %d", from.Offset, end)
	}
}
