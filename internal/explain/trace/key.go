package trace

import (
	"bytes"
	"context"
	"errors"

	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Key is the key that a search looks for.
type Key struct {
	// Bytes are the key as a producer would write it. The partitions that they hash to are searched first.
	Bytes []byte
	// Text is the key as the user typed it, if they did.
	Text string
	// Decoder, if set, also finds keys that have other bytes and decode to the same, such as those with a registry's frame.
	Decoder *serde.Decoder
}

// keyMatcher compares the keys of one search in the way of consume --key.
type keyMatcher struct {
	bytes   []byte
	decoded *filter.Filter // nil without a decoder
}

func newKeyMatcher(key Key) (keyMatcher, error) {
	if key.Decoder == nil {
		return keyMatcher{bytes: key.Bytes}, nil
	}
	query := filter.Query{Key: append([]byte{}, key.Bytes...)} // nil would match every record
	if key.Decoder.KeyForm() == serde.TypedKey {
		query.Key = []byte(key.Text)
	}
	decoded, err := filter.New(query, key.Decoder)
	return keyMatcher{key.Bytes, decoded}, err
}

func (m keyMatcher) matches(ctx context.Context, in kafka.TopicPartition, r *record.Record) bool {
	if r.Key != nil && bytes.Equal(r.Key, m.bytes) {
		return true
	}
	return m.decoded != nil && m.decoded.Match(ctx, filter.Origin{Topic: in.Topic, Partition: in.Partition}, r)
}

// doubts reports the keys that did not decode, any of which may be the one sought. It is nil if there are none.
func (m keyMatcher) doubts() (err error) {
	for _, note := range m.decoded.Doubts().Notes() {
		err = errors.Join(err, errors.New(note))
	}
	return err
}
