package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/serde"
	"kwhere/ui"
)

// recordDecoders are a session's decoders, which share a registry and its schemas.
type recordDecoders struct {
	detecting *serde.Decoder
	chosen    map[string]*serde.Decoder // by topic
}

func (s *session) recordDecoders() *recordDecoders {
	if s.decoders != nil {
		return s.decoders
	}
	s.decoders = &recordDecoders{detecting: new(serde.Decoder), chosen: map[string]*serde.Decoder{}}
	client, err := cluster.OpenRegistry(s.settings)
	if err != nil {
		s.shell.Fail(fmt.Errorf("the Schema Registry is not used: %w", err))
	} else if client != nil {
		s.cleanups = append(s.cleanups, client.Close)
		s.decoders.detecting, _ = serde.NewDecoder(s.ctx, serde.Format{}, serde.Format{}, client) // only a named format can fail
	}
	s.decoders.detecting = s.decoders.detecting.WithSettings(s.settings.Producer)
	return s.decoders
}

// recordDecoder reads a topic's records in the formats that the user chose last.
func (s *session) recordDecoder(topic string) *serde.Decoder {
	decoders := s.recordDecoders()
	return cmp.Or(decoders.chosen[topic], decoders.detecting)
}

func (v *recordsScreen) askFormats() {
	keyFormat, valueFormat := v.browser.Decoder.Formats()
	field := func(label string, format serde.Format) *ui.Field {
		f := ui.NewField(label, strings.TrimPrefix(format.String(), "auto"))
		f.Placeholder = "auto"
		return f
	}
	key, value := field("key", keyFormat), field("value", valueFormat)
	v.shell.Ask(&ui.Dialog{Title: "Decode as", Body: []ui.Text{ui.Dim(serde.FormatHelp)}, Fields: []*ui.Field{value, key}, Verb: "apply", Submit: func() error {
		keyFormat, keyErr := serde.ParseFormat(cmp.Or(typed(key), "auto"))
		valueFormat, valueErr := serde.ParseFormat(cmp.Or(typed(value), "auto"))
		if err := errors.Join(valueErr, keyErr); err != nil {
			return err
		}
		present := v.browser.Decoder
		ui.Await(v.shown, v.shell, func(ctx context.Context) (*serde.Decoder, error) { return present.With(ctx, keyFormat, valueFormat) }, v.useDecoder)
		return nil
	}})
}

func (v *recordsScreen) useDecoder(decoder *serde.Decoder, err error) {
	if err != nil {
		v.shell.Fail(err)
		return
	}
	v.browser.Decoder, v.recordDecoders().chosen[v.topic] = decoder, decoder
	v.reload()
}
