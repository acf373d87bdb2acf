package filter

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"sync/atomic"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// A keyQuery matches a key by its bytes and, where one key can be written in several ways, by what it decodes to.
type keyQuery struct {
	decoder *serde.Decoder
	key     []byte
	hinted  []byte // as the serializer of the settings writes it, if there is one
	form    serde.KeyForm
	decoded atomic.Pointer[serde.Decoded] // of key, once that has worked
}

func newKeyQuery(key []byte, decoder *serde.Decoder) *keyQuery {
	return &keyQuery{decoder: decoder, key: key, hinted: decoder.HintedKey(key), form: decoder.KeyForm()}
}

// match also returns why the record's key did not decode, if that could matter.
func (q *keyQuery) match(ctx context.Context, topic string, r *record.Record) (matched bool, undecoded error) {
	if r.Key == nil {
		return false, nil
	}
	inner := q.decoder.KeyBeforeWindow(r.Key)
	if bytes.Equal(r.Key, q.key) || bytes.Equal(inner, q.key) || q.hinted != nil && bytes.Equal(r.Key, q.hinted) {
		return true, nil
	}
	if q.form == serde.TypedKey && isEscapedFormOf(r.Key, q.key) {
		return true, nil
	}
	if q.form == serde.ExactKey || !q.decoder.MayConvertKey(topic, r) {
		return false, nil
	}
	got := q.decoder.Key(ctx, topic, r).BeforeWindow()
	switch {
	case !got.Converted && q.form == serde.UUIDKey: // then it is no UUID
		return false, nil
	case !got.Converted && got.Err == nil && q.form == serde.TypedKey:
		return false, doubtOfKey(got.Ambiguity, q.key)
	case !got.Converted:
		return false, got.Err
	case q.form == serde.TypedKey:
		// A key that was typed with its window ends with the same bytes.
		typed, sameWindow := bytes.CutSuffix(q.key, r.Key[len(inner):])
		return isShownAs(got, q.key) || sameWindow && len(typed) < len(q.key) && isShownAs(got, typed), got.Err
	}
	want := q.decoded.Load()
	if want == nil {
		want = new(q.decoder.InnerKey(ctx, topic, q.key))
		if want.Converted {
			q.decoded.Store(want)
		}
	}
	return want.Converted && sameValue(got, *want), got.Err
}

// isEscapedFormOf reports that key is JSON with escapes, and that it is shown as typed.
func isEscapedFormOf(key, typed []byte) bool {
	if !jsontext.Starts(typed) || bytes.IndexByte(key, '\\') < 0 || !json.Valid(key) {
		return false
	}
	shown := jsontext.Readable(key)
	return !bytes.Equal(shown, key) && (bytes.Equal(shown, typed) || bytes.Equal(jsontext.Compact(shown), typed))
}

// isShownAs takes a key as it is shown, and a string also without its quotes.
func isShownAs(d serde.Decoded, typed []byte) bool {
	if d.Kind != serde.JSON {
		return bytes.Equal(d.Data, typed)
	}
	shown := jsontext.Readable(jsontext.Compact(d.Data))
	if bytes.Equal(shown, jsontext.AppendString(nil, typed)) {
		return true
	}
	return json.Valid(typed) && sameValue(d, serde.Decoded{Kind: serde.JSON, Data: typed})
}

// sameValue lets the order of fields differ, as it may between versions of a schema.
func sameValue(a, b serde.Decoded) bool {
	if a.Kind != serde.JSON || b.Kind != serde.JSON {
		return bytes.EqualFold(a.Data, b.Data) // a UUID
	}
	return reflect.DeepEqual(jsontext.Native(a.Data), jsontext.Native(b.Data))
}
