package replay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// editor applies a jq expression to records. It compares what the expression returns with what it was given,
// and takes the original bytes for every part that is the same.
type editor struct {
	edit, identity *filter.Expression
	decoder        *serde.Decoder
}

func newEditor(text string, decoder *serde.Decoder) (*editor, error) {
	edit, err := filter.NewExpression(text, decoder)
	if err != nil {
		return nil, err
	}
	identity, err := filter.NewExpression(".", decoder)
	return &editor{edit, identity, decoder}, err
}

type members map[string]filter.Value

func same(a, b filter.Value) bool { return a.Type() == b.Type() && a.Text() == b.Text() }

// changed returns the first of some members that has a new value, or is gone.
func changed(before, after members, names ...string) (name string, ok bool) {
	for _, name := range names {
		old, was := before[name]
		if value, is := after[name]; is && (!was || !same(old, value)) {
			return name, true
		}
	}
	// An edit such as {key, value} drops the other forms of a part, and so changes nothing.
	had := slices.ContainsFunc(names, func(name string) bool { return !before[name].IsNull() })
	has := slices.ContainsFunc(names, func(name string) bool { return !after[name].IsNull() })
	return names[0], had && !has
}

var editable = []string{"key", "key_b64", "key_decoded", "value", "value_b64", "value_decoded", "headers"}

// apply returns a record that may share memory with r.
func (e *editor) apply(ctx context.Context, r *records.Record) (edited record.Record, err error) {
	given, result := e.identity.Eval(ctx, r.Origin(), &r.Record), e.edit.Eval(ctx, r.Origin(), &r.Record)
	switch {
	case result.Err != nil && result.Undecoded != nil:
		return edited, fmt.Errorf("%w; the record did not decode: %w", result.Err, result.Undecoded)
	case result.Err != nil || given.Err != nil:
		return edited, cmp.Or(result.Err, given.Err)
	case len(result.Values) != 1 || result.Values[0].Type() != "object":
		return edited, errors.New(`it must return the one record, as .value.zip = "10115" does`)
	}
	before, after := members(maps.Collect(given.Value().Members())), members(maps.Collect(result.Value().Members()))
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if !slices.Contains(editable, name) && !same(before[name], after[name]) {
			return edited, fmt.Errorf("it sets %s, but only .key, .value and .headers can change: a field of the value is %s",
				filter.MemberPath("", name), filter.MemberPath(".value", name))
		}
	}
	edited = r.Record
	if name, ok := changed(before, after, "key", "key_decoded", "key_b64"); ok {
		edited.Key, err = encode(name, after[name], e.decoder.Key(ctx, r.Batch.Topic, &r.Record))
	}
	if name, ok := changed(before, after, "value", "value_decoded", "value_b64"); ok && err == nil {
		edited.Value, err = encode(name, after[name], e.decoder.Value(ctx, r.Batch.Topic, &r.Record))
	}
	if !same(before["headers"], after["headers"]) && err == nil {
		edited.Headers, err = editHeaders(r.Headers, before["headers"], after["headers"])
	}
	return edited, err
}

// encode writes a part's new value in the format of its old one.
func encode(name string, value filter.Value, old serde.Decoded) ([]byte, error) {
	switch {
	case value.IsNull():
		return nil, nil
	case strings.HasSuffix(name, "_b64"):
		return fromBase64(name, value)
	case old.Converted:
		return encodeAgain(name, value, old)
	case old.Kind == serde.Binary, old.SchemaID != 0:
		return nil, fmt.Errorf(".%s did not decode, so it cannot be encoded again: give its format or a registry, or set .%s_b64",
			name, strings.TrimSuffix(name, "_decoded"))
	case value.Type() == "string" && (old.Kind != serde.JSON || !bytes.HasPrefix(old.Data, []byte(`"`))):
		return append([]byte{}, value.Text()...), nil
	}
	return inOrderOf(old, value.JSON()), nil
}

func encodeAgain(name string, value filter.Value, old serde.Decoded) ([]byte, error) {
	draft := old.Draft()
	if draft.Text != old.String() { // the draft has fallen back on hex, or lacks fields
		return nil, fmt.Errorf(".%s (%s) cannot be encoded again: %s", name, old.Label(),
			cmp.Or(draft.Warning, "kwhere cannot write that form"))
	}
	input := []byte(value.Text())
	if draft.Encoder.TakesJSON() {
		input = inOrderOf(old, value.JSON())
	}
	encoded, err := draft.Encoder.Encode(input)
	if err != nil {
		return nil, fmt.Errorf("the new .%s does not fit %s: %w", name, old.Label(), err)
	}
	return encoded, nil
}

func fromBase64(name string, value filter.Value) ([]byte, error) {
	data, err := base64.StdEncoding.AppendDecode([]byte{}, []byte(value.Text()))
	if err != nil || value.Type() != "string" {
		return nil, fmt.Errorf(".%s is not base64", name)
	}
	return data, nil
}

// editHeaders gives each header that the edit left alone its original bytes.
func editHeaders(original []record.Header, before, after filter.Value) (headers []record.Header, err error) {
	const form = `.headers must be a list, as in .headers += [{"key":"retry","value":"1"}], with values that are strings or null`
	if after.Type() != "array" && !after.IsNull() {
		return nil, errors.New(form)
	}
	known, i := map[string]record.Header{}, 0
	for _, item := range before.Members() {
		known[item.Text()] = original[i]
		i++
	}
	for _, item := range after.Members() {
		h, untouched := known[item.Text()]
		fields := members(maps.Collect(item.Members()))
		switch value := fields["value"]; {
		case untouched:
		case fields["key"].Type() != "string" || value.Type() != "string" && !value.IsNull():
			return nil, errors.New(form)
		case !value.IsNull():
			h = record.Header{Key: fields["key"].Text(), Value: append([]byte{}, value.Text()...)}
		case fields["value_b64"].IsNull():
			h = record.Header{Key: fields["key"].Text()}
		default:
			h.Key = fields["key"].Text()
			h.Value, err = fromBase64("headers[].value_b64", fields["value_b64"])
			if err != nil {
				return nil, err
			}
		}
		headers = append(headers, h)
	}
	return headers, nil
}

// inOrderOf undoes what jq does in passing: members keep their old order, and unchanged strings their escapes.
// A reader may depend on the order, as one does that takes the first member for the type.
func inOrderOf(old serde.Decoded, edited []byte) []byte {
	if old.Kind != serde.JSON {
		return edited
	}
	before, errBefore := jsontext.Parse(old.Data)
	after, errAfter := jsontext.Parse(edited)
	if errBefore != nil || errAfter != nil {
		return edited
	}
	return appendInOrder(nil, before, after)
}

func appendInOrder(out []byte, before, after jsontext.Value) []byte {
	switch kind := after.Type(); {
	case len(before.Raw) == 0 || kind != before.Type():
	case kind == "string" && before.Text() == after.Text():
		return append(out, before.Raw...)
	case kind == "object":
		return appendObject(out, before, after)
	case kind == "array":
		out = append(out, '[')
		for i, item := range after.Items {
			if i > 0 {
				out = append(out, ',')
			}
			var old jsontext.Value
			if len(before.Items) > 0 {
				old = before.Items[min(i, len(before.Items)-1)]
			}
			out = appendInOrder(out, old, item)
		}
		return append(out, ']')
	}
	return append(out, after.Raw...)
}

func appendObject(out []byte, before, after jsontext.Value) []byte {
	places := make(map[string]int, len(before.Items))
	for i, item := range before.Items {
		places[item.Name] = i - len(before.Items) // below 0, which a new member gets
	}
	items := slices.SortedStableFunc(slices.Values(after.Items), func(a, b jsontext.Value) int { return places[a.Name] - places[b.Name] })
	out = append(out, '{')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		var old jsontext.Value
		if place := places[item.Name]; place < 0 {
			old = before.Items[place+len(before.Items)]
		}
		out = appendInOrder(append(jsontext.AppendString(out, item.Name), ':'), old, item)
	}
	return append(out, '}')
}
