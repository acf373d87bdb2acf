package filter

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"

	"kwhere/internal/serde"
)

// Bytes with a [serde.Ambiguity] cast doubt on a search only if their other meaning could match. Otherwise every search of a
// topic with large long keys would be in doubt.

// needsSchema matches the keys that only a schema can give: an object, an array, a date, a time or a decimal.
var needsSchema = regexp.MustCompile(`^\s*[{[]|^"?-?\d+[-.:]\d`)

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
func (p *pattern) doubtOf(a *serde.Ambiguity) error {
	if a != nil && slices.ContainsFunc(a.Readings(), func(d serde.Decoded) bool {
		return p.matchBytes(d.Data) && len(p.re.Find(d.Data)) == len(d.Data)
	}) {
		return a.Err()
	}
	return nil
}

// These match an expression that looks into a key or a value, or at its decoded form.
var (
	opensKey   = regexp.MustCompile(`\.key(_decoded|\??[.[])`)
	opensValue = regexp.MustCompile(`\.value(_decoded|\??[.[])`)
)

// doubtOfJQ is for an input that did not match. The name is "key" or "value".
func (f *Filter) doubtOfJQ(ctx context.Context, input map[string]any, name string, a *serde.Ambiguity, opens bool) error {
	if a == nil {
		return nil
	}
	if a.Framed && opens && !f.ruledOut(ctx, input, reads{name == "key", name == "value"}) {
		return a.Err()
	}
	other := maps.Clone(input)
	matchesAs := func(d serde.Decoded) bool {
		setDecoded(other, name, d)
		matched, _ := runJQ(ctx, f.where, other) // a failure on a mere guess means nothing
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
