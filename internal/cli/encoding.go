package cli

import (
	"context"
	"fmt"

	"kwhere/internal/serde"
)

// encodeFunc makes the bytes of a key or a value from input. Nil, Kafka's null, stays nil.
type encodeFunc func(input []byte) ([]byte, error)

func verbatim(input []byte) ([]byte, error) { return input, nil }

// inputEncoding is the one place that decides how input becomes a key's or a
// value's bytes. part is "key" or "value"; the flag's format wins over the serializer's.
func (e *env) inputEncoding(ctx context.Context, part, format, serializer string) (encodeFunc, error) {
	if format == "" && serializer != "" {
		typ, err := serde.TypeOfSerializer(serializer)
		if err != nil {
			return nil, usageErrorf("%w", e.resolved.AtLineOf(part+".serializer", fmt.Errorf("%s.serializer: %w", part, err)))
		}
		format = string(typ)
	}
	if format == "" || format == string(serde.String) {
		return verbatim, nil
	}
	parsed, err := serde.ParseFormat(format)
	if err != nil {
		return nil, usageErrorf("--%s-format: %w", part, err)
	}
	client, err := e.registry(ctx)
	if err != nil {
		return nil, err
	}
	encoder, err := serde.NewEncoder(ctx, parsed, client)
	if err != nil {
		return nil, formatError("--"+part+"-format", err)
	}
	return func(input []byte) ([]byte, error) {
		data, err := encoder.Encode(input)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", part, err)
		}
		return data, nil
	}, nil
}
