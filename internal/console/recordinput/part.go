package recordinput

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// An export can hold a key or a value twice: as bytes, and decoded. This file decides which of the two the user means.

// partNames are the fields of a key or of a value.
type partNames struct{ plain, b64, decoded, format, hash string }

var (
	keyNames   = partNames{"key", "key_b64", "key_decoded", "key_format", "key_decoded_hash"}
	valueNames = partNames{"value", "value_b64", "value_decoded", "value_format", "value_decoded_hash"}
)

// storedBytes reads the plain or the base64 form.
func storedBytes(f fields, names partNames) ([]byte, error) {
	plain, err := stringField(names.plain, f.get(names.plain))
	if err != nil {
		return nil, err
	}
	b64, err := stringField(names.b64, f.get(names.b64))
	switch {
	case err != nil || b64 == nil:
		return plain, err
	case plain != nil:
		return nil, fmt.Errorf("it has both %q and %q: keep one", names.plain, names.b64)
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, b64)
	if err != nil {
		return nil, fmt.Errorf("%q is not base64: %w", names.b64, err)
	}
	return data, nil
}

// inputText reads a field that is to be encoded. Given a format, it may be any JSON, and not only a string.
func inputText(name, part string, value jsontext.Value, format Format) ([]byte, error) {
	switch {
	case isNull(value) || value.Kind() == '"':
		return stringField(name, value)
	case format.IsZero():
		return nil, fmt.Errorf("%q must be a string or null: quote the JSON inside it, or give --%s-format json", name, part)
	}
	return compact(value), nil
}

// decodedText is a decoded form as an encoder takes it: a type such as uuid takes a string without its quotes.
func decodedText(name string, value jsontext.Value, takesJSON bool) ([]byte, error) {
	if !takesJSON && value.Kind() == '"' {
		return stringField(name, value)
	}
	return compact(value), nil
}

// compact undoes the indenting of the record around a value.
func compact(value jsontext.Value) []byte {
	value = value.Clone()
	_ = value.Compact() // it is valid
	return value
}

// partBytes decides which field gives the bytes of a key or a value: the plain, the base64 or the decoded one.
func (p *envelopeParser) partBytes(ctx context.Context, names partNames, format Format, r *Record) ([]byte, error) {
	plain, b64, decoded := p.fields.get(names.plain), p.fields.get(names.b64), p.fields.get(names.decoded)
	// An export has a null decoded form only with its format. Any other was made up by a tool that picks fields.
	if isNull(decoded) && isNull(p.fields.get(names.format)) && (plain != nil || b64 != nil) {
		decoded = nil
	}
	if err := p.checkNulled(names, plain, b64, decoded); err != nil {
		return nil, err
	}
	switch {
	case plain != nil && isNull(plain) && isNull(b64):
		return nil, nil
	case decoded != nil && !format.IsZero():
		return p.encodeDecoded(names, format, decoded)
	case decoded != nil:
		return p.bytesUnlessEdited(ctx, names, decoded, r)
	case !isNull(b64) && format.takesJSON:
		return nil, fmt.Errorf("--%s-format has nothing to encode, since there is %q and no %q. "+
			"Export with the --registry or the format that decodes it, or leave --%[1]s-format out to send the bytes as they are",
			names.plain, names.b64, names.decoded)
	case !isNull(b64):
		return storedBytes(p.fields, names)
	}
	text, err := inputText(names.plain, names.plain, plain, format)
	if err != nil {
		return nil, err
	}
	return format.Encode(names.plain, text)
}

// checkNulled refuses a null that may or may not be meant. jq '.value = null' leaves value_b64 behind in
// a whole export, while jq '{value, value_decoded}' makes up a null for a value that was in base64.
func (p *envelopeParser) checkNulled(names partNames, plain, b64, decoded jsontext.Value) error {
	if plain == nil || !isNull(plain) || isNull(b64) && decoded == nil {
		return nil
	}
	whole := p.fields.get("offset") != nil && p.fields.get("topic") != nil
	switch {
	case !isNull(b64) && whole:
		return fmt.Errorf("%q is null, but there is also %q: remove one, or name it in --ignore-field", names.plain, names.b64)
	case isNull(b64) && !whole:
		return fmt.Errorf("%q is null, but there is also %q: remove one, or name it in --ignore-field", names.plain, names.decoded)
	}
	return nil
}

// encodeDecoded encodes the decoded form in the format that the user gave.
func (p *envelopeParser) encodeDecoded(names partNames, format Format, decoded jsontext.Value) ([]byte, error) {
	text, err := decodedText(names.decoded, decoded, format.takesJSON)
	if err != nil {
		return nil, err
	}
	data, err := format.Encode(names.plain, text)
	if err != nil {
		return nil, err
	}
	// Exported bytes do not pass for input of a schema. If these do, the user has put them there.
	plain, _ := inputText(names.plain, names.plain, p.fields.get(names.plain), format)
	if other, err := format.Encode(names.plain, plain); err == nil && other != nil && !bytes.Equal(other, data) {
		return nil, fmt.Errorf("%q and %q differ, and either could be encoded: name the one to drop in --ignore-field", names.plain,
			names.decoded)
	}
	return data, nil
}

// bytesUnlessEdited returns the exported bytes, or, if the decoded form was edited, that form encoded as the bytes were.
func (p *envelopeParser) bytesUnlessEdited(ctx context.Context, names partNames, decoded jsontext.Value, r *Record) ([]byte, error) {
	data, err := storedBytes(p.fields, names)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, fmt.Errorf("it has only %q: give --%s-format to say how to encode that", names.decoded, names.plain)
	}
	exported, _ := stringField(names.hash, p.fields.get(names.hash)) // absent from the first release's exports
	if string(exported) == recordjson.Hash(decoded) {
		return data, nil
	}

	original, ok := p.decode(ctx, names, data, r)
	if !ok && exported == nil {
		p.counts.unchecked++
		return data, nil
	}
	if !ok {
		return nil, errEdited(names)
	}
	return p.encodeEdited(names, decoded, original, string(exported))
}

func errEdited(names partNames) error {
	return fmt.Errorf("%q was edited or does not match the bytes. --%s-format, as in subject:NAME, encodes it anew, "+
		"and --ignore-field %[1]s sends the exported bytes", names.decoded, names.plain)
}

// encodeEdited compares the decoded form with what the bytes decode to here. exportedHash is empty if the export has none.
func (p *envelopeParser) encodeEdited(
	names partNames, decoded jsontext.Value, original serde.Decoded, exportedHash string,
) ([]byte, error) {
	originalText := recordjson.AppendDecoded(nil, original)
	originalHash := recordjson.Hash(originalText)
	if originalHash == recordjson.Hash(decoded) {
		return original.Raw, nil
	}
	if was, is := roundedNumber(originalText, decoded); was != "" {
		return nil, fmt.Errorf("%q has %s where the bytes have %s, as if a tool such as jq 1.6 had rounded it. "+
			"--ignore-field %[1]s sends the exported bytes, and --%[4]s-format encodes it as it is", names.decoded, is, was, names.plain)
	}
	_, err := serde.ParseType(original.Format)
	hasSchema := err != nil
	draft := original.Draft()
	switch {
	case exportedHash != "" && exportedHash != originalHash:
		return nil, errEdited(names) // the bytes were edited too, or the id names another schema in this registry
	case draft.Warning != "" || hasSchema && draft.Text != original.String():
		return nil, errEdited(names) // it cannot be written back as it was read
	}
	text, err := decodedText(names.decoded, decoded, hasSchema)
	if err != nil {
		return nil, err
	}
	anew, err := Format{encoder: draft.Encoder}.Encode(names.decoded, text)
	switch {
	case err == nil && bytes.Equal(anew, original.Raw):
		return anew, nil // an earlier release spelt it otherwise
	case exportedHash == "" && hasSchema:
		return nil, errEdited(names) // nothing shows that this registry's schema is the export's
	case err == nil:
		p.counts.encodedAnew++
	}
	return anew, err
}

// roundedNumber finds a number of original that edited has only as the nearest float64. That is damage, not an edit.
func roundedNumber(original, edited []byte) (was, is string) {
	const exactDigits = 15 // which a float64 always holds
	exact, long := map[string]bool{}, map[float64]string{}
	for _, number := range numbersIn(original) {
		exact[number] = true
		if value, err := strconv.ParseFloat(number, 64); err == nil && len(number) > exactDigits {
			long[value] = number
		}
	}
	for _, number := range numbersIn(edited) {
		if value, err := strconv.ParseFloat(number, 64); err == nil && !exact[number] && long[value] != "" {
			return long[value], number
		}
	}
	return "", ""
}

func numbersIn(text []byte) (numbers []string) {
	decoder := newDecoder(bytes.NewBuffer(text))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return numbers
		}
		if token.Kind() == '0' {
			numbers = append(numbers, token.String())
		}
	}
}

// decode reads the bytes as the export says that they were read, and reports whether that was possible.
func (p *envelopeParser) decode(ctx context.Context, names partNames, data []byte, r *Record) (serde.Decoded, bool) {
	name, _ := stringField(names.format, p.fields.get(names.format))
	var format serde.Format // detection, which finds a registry's frame
	if typ, err := serde.ParseType(string(name)); err == nil && len(name) > 0 {
		format = typ.Format()
	}
	decoder := p.decoders[format.String()]
	if decoder == nil {
		var err error
		decoder, err = serde.NewDecoder(ctx, format, format, p.options.Registry)
		if err != nil {
			return serde.Decoded{}, false
		}
		if p.decoders == nil {
			p.decoders = map[string]*serde.Decoder{}
		}
		p.decoders[format.String()] = decoder
	}
	var decoded serde.Decoded
	if names == keyNames {
		decoded = decoder.Key(ctx, r.FromTopic, &record.Record{Key: data, Headers: r.Headers})
	} else {
		decoded = decoder.Value(ctx, r.FromTopic, &record.Record{Key: r.Key, Value: data, Headers: r.Headers})
	}
	return decoded, decoded.Converted && decoded.Err == nil && (name == nil || decoded.Format == string(name))
}
