package kit

import (
	"cmp"
	"fmt"
	"maps"

	"kwhere/internal/cluster"
	"kwhere/internal/serde"
)

// decoders are a session's decoders, which share a registry and its schemas.
type decoders struct {
	detecting *serde.Decoder
	chosen    map[string]*serde.Decoder // by topic
}

func (s *Session) decoders() *decoders {
	return Keep(s, "", func() *decoders {
		detecting := new(serde.Decoder)
		client, err := cluster.OpenRegistry(s.Settings)
		if err != nil {
			s.Shell.Fail(fmt.Errorf("the Schema Registry is not used: %w", err))
		} else if client != nil {
			s.OnClose(client.Close)
			detecting, _ = serde.NewDecoder(s.Ctx, serde.Format{}, serde.Format{}, client) // only a named format can fail
		}
		return &decoders{detecting: detecting.WithSettings(s.Settings.Producer), chosen: map[string]*serde.Decoder{}}
	})
}

// RecordDecoder reads a topic's records in the formats that the user chose last.
func (s *Session) RecordDecoder(topic string) *serde.Decoder {
	return cmp.Or(s.decoders().chosen[topic], s.decoders().detecting)
}

// TopicsDecoder reads the records of any topic, each in the formats that the user has chosen for it by now.
func (s *Session) TopicsDecoder() *serde.Decoder {
	return s.decoders().detecting.WithTopics(s.ChosenDecoders())
}

// ChosenDecoders returns, by topic, those of [Session.ChooseDecoder]. Any goroutine may read the map.
func (s *Session) ChosenDecoders() map[string]*serde.Decoder { return maps.Clone(s.decoders().chosen) }

// ChooseDecoder holds for the topic until the session ends.
func (s *Session) ChooseDecoder(topic string, decoder *serde.Decoder) {
	s.decoders().chosen[topic] = decoder
}
