package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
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

// topicFormats is how the session decodes some topics.
type topicFormats struct {
	// shared reads them all, unless they differ. No one command then reads them as the screen does.
	shared *serde.Decoder
	differ bool
}

func formatsOf(s *kit.Session, topics []string) topicFormats {
	formats := topicFormats{shared: s.RecordDecoder("")}
	for i, topic := range topics {
		if decoder := s.RecordDecoder(topic); i == 0 {
			formats.shared = decoder
		} else if !slices.Equal(formatFlags(decoder), formats.flags()) {
			return topicFormats{shared: s.RecordDecoder(""), differ: true}
		}
	}
	return formats
}

func (f topicFormats) flags() []string { return formatFlags(f.shared) }

func (f topicFormats) text() ui.Text {
	if f.differ {
		return ui.Accent("each topic in its own format")
	}
	return formatsText(f.shared)
}
