package recordinput

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// A key or a value may be wrapped: in gzip, or with a schema id before it or in a header. This file decides what
// becomes of that when the user names a format.

// wrappedBytes is partBytes, but keeps the wrapping of bytes that the format was used to read.
func (p *envelopeParser) wrappedBytes(ctx context.Context, names partNames, format Format, r *Record) ([]byte, error) {
	data, err := p.partBytes(ctx, names, format, r)
	decoded := p.fields.get(names.decoded)
	if err != nil || data == nil || !format.takesJSON || format.encoder.Framed() || isNull(decoded) {
		return data, err
	}
	original := p.decodeStored(ctx, names, format, r)
	originalHash := recordjson.Hash(recordjson.AppendDecoded(nil, original))
	exportedHash, _ := stringField(names.hash, p.fields.get(names.hash))
	if !original.Converted || original.Err != nil || exportedHash != nil && string(exportedHash) != originalHash {
		p.dropSchemaHeaders(names, r) // it changes its format
		if original.SchemaID != 0 {
			p.counts.unframed++
		}
		return data, nil
	}
	draft := original.Draft()
	switch {
	case originalHash == recordjson.Hash(decoded):
		return original.Raw, nil
	case draft.Text == original.String():
		return Format{encoder: draft.Encoder}.Encode(names.plain, compact(decoded))
	case original.SchemaID != 0:
		return nil, fmt.Errorf("the %s cannot be written back with its schema id %d. --%[1]s-format id:%[2]d encodes it with that id, "+
			"and --ignore-field %[1]s --ignore-field %[3]s with none", names.plain, original.SchemaID, names.b64)
	}
	return data, nil
}

// decodeStored reads the exported bytes in a format that needs no registry. The result is not Converted if there are none.
func (p *envelopeParser) decodeStored(ctx context.Context, names partNames, format Format, r *Record) serde.Decoded {
	stored, err := storedBytes(p.fields, names)
	if err != nil || stored == nil {
		return serde.Decoded{}
	}
	decoder := p.localDecoders[names.plain]
	if decoder == nil {
		decoder, err = serde.NewDecoder(ctx, format.source, format.source, nil)
		if err != nil {
			return serde.Decoded{}
		}
		if p.localDecoders == nil {
			p.localDecoders = map[string]*serde.Decoder{}
		}
		p.localDecoders[names.plain] = decoder
	}
	if names == keyNames {
		return decoder.Key(ctx, r.FromTopic, &record.Record{Key: stored, Headers: r.Headers})
	}
	return decoder.Value(ctx, r.FromTopic, &record.Record{Key: r.Key, Value: stored, Headers: r.Headers})
}

// dropReplacedHeaders removes the schema headers of a part that now has its id before it.
// Readers look at the header first, and would take that id for data.
func (p *envelopeParser) dropReplacedHeaders(r *Record) {
	if format := p.options.KeyFormat; r.Key != nil && !format.IsZero() && format.encoder.Framed() {
		p.dropSchemaHeaders(keyNames, r)
	}
	if format := p.options.ValueFormat; r.Value != nil && !format.IsZero() && format.encoder.Framed() {
		p.dropSchemaHeaders(valueNames, r)
	}
}

// dropSchemaHeaders leaves those of -H, which come last.
func (p *envelopeParser) dropSchemaHeaders(names partNames, r *Record) {
	own := r.Headers[:len(r.Headers)-len(p.options.Headers)]
	kept := slices.DeleteFunc(own, func(h record.Header) bool { return serde.IsSchemaHeader(h.Key, names.plain) })
	if len(kept) < len(own) {
		p.counts.droppedHeaders += len(own) - len(kept)
		r.Headers = append(kept, p.options.Headers...)
	}
}
