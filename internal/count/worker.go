package count

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"kwhere/internal/records"
	"kwhere/internal/serde/filter"
	"kwhere/internal/spill"
	"kwhere/internal/text/human"
)

const (
	// workerMemory is what each worker keeps before it hands its groups to the sorter.
	workerMemory = 2 << 20
	// maxGroupSize bounds the memory of a merge, which holds a group of each run.
	maxGroupSize = 256 << 10
)

// tally is what is known of some records.
type tally struct {
	count, bytes int64
	sum          decimal
	summed       bool // any had a number
}

func (t *tally) add(other tally) {
	t.count, t.bytes = t.count+other.count, t.bytes+other.bytes
	if other.summed {
		t.sum, t.summed = t.sum.plus(other.sum), true
	}
}

// appendTo ends an entry with the count and the bytes, and the sum's scale and digits if there is one.
func (t tally) appendTo(entry []byte) []byte {
	entry = binary.AppendVarint(binary.AppendVarint(entry, t.count), t.bytes)
	if t.summed {
		entry = binary.AppendVarint(binary.AppendVarint(entry, int64(t.sum.scale)), t.sum.small)
		if t.sum.large != nil {
			entry = t.sum.large.Append(entry, 16)
		}
	}
	return entry
}

func parseTally(fields spill.Fields) tally {
	t := tally{count: fields.Varint(), bytes: fields.Varint()}
	if len(fields) > 0 {
		t.summed, t.sum = true, decimal{scale: int(fields.Varint()), small: fields.Varint()}
	}
	if len(fields) > 0 {
		t.sum.large, _ = t.sum.digits().SetString(string(fields), 16)
	}
	return t
}

// worker counts one share of a scan.
type worker struct {
	*Counter
	ctx         context.Context
	uncommitted bool

	tallies map[string]*group // by id
	weight  int
	all     tally
	noted   [problemKinds]problem
	id      []byte
	period  period
}

type group struct {
	tally
	// last is the number of the record counted last, so that one with the same output twice counts once.
	last int64
}

func (c *Counter) newWorker(ctx context.Context, scan *records.Scan) *worker {
	return &worker{Counter: c, ctx: ctx, uncommitted: scan.Options.Uncommitted, tallies: map[string]*group{}}
}

// seed adds the groups that have a row even with no record.
func (w *worker) seed(bounds records.Bounds) error {
	for _, r := range bounds.Ranges {
		if w.query.By == ByTopic || w.query.By == ByPartition {
			w.tallies[string(w.appendPlace(nil, r.TopicPartition))] = new(group)
		}
	}
	for i := 1; i < len(w.query.Edges); i++ {
		w.tallies[string(appendPeriod(nil, period{w.query.Edges[i-1].UnixMilli(), w.query.Edges[i].UnixMilli()}))] = new(group)
	}
	if w.query.By == "" && w.query.Edges == nil {
		w.tallies[string(kindNull)] = new(group)
	}
	return w.End()
}

func (w *worker) Add(r *records.Record) error {
	if !w.uncommitted && r.Batch.Undecided() {
		w.noted[undecided].note(r, errors.New("its marker is still to come, or was lost"))
		return nil
	}
	one := tally{count: 1, bytes: int64(len(r.Key) + len(r.Value))}
	if w.sum != nil {
		if err := one.addNumbers(w.sum.Eval(w.ctx, r.Origin(), &r.Record), w.sum.DoesArithmetic()); err != nil {
			one.sum, one.summed = decimal{}, false
			w.noted[unsummed].note(r, err)
		}
	}
	w.all.add(one)
	if err := w.addToGroups(r, one); err != nil {
		return err
	}
	if err := cmp.Or(w.by.Err(), w.sum.Err()); err != nil {
		return err
	}
	if w.weight > cmp.Or(w.memory, workerMemory) {
		return w.handOn()
	}
	return nil
}

func (w *worker) addToGroups(r *records.Record, one tally) error {
	if w.by == nil {
		return w.addTo(w.appendID(w.id[:0], r), r, one)
	}
	result := w.by.Eval(w.ctx, r.Origin(), &r.Record)
	switch {
	case result.Undecoded != nil:
		w.noted[undecoded].note(r, result.Undecoded)
		return w.addTo(append(w.id[:0], kindUndecoded), r, one)
	case result.Err != nil:
		w.noted[failed].note(r, result.Err)
		return w.addTo(append(w.id[:0], kindFailed), r, one)
	case len(result.Values) == 0:
		return w.addTo(append(w.id[:0], kindNull), r, one)
	}
	for _, value := range result.Values {
		if err := w.addTo(appendValue(w.id[:0], value), r, one); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) addTo(id []byte, r *records.Record, one tally) error {
	w.id = id
	g := w.tallies[string(id)]
	if g == nil {
		if len(id) > maxGroupSize {
			return fmt.Errorf("%s: what it is counted by has %s, and the limit is %s: count by a part of it",
				r.Place(), human.Bytes(len(id)), human.Bytes(maxGroupSize))
		}
		const overhead = 128
		g = new(group)
		w.tallies[string(id)], w.weight = g, w.weight+overhead+len(id)
	}
	if g.last != w.all.count {
		w.weight -= g.sum.weight()
		g.add(one)
		g.last, w.weight = w.all.count, w.weight+g.sum.weight()
	}
	return nil
}

// addNumbers passes over null. It takes a string of digits, as which amounts often come, unless jq may have computed that.
func (t *tally) addNumbers(result filter.Result, computed bool) error {
	if err := result.Problem(); err != nil {
		return err
	}
	for _, value := range result.Values {
		if value.IsNull() {
			continue
		}
		if computed && value.Type() == "string" {
			return fmt.Errorf("%.40s is a string, and jq's + and * join and repeat those: write (FIELD | tonumber)", value.JSON())
		}
		number, ok := parseDecimal([]byte(value.Text()))
		if !ok {
			return fmt.Errorf("%.40s is not a number of up to %d digits", value.JSON(), maxDigits)
		}
		t.add(tally{sum: number, summed: true})
	}
	return nil
}

func (w *worker) Flush() error { return nil }

func (w *worker) handOn() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var entry []byte
	for id, g := range w.tallies {
		entry = g.appendTo(spill.AppendBytes(entry[:0], id))
		if err := w.parts.Add(entry); err != nil {
			return err
		}
	}
	clear(w.tallies)
	w.weight = 0
	return nil
}

func (w *worker) End() error {
	w.total.add(w.all)
	for kind, p := range w.noted {
		w.problems[kind] = problem{w.problems[kind].count + p.count, cmp.Or(w.problems[kind].first, p.first)}
	}
	return w.handOn()
}
