// Package coverage keeps account of a read: which offsets it had to read, which it did,
// and why it did not read the rest. Every "no match", "absent" and "all of it" comes from
// [Coverage.Verdict]. What nobody has reported as read counts as unread.
package coverage

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"kwhere/kafka"
)

// ErrStopped is the cause for offsets that were wanted, and neither read nor explained.
var ErrStopped = errors.New("reading stopped before them")

// maxFailures keeps a badly damaged log from piling up errors. Offsets past it still count as unread.
const maxFailures = 10_000

// Coverage is safe for concurrent use. The zero value has nothing to read.
type Coverage struct {
	mu         sync.Mutex
	partitions map[kafka.TopicPartition]*partition
	failures   []error
	seen       map[string]bool // the failures' texts
}

type partition struct{ wanted, passed, failed spans }

func (c *Coverage) partition(which kafka.TopicPartition) *partition {
	if c.partitions == nil {
		c.partitions = map[kafka.TopicPartition]*partition{}
	}
	if c.partitions[which] == nil {
		c.partitions[which] = new(partition)
	}
	return c.partitions[which]
}

// Want adds offsets on which the answer depends.
func (c *Coverage) Want(ranges ...kafka.Range) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range ranges {
		c.partition(r.TopicPartition).wanted.add(r.From, r.To)
	}
}

// Pass adds offsets that a reader has gone past, as from [kafka.Reader.Passed].
// Those that a failure names stay unread.
func (c *Coverage) Pass(ranges ...kafka.Range) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range ranges {
		c.partition(r.TopicPartition).passed.add(r.From, r.To)
	}
}

// Fail adds a reason for which the answer is not whole: a [*kafka.ReadError], which names its offsets, or
// any other, such as a failed lookup or a record that did not decode. It takes a [*kafka.PartialError]
// apart, ignores nil, and returns the reasons that are new.
func (c *Coverage) Fail(err error) (added []error) {
	if err == nil {
		return nil
	}
	parts := []error{err}
	if partial, ok := err.(*kafka.PartialError); ok { //nolint:errorlint // a wrapper adds to the message, so it is kept whole
		parts = partial.Failures
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	for _, part := range parts {
		if unread, ok := errors.AsType[*kafka.ReadError](part); ok {
			c.partition(unread.TopicPartition).failed.add(unread.From, unread.To)
		}
		if text := part.Error(); !c.seen[text] {
			added = append(added, part)
			if len(c.failures) < maxFailures {
				c.seen[text], c.failures = true, append(c.failures, part)
			}
		}
	}
	return added
}

// Failures returns what [Coverage.Fail] was told, or nil. Unlike a verdict, it suits a read that is still under way.
func (c *Coverage) Failures() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.failures) == 0 {
		return nil
	}
	return &kafka.PartialError{Failures: slices.Clone(c.failures)}
}

// Verdict is what a read may claim.
type Verdict struct {
	// Read are the wanted offsets that were read, in order. One that yielded no record is known to hold none.
	Read []kafka.Range
	// Unread has a reason for everything else.
	Unread []error
}

// Verdict judges the read as it stands.
func (c *Coverage) Verdict() Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := Verdict{Unread: slices.Clone(c.failures)}
	for _, which := range slices.SortedFunc(maps.Keys(c.partitions), kafka.TopicPartition.Compare) {
		p := c.partitions[which]
		open := p.wanted.without(p.failed)
		unexplained := open.without(p.passed)
		for _, s := range open.without(unexplained) {
			v.Read = append(v.Read, kafka.Range{TopicPartition: which, From: s.from, To: s.to})
		}
		for _, s := range unexplained {
			v.Unread = append(v.Unread,
				&kafka.ReadError{Range: kafka.Range{TopicPartition: which, From: s.from, To: s.to}, Err: ErrStopped})
		}
	}
	return v
}

// Whole reports that everything was read. Only then is a record that was not found absent.
func (v Verdict) Whole() bool { return len(v.Unread) == 0 }

// Err is nil if the read was whole, and otherwise a [*kafka.PartialError] with the reasons.
func (v Verdict) Err() error {
	if v.Whole() {
		return nil
	}
	return &kafka.PartialError{Failures: v.Unread}
}

// Offsets counts those that were read.
func (v Verdict) Offsets() (n int64) {
	for _, r := range v.Read {
		n += r.To - r.From
	}
	return n
}

// Covers reports that an offset was read.
func (v Verdict) Covers(which kafka.TopicPartition, offset int64) bool {
	return slices.ContainsFunc(v.Read, func(r kafka.Range) bool {
		return r.TopicPartition == which && r.From <= offset && offset < r.To
	})
}
