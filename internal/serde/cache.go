package serde

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/serde/registry"
)

const (
	// retryAfter is how long a failure is given again without asking.
	retryAfter = 15 * time.Second
	// maxFailures bounds the failed ids in that time: binary data that merely
	// starts with a zero byte can name a new one in every record. Keys and
	// values count apart, so that such keys do not cost the values their schemas.
	maxFailures = 100
)

var errTooManyIDs = errors.New("the schema was not looked up, as many ids have just failed: this is probably not Schema Registry data")

// A schemaCache holds compiled schemas by id, for ever, as ids never change their meaning.
type schemaCache struct {
	client  *registry.Client
	schemas sync.Map      // id to *schema
	turn    chan struct{} // held to fetch; a channel, so that waiting can be cancelled

	// Guarded by turn.
	failures map[int]error
	count    map[role]int
	outage   error // what every id fails with
	expiry   time.Time
}

func newSchemaCache(client *registry.Client) *schemaCache {
	return &schemaCache{client: client, turn: make(chan struct{}, 1), failures: map[int]error{}, count: map[role]int{}}
}

func (c *schemaCache) get(ctx context.Context, id int, of role) (*schema, error) {
	if s, ok := c.schemas.Load(id); ok {
		return s.(*schema), nil
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s, ok := c.schemas.Load(id); ok {
		return s.(*schema), nil
	}
	if err := c.recentFailure(id, of); err != nil {
		return nil, err
	}
	s, err := c.fetch(ctx, id)
	switch {
	case err == nil:
		c.schemas.Store(id, s)
	case ctx.Err() != nil: // one caller's impatience says nothing of the registry
		err = ctx.Err()
	default:
		c.remember(id, of, err)
	}
	return s, err
}

func (c *schemaCache) fetch(ctx context.Context, id int) (*schema, error) {
	found, err := c.client.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	return compileRegistered(ctx, found)
}

func (c *schemaCache) recentFailure(id int, of role) error {
	if time.Now().After(c.expiry) {
		clear(c.failures)
		clear(c.count)
		c.outage = nil
	}
	if err := c.failures[id]; err != nil {
		return err
	}
	if c.count[of] >= maxFailures {
		return errTooManyIDs
	}
	return c.outage
}

func (c *schemaCache) remember(id int, of role, err error) {
	c.failures[id], c.expiry = err, time.Now().Add(retryAfter)
	c.count[of]++
	if errors.Is(err, registry.ErrUnavailable) {
		c.outage = err
	}
}
