package cli

import (
	"context"
	"fmt"

	"kwhere/internal/console/recordinput"
	"kwhere/internal/serde"
)

// encodeFunc makes the bytes of a key or a value from input. Nil, Kafka's null, stays nil.
type encodeFunc func(input []byte) ([]byte, error)

// inputEncoding is inputFormat for a command that needs only the bytes.
func (e *env) inputEncoding(ctx context.Context, part, format, serializer string) (encodeFunc, error) {
	f, err := e.inputFormat(ctx, part, format, serializer)
	return func(input []byte) ([]byte, error) { return f.Encode(part, input) }, err
}

// inputFormat decides how input becomes the bytes of a key or a value; part is "key" or "value". The format from a flag
// overrides the serializer from the settings.
func (e *env) inputFormat(ctx context.Context, part, format, serializer string) (none recordinput.Format, _ error) {
	if format == "" && serializer != "" {
		typ, err := serde.TypeOfSerializer(serializer)
		if err != nil {
			return none, usageErrorf("%w", e.resolved.AtLineOf(part+".serializer", fmt.Errorf("%s.serializer: %w", part, err)))
		}
		format = string(typ)
	}
	if format == "" || format == string(serde.String) {
		return none, nil
	}
	parsed, err := serde.ParseFormat(format)
	if err != nil {
		return none, usageErrorf("--%s-format: %w", part, err)
	}
	client, err := e.registry(ctx)
	if err != nil {
		return none, err
	}
	encoder, err := serde.NewEncoder(ctx, parsed, client)
	if err != nil {
		return none, formatError("--"+part+"-format", err)
	}
	return recordinput.NewFormat(parsed, encoder), nil
}
