package recordinput

import (
	"errors"
	"fmt"
	"slices"
)

// An export has bytes that are not UTF-8 in value_b64 alone, so jq '{key,value}' makes up a null for them.
// Nothing tells that null from one that is meant. It is refused beside binary data, and counted anywhere else.

// Nulls in [Options.Include] lets a null key or value pass beside binary ones.
const Nulls = "nulls"

var errLostBytes = errors.New("a tool such as jq writes null for bytes that are not UTF-8")

// nullWatch is what the keys, or the values, have been in records that lack fields of an export.
type nullWatch struct{ null, binary bool }

// checkNulls marks the nulls of r that may be made up.
func (p *envelopeParser) checkNulls(r *Record) (err error) {
	f := p.fields
	whole := f.get("topic") != nil && f.get("partition") != nil && f.get("offset") != nil && f.get("timestamp") != nil &&
		f.get("headers") != nil
	if whole || slices.Contains(p.options.Include, Nulls) {
		return nil
	}
	r.doubtfulKey, err = p.keyNulls.check(f, keyNames, p.options.KeyFormat, r.Key)
	if err != nil {
		return err
	}
	r.doubtfulValue, err = p.valueNulls.check(f, valueNames, p.options.ValueFormat, r.Value)
	return err
}

func (w *nullWatch) check(f fields, names partNames, format Format, data []byte) (doubtful bool, err error) {
	if f.get(names.plain) == nil || f.get(names.b64) != nil {
		return false, nil
	}
	w.null = w.null || data == nil
	w.binary = w.binary || format.IsZero() && slices.ContainsFunc(data, func(c byte) bool { return c < '\a' })
	if w.null && w.binary {
		return false, fmt.Errorf("some %ss are binary and some are null, and %w, unless %q is picked too. "+
			"Pick it, or give --include nulls if the nulls are meant", names.plain, errLostBytes, names.b64)
	}
	return data == nil, nil
}
