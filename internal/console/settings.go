package console

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/serde"
	"kwhere/kafka/producer"
)

// defaultLinger is long enough for a person to see a batch fill.
const defaultLinger = time.Second

// ProducerConfig is the configuration that a console starts with: the user's settings over the console's defaults.
func ProducerConfig(settings config.Settings) (producer.Config, error) {
	c := producer.DefaultConfig()
	c.Linger = defaultLinger
	err := cmp.Or(settings.Transactional, settings.ApplyProducer(&c))
	return c, err
}

// Encoder returns the encoder that the settings name for a part, "key" or "value". The default is text.
func Encoder(ctx context.Context, settings config.Settings, part string) (encoder *serde.Encoder, err error) {
	name := part + ".serializer"
	kind, err := serde.TypeOfSerializer(cmp.Or(settings.Producer[name], "StringSerializer"))
	if err == nil {
		encoder, err = serde.NewEncoder(ctx, kind.Format(), nil)
	}
	if err != nil {
		return nil, settings.AtLineOf(name, fmt.Errorf("%s: %w", name, err))
	}
	return encoder, nil
}
