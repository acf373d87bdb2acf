package compare

import (
	"context"
	"math"
	"slices"
)

// fate is what became of a record without a match: a [Kind], or one of these.
type fate = Kind

const (
	expired   fate = "expired"   // retention or a purge has deleted it on the other side
	compacted fate = "compacted" // compaction has removed it there
	pending   fate = "pending"   // it follows all that B has
	unjudged  fate = "unjudged"  // the other side was not read whole
	unsettled fate = "unsettled" // it cannot be judged until B has caught up
)

// judge gives each record without a match its fate, and emits the differences as runs.
func (c *comparison) judge(ctx context.Context, emit func(Run) error) error {
	j := judge{comparison: c, horizons: [2][]int64{c.horizons(sideA), c.horizons(sideB)}, overtaken: map[int32]bool{}}
	c.result.Differences = map[Kind]int64{}
	var run Run
	var last entry
	behind := c.blur.behind()
	err := c.byOffset.each(ctx, func(_ []byte, e *entry) (err error) {
		kind := j.fateOf(e)
		if behind[c.scopeOf(e.partition)] && c.blur.explains(e, kind) {
			kind = unsettled
		}
		c.translation.leftOver(e, kind)
		if !c.result.count(e, kind) {
			return nil
		}
		follows := e.side == last.side && e.partition == last.partition && e.index == last.index+1 &&
			(kind != Reordered || e.twin.partition == last.twin.partition && e.twin.index == last.twin.index+1)
		if run.Kind != kind || !follows {
			if run.Count > 0 {
				err = emit(run)
			}
			run = newRun(e, kind)
		}
		run.Count, last = run.Count+1, *e
		return err
	})
	if err != nil || run.Count == 0 {
		return err
	}
	return emit(run)
}

func newRun(e *entry, kind Kind) Run {
	own, twin := &Position{e.partition, e.offset}, &Position{e.twin.partition, e.twin.offset}
	switch kind {
	case Missing:
		return Run{Kind: kind, A: own}
	case Extra:
		return Run{Kind: kind, B: own}
	case Doubled:
		return Run{Kind: kind, A: twin, B: own}
	}
	return Run{Kind: kind, A: own, B: twin}
}

type judge struct {
	*comparison
	horizons [2][]int64
	// overtaken has the scopes in which B goes on with other records, so that it is not merely behind.
	overtaken map[int32]bool
}

// fateOf excuses no more records than the other side has lost offsets.
func (j *judge) fateOf(e *entry) fate {
	other, atEnd := j.across(e), e.offset > j.lasts[e.side][e.partition]
	switch {
	case other.unread, e.is(moved) && j.scopes[e.side][j.scopeOf(e.partition)].unread:
		return unjudged
	case e.is(moved):
		return Reordered
	case e.is(old) && e.offset < j.horizons[e.side][e.partition] && other.deleted > 0:
		other.deleted--
		return expired
	case e.is(replaced) && other.compacted > 0:
		other.compacted--
		return compacted
	case atEnd && other.held:
		return unjudged
	case e.side == sideB && e.is(alike):
		return Doubled
	case e.side == sideB:
		j.overtaken[j.scopeOf(e.partition)] = j.overtaken[j.scopeOf(e.partition)] || atEnd
		return Extra
	case atEnd && !j.Complete && !j.overtaken[j.scopeOf(e.partition)]:
		return pending
	}
	return Missing
}

// horizons returns for each partition of a side the offset below which the other side may have deleted its records:
// that of the first match with a partition that has lost its start.
func (c *comparison) horizons(s side) []int64 {
	others := c.topics[s.other()].partitions
	horizons := make([]int64, len(c.topics[s].partitions))
	earliest := slices.Repeat([]int64{math.MaxInt64}, len(horizons))
	for pair, first := range c.firsts {
		own := pair[s]
		earliest[own] = min(earliest[own], first[s])
		if others[pair[s.other()]].start > 0 {
			horizons[own] = max(horizons[own], first[s])
		}
	}
	emptied := func(p partition) bool { return p.start > 0 && p.records == 0 }
	anyEmptied := c.AnyPartition && slices.ContainsFunc(others, emptied)
	for i := range horizons {
		switch {
		case anyEmptied:
			horizons[i] = max(horizons[i], earliest[i])
		case c.AnyPartition || !emptied(others[i]):
		case s == sideA: // with no record to go by, only offsets can tell the deleted from those never copied
			horizons[i] = others[i].start
		default:
			horizons[i] = math.MaxInt64
		}
	}
	return horizons
}
