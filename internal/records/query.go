package records

import (
	"context"
	"errors"

	"kwhere/internal/serde/filter"
)

// Query is a search as it was typed. An empty field is no condition.
type Query struct{ Grep, Key, Where string }

// Check refuses an empty query, and a regular expression or a jq expression that does not compile. It never waits.
func (q Query) Check() error {
	if q == (Query{}) {
		return errors.New("fill in at least one field; a record must meet all that are filled in")
	}
	_, err := filter.New(filter.Query{Grep: q.Grep, Where: q.Where}, nil)
	return err
}

// SearchQuery is [Browser.Search] for a query whose key is still to be encoded, which may ask a registry.
func (b Browser) SearchQuery(ctx context.Context, q Query, publish func(Hits)) {
	f, key, err := b.compile(ctx, q)
	if err != nil {
		publish(Hits{Done: true, Stopped: true, Unread: err})
		return
	}
	b.Search(ctx, f, key, publish)
}

func (b Browser) compile(ctx context.Context, q Query) (f *filter.Filter, key []byte, err error) {
	if q.Key != "" {
		key, err = b.Decoder.EncodeKey(ctx, q.Key)
		if err != nil {
			return nil, nil, err
		}
	}
	f, err = filter.New(filter.Query{Key: key, Grep: q.Grep, Where: q.Where}, b.Decoder)
	return f, key, err
}
