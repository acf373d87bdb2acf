package filter

import (
	"cmp"
	"context"

	"github.com/itchyny/gojq"

	"kwhere/kafka/record"
)

// reads says whose failure to decode casts doubt on the answer: a test of
// .offset alone is sound whatever the value holds.
type reads struct{ key, value bool }

// match also returns why a part that the expression reads did not decode, and why the expression failed.
func (e *Expression) match(ctx context.Context, at Origin, r *record.Record) (matched bool, undecoded, failure error) {
	in := e.read(ctx, at.Topic, r)
	defer in.release()
	key, value := &in.key, &in.value
	undecoded = cmp.Or(value.Err, key.Err)
	if e.direct != nil && undecoded == nil && key.Ambiguity == nil && value.Ambiguity == nil {
		if o, ok := e.direct(in); ok {
			return o.isTrue(), nil, nil
		}
	}
	failure = e.withObject(ctx, at, r, in, func(object map[string]any) (err error) {
		t := trial{e, object, in.size()}
		if undecoded != nil && t.ruledOut(ctx, reads{key.Err != nil, value.Err != nil}) {
			undecoded = nil
			return nil
		}
		matched, err = t.passes(ctx, e.code)
		if !matched && undecoded == nil {
			undecoded = t.doubt(ctx, &e.needs.key, key.Ambiguity, e.opens.key)
		}
		if !matched && undecoded == nil {
			undecoded = t.doubt(ctx, &e.needs.value, value.Ambiguity, e.opens.value)
		}
		return err
	})
	return matched, undecoded, failure
}

// A trial is an expression with one record in the form that gojq takes.
type trial struct {
	*Expression
	object map[string]any
	size   int // of the record
}

func (t trial) passes(ctx context.Context, code *gojq.Code) (bool, error) {
	values, err := t.run(ctx, code, t.object, t.size, true)
	return len(values) > 0, err
}
