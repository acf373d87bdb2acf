package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/serde"
	"kwhere/kafka/producer"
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
			return nil, usageErrorf("%s.serializer: %w", part, err)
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

// producerConfig applies the user's settings, and --partitioner over them, to the defaults.
func (e *env) producerConfig(settings map[string]string, partitionerFlag string) (producer.Config, error) {
	config := producer.DefaultConfig()
	if partitionerFlag != "" {
		if err := config.Set("partitioner", partitionerFlag); err != nil {
			return config, usageErrorf("--%w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch name {
		case "key.serializer", "value.serializer":
			continue
		case "partitioner", "partitioner.class":
			if partitionerFlag != "" {
				continue
			}
		}
		if err := config.Set(name, settings[name]); errors.Is(err, producer.ErrUnknownSetting) {
			e.notef("%v that kwhere has, and is ignored", err)
		} else if err != nil {
			return config, usageErrorf("%w", err)
		}
	}
	return config, nil
}
