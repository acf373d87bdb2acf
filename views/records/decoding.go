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
	keyFormat, valueFormat := v.browser.Decoder.Formats()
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
		present := v.browser.Decoder
		ui.Await(v.ctx, v.Shell, func(ctx context.Context) (*serde.Decoder, error) {
			return present.With(ctx, keyFormat, valueFormat)
		}, v.useDecoder)
		return nil
	}
	help := []ui.Text{ui.Dim(serde.FormatHelp)}
	v.Shell.Ask(&ui.Dialog{Title: "Decode as", Body: help, Fields: []*ui.Field{value, key}, Verb: "apply", Submit: submit})
}

func (v *screen) useDecoder(decoder *serde.Decoder, err error) {
	if err != nil {
		v.Shell.Fail(err)
		return
	}
	v.browser.Decoder = decoder
	v.ChooseDecoder(v.topic, decoder)
	v.reload()
}
