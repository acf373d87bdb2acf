package records

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kwhere/internal/serde"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *screen) askFormats() {
	askFormats(v.host(), v.topic, func() {
		v.browser.Decoder = v.RecordDecoder(v.topic)
		v.reload()
	})
}

// askFormats calls chosen once the session has the topic's new decoder.
func askFormats(h host, topic string, chosen func()) {
	present := h.RecordDecoder(topic)
	keyFormat, valueFormat := present.Formats()
	field := func(label string, format serde.Format) *ui.Field {
		f := ui.NewField(label, strings.TrimPrefix(format.String(), "auto"))
		f.Placeholder = "auto"
		return f
	}
	key, value := field("key", keyFormat), field("value", valueFormat)
	submit := func() error {
		keyFormat, keyErr := serde.ParseFormat(cmp.Or(kit.Typed(key), "auto"))
		valueFormat, valueErr := serde.ParseFormat(cmp.Or(kit.Typed(value), "auto"))
		if err := errors.Join(valueErr, keyErr); err != nil {
			return err
		}
		ui.Await(h.ctx, h.Shell, func(ctx context.Context) (*serde.Decoder, error) {
			return present.With(ctx, keyFormat, valueFormat)
		}, func(decoder *serde.Decoder, err error) {
			if err != nil {
				h.Shell.Fail(err)
				return
			}
			h.ChooseDecoder(topic, decoder)
			chosen()
		})
		return nil
	}
	help := []ui.Text{ui.Dim(serde.FormatHelp)}
	h.Shell.Ask(&ui.Dialog{Title: "Decode as", Body: help, Fields: []*ui.Field{value, key}, Verb: "apply", Submit: submit})
}
