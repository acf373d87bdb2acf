package kit

import (
	"cmp"

	"kwhere/internal/explain/trace"
	"kwhere/internal/serde"
	"kwhere/ui"
)

// keyFormat is how the key that was last asked for in a topic was encoded.
type keyFormat struct{ name string }

// AskKey asks for a key of a topic, and for how its producer encodes it.
func (s *Session) AskKey(topic, title, verb string, found func(trace.Key)) {
	var formats []string
	for _, t := range serde.Types() {
		formats = append(formats, string(t))
	}
	last := Keep(s, topic, func() *keyFormat { return new(keyFormat) })
	key := Hinted("key", "The newest record with this key is found, wherever it is.")
	configured, _ := serde.TypeOfSerializer(serde.KeySerializer(s.Settings.Producer)) // another class is no hint
	usual := cmp.Or(string(configured), formats[0])
	format := Prefilled("format", cmp.Or(last.name, usual), "How the producer turns the key into bytes.", formats...)
	submit := func() error {
		chosen := serde.Type(format.Value())
		encoded, err := chosen.Encode(key.Value())
		if err != nil {
			return err
		}
		decodeAs := chosen.Format()
		if format.Value() == usual { // no choice was made, so formats are detected, as by consume without --key-format
			decodeAs = serde.Format{}
		}
		decoder, err := s.RecordDecoder(topic).With(s.Ctx, decodeAs, serde.Format{}) // it reads no file for these formats
		if err != nil {
			return err
		}
		last.name = format.Value()
		found(trace.Key{Bytes: encoded, Text: key.Value(), Decoder: decoder})
		return nil
	}
	key.History = "search key"
	s.Shell.Ask(&ui.Dialog{Title: title, Fields: []*ui.Field{key, format}, Verb: verb, Submit: submit})
}
