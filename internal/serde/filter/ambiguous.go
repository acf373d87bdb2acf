package filter

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/serde"
	"kwhere/internal/text/lazyregexp"
)

// Bytes with a [serde.Ambiguity] cast doubt on a search only if their other meaning could match. Otherwise every search of a
// topic with large long keys would be in doubt.

// needsSchema matches the keys that only a schema can give: an object, an array, a date, a time or a decimal.
var needsSchema = lazyregexp.New(`^\s*[{[]|^"?-?\d+[-.:]\d`)

func doubtOfKey(a *serde.Ambiguity, typed []byte) error {
	if a == nil {
		return nil
	}
	if a.Framed && needsSchema.Match(typed) || slices.ContainsFunc(a.Readings(), func(d serde.Decoded) bool {
		return isShownAs(d, typed) || d.Kind == serde.Text && bytes.Equal(d.Data, bytes.Trim(typed, `"`))
	}) {
		return a.Err()
	}
	return nil
}

// doubtOf asks for a match of a whole reading: a few digits are found in many numbers by chance.
func (p *pattern) doubtOf(ctx context.Context, a *serde.Ambiguity) error {
	if a != nil && slices.ContainsFunc(a.Readings(), func(d serde.Decoded) bool {
		return p.matchBytes(ctx, d.Data) && len(p.re.Find(d.Data)) == len(d.Data)
	}) {
		return a.Err()
	}
	return nil
}

// isOpenedBy reports whether an expression looks into the key or the value, or at its decoded form.
func (s *side) isOpenedBy(expr string) bool {
	if s.selection == nil {
		return false
	}
	// The selection does not follow every construct, such as a function that the expression defines.
	return len(s.selection.Members) > 0 || slices.ContainsFunc([]string{"_decoded", ".", "[", "?.", "?["}, func(after string) bool {
		return strings.Contains(expr, "."+s.name+after)
	})
}

// doubt is for a record that did not match.
func (t trial) doubt(ctx context.Context, s *side, a *serde.Ambiguity, opened bool) error {
	if a == nil {
		return nil
	}
	if a.Framed && opened && !t.ruledOut(ctx, reads{s.name == "key", s.name == "value"}) {
		return a.Err()
	}
	matchesAs := func(d serde.Decoded) bool {
		other := trial{t.Expression, maps.Clone(t.object), t.size}
		s.set(other.object, &d)
		matched, _ := other.passes(ctx, t.code) // a failure on a mere guess means nothing
		return matched
	}
	for _, reading := range a.Readings() {
		// To jq any text is greater than any number, so a match that the empty text shares says nothing.
		if matchesAs(reading) && (reading.Kind != serde.Text || !matchesAs(serde.Decoded{Kind: serde.Text, Converted: true})) {
			return a.Err()
		}
	}
	return nil
}
