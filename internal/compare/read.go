package compare

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

const (
	// DefaultWait is for [Options.Wait].
	DefaultWait = 3 * time.Second
	// replyMemory is for each of the two topics.
	replyMemory = 16 << 20
)

// Job is one comparison of a topic, A, with its copy, B.
type Job struct {
	topics  [2]source
	away    *cluster.Cluster // nil unless the job has opened it
	scans   [2]*records.Scan
	options Options
	started time.Time
	allRead atomic.Bool
}

// Close ends the connections to the copy's cluster.
func (j *Job) Close() {
	if j.away != nil {
		j.away.Close()
	}
}

// checkDistinct refuses one topic under two clusters' names, which would always be equal. A cluster's id alone
// does not show that, since the images of some containers all have the same.
func (j *Job) checkDistinct(ctx context.Context) error {
	a, b := j.topics[sideA], j.topics[sideB]
	if a.name != b.name {
		return nil
	}
	if id := a.identity(ctx); id == "" || id != b.identity(ctx) {
		return nil
	}
	return &SettingsError{fmt.Errorf("%s and %s are one and the same topic: name the cluster that has the copy", a.label, b.label)}
}

// lookUp takes the commits first, then B's offsets, and A's last, so that neither can be ahead of what is read of A.
func (j *Job) lookUp(ctx context.Context, group string) (err error) {
	const failoverTimeouts = 3
	if group != "" {
		j.options.commits, err = j.topics[sideA].commits(ctx, group)
		if err != nil {
			return err
		}
	}
	for s, t := range slices.Backward(j.topics[:]) {
		j.scans[s] = &records.Scan{Source: records.Brokers(t.cluster.Kafka, t.name), Serial: true,
			Options: kafka.ReadOptions{Markers: true, Memory: replyMemory, Patience: failoverTimeouts * t.cluster.Settings.Kafka.Timeout}}
		if _, err := j.scans[s].LookUp(ctx, records.Span{To: when.Position{Kind: when.Latest}}); err != nil {
			return &topicError{t, err}
		}
	}
	return nil
}

func (j *Job) progress() records.Progress {
	a, b := j.scans[sideA].Progress(j.started), j.scans[sideB].Progress(j.started)
	return records.Progress{Offsets: a.Offsets + b.Offsets, Total: a.Total + b.Total, Bytes: a.Bytes + b.Bytes, Elapsed: a.Elapsed}
}

// ProgressText says how far the job has got. Any goroutine may call it.
func (j *Job) ProgressText() string {
	if j.allRead.Load() {
		return "both are read; comparing"
	}
	return "reading " + j.progress().String()
}

// Run reads both topics, and then emits the runs by partition.
func (j *Job) Run(ctx context.Context, emit func(Run) error) (Result, error) {
	c := newComparison(j.options, j.describe(ctx, sideA), j.describe(ctx, sideB), 0)
	defer c.close()
	var mu sync.Mutex
	reads, reading := errgroup.WithContext(ctx)
	for s, scan := range j.scans {
		reads.Go(func() error {
			return scan.Run(reading, func() records.Sink { return &sink{c: c, mu: &mu, side: side(s), hash: sha256.New()} })
		})
	}
	if err := reads.Wait(); err != nil {
		return Result{}, err
	}
	j.allRead.Store(true)
	for s := range side(2) {
		j.noteCoverage(c, s)
	}
	if err := c.finish(ctx, emit); err != nil {
		return Result{}, err
	}
	j.watchTails(ctx, c)
	for s, t := range c.topics {
		if n := c.result.Compacted[side(s).other()]; t.policyUnknown && n > 0 {
			c.result.Doubts = append(c.result.Doubts, fmt.Errorf(
				"%s lacks %s that compaction would explain, but its cleanup.policy could not be read",
				j.topics[s].label, human.Plural(n, "record")))
		}
	}
	if n := c.result.Unsettled; n > 0 {
		c.result.Doubts = append(c.result.Doubts, fmt.Errorf(
			"not judged: %s that compaction and lag may explain, since keys repeat their values and %s has other timestamps. "+
				"Once it has caught up, a complete comparison tells", human.Plural(n, "record"), j.topics[sideB].label))
	}
	if n := c.result.Expired[sideA] + c.result.Expired[sideB]; n > 0 && c.result.Same == 0 && !c.result.Differ() {
		c.result.Doubts = append(c.result.Doubts, errors.New("no record is left in both, so nothing shows that one is a copy of the other"))
	}
	switch {
	case c.translation == nil:
	case len(c.result.Unread) > 0:
		c.result.Refusal = errors.New("not all of both topics could be read")
	default:
		c.result.Offsets, c.result.Refusal = c.translation.offsets()
	}
	c.result.Notes = c.result.notes(j.topics[sideA].label, j.topics[sideB].label)
	return c.result, ctx.Err()
}

func (j *Job) describe(ctx context.Context, s side) topic {
	bounds, of := j.scans[s].Bounds, j.topics[s]
	t := topic{partitions: make([]partition, bounds.Partitions)}
	for _, r := range bounds.Ranges {
		t.partitions[r.Partition] = partition{start: r.From, end: r.To}
	}
	configs, _ := of.cluster.Kafka.TopicConfigs(ctx, []string{of.name}, "cleanup.policy") // if it matters, a doubt says so
	i := slices.IndexFunc(configs[of.name], func(setting kafka.Setting) bool { return setting.Name == "cleanup.policy" })
	t.policyUnknown = i < 0
	t.compacts = i < 0 || strings.Contains(configs[of.name][i].Value, "compact")
	return t
}

func (j *Job) noteCoverage(c *comparison, s side) {
	verdict, partitions := j.scans[s].Coverage.Verdict(), c.topics[s].partitions
	c.result.Partitions[s] = len(partitions)
	for _, r := range verdict.Read { // a transaction may have ended during the read
		partitions[r.Partition].end = max(partitions[r.Partition].end, r.To)
	}
	for _, err := range verdict.Unread {
		if j.away != nil { // the topics may have one name
			err = fmt.Errorf("on %s, %w", j.topics[s].cluster.Settings.Name, err)
		}
		c.result.Unread = append(c.result.Unread, err)
		failure, ok := errors.AsType[*kafka.ReadError](err)
		switch {
		case !ok:
		case errors.Is(err, coverage.ErrOpenTransaction), errors.Is(err, coverage.ErrUnreplicated):
			partitions[failure.Partition].held = true
		default:
			partitions[failure.Partition].unread = true
		}
	}
}

// watchTails tells a copy that is catching up from one that may have stopped. Only growth shows that: what a mirror
// lacks is just as recent in the minutes after its death.
func (j *Job) watchTails(ctx context.Context, c *comparison) {
	tails := c.result.Tails
	for i := range tails {
		tails[i].Stalled = true
	}
	stalled := func(t Tail) bool { return t.Stalled }
	for slices.ContainsFunc(tails, stalled) {
		now, _ := j.scans[sideB].Source.Bounds(ctx, false) // without an answer, nothing has grown
		grown := map[int32]bool{}
		for _, r := range now.Ranges {
			if known := c.topics[sideB].partitions; int(r.Partition) < len(known) && r.To > known[r.Partition].end {
				grown[c.scopeOf(r.Partition)] = true
			}
		}
		for i, t := range tails {
			tails[i].Stalled = t.Stalled && !grown[c.scopeOf(t.Partition)]
		}
		if !slices.ContainsFunc(tails, stalled) || time.Since(j.started) >= j.options.Wait || !wait.Sleep(ctx, 200*time.Millisecond) {
			break
		}
	}
	if text := tailsText(tails, true, j.topics[sideA].label, j.topics[sideB].label); text != "" {
		c.result.Doubts = append(c.result.Doubts, fmt.Errorf(
			"%s, and has not grown there in %s: the copy is slow or has stopped, or they are lost",
			text, human.Duration(time.Since(j.started))))
	}
}

// sink turns one side's records into entries.
type sink struct {
	c    *comparison
	mu   *sync.Mutex
	side side
	hash hash.Hash
	data []byte
}

func (s *sink) Flush() error { return nil }

func (s *sink) Add(r *records.Record) error {
	if r.Batch.Control {
		s.c.topics[s.side].partitions[r.Batch.Partition].markers++
		return nil
	}
	e := entry{place: place{partition: r.Batch.Partition, offset: r.Offset}, side: s.side, timestamp: r.Timestamp}
	e.traits = keyless.when(r.Key == nil) | tombstone.when(r.Value == nil)
	key := sha256.Sum256(r.Key)
	copy(e.key[:], key[:])
	s.hash.Reset()
	s.write(r.Key)
	s.write(r.Value)
	for _, h := range r.Headers {
		if !s.c.IgnoreHeaders {
			s.write([]byte(h.Key))
			s.write(h.Value)
		}
	}
	s.data = s.hash.Sum(s.data[:0])
	copy(e.content[:], s.data)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.c.add(&e)
}

// write hashes a field after its length, which is -1 for null.
func (s *sink) write(field []byte) {
	length := int64(len(field))
	if field == nil {
		length = -1
	}
	s.data = binary.AppendVarint(s.data[:0], length)
	s.hash.Write(s.data)
	s.hash.Write(field)
}
