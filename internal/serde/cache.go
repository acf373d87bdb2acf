package serde

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/serde/registry"
)

const (
	// retryAfter is how long a failure is cached.
	retryAfter = 15 * time.Second
	// maxFailures limits how many ids may fail within retryAfter: binary data that merely starts with a zero byte can name a
	// new id in every record. Keys and values are counted separately, so that such keys do not block the values' schemas.
	maxFailures = 100
)

var errTooManyIDs = errors.New("the schema was not looked up, as many ids have just failed: this is probably not Schema Registry data")

// A schemaKey is an id and what decides its subject. The same id is another schema in another context of the registry.
type schemaKey struct {
	ref     registry.Ref
	topic   string
	role    role
	subject string // if the user gave one
}

func (k schemaKey) subjectName() string {
	if k.subject != "" || k.topic == "" {
		return k.subject
	}
	return k.topic + "-" + string(k.role)
}

// A schemaCache holds compiled schemas for ever, as ids never change their meaning.
type schemaCache struct {
	client    *registry.Client
	fetchLock chan struct{} // held to fetch; a channel, so that waiting can be cancelled

	mu      sync.RWMutex
	schemas map[schemaKey]*schema

	// Guarded by fetchLock.
	failures map[schemaKey]error
	count    map[role]int
	outage   error // what every id fails with
	expiry   time.Time
}

func newSchemaCache(client *registry.Client) *schemaCache {
	return &schemaCache{
		client: client, fetchLock: make(chan struct{}, 1),
		schemas: map[schemaKey]*schema{}, failures: map[schemaKey]error{}, count: map[role]int{},
	}
}

func (c *schemaCache) known(key schemaKey) *schema {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.schemas[key]
}

func (c *schemaCache) get(ctx context.Context, key schemaKey) (*schema, error) {
	if s := c.known(key); s != nil {
		return s, nil
	}
	select {
	case c.fetchLock <- struct{}{}:
		defer func() { <-c.fetchLock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s := c.known(key); s != nil {
		return s, nil
	}
	if err := c.recentFailure(key); err != nil {
		return nil, err
	}
	s, err := c.fetch(ctx, key)
	switch {
	case ctx.Err() != nil: // says nothing about the registry, and the answer may be incomplete, so it is not cached
		return nil, ctx.Err()
	case err != nil:
		c.remember(key, err)
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schemas[key] = s
	return s, nil
}

func (c *schemaCache) fetch(ctx context.Context, key schemaKey) (*schema, error) {
	found, err := c.client.ByRef(ctx, key.ref, key.subjectName())
	if err != nil {
		return nil, err
	}
	return compileRegistered(ctx, key.ref.String(), found)
}

func (c *schemaCache) recentFailure(key schemaKey) error {
	if time.Now().After(c.expiry) {
		clear(c.failures)
		clear(c.count)
		c.outage = nil
	}
	if err := c.failures[key]; err != nil {
		return err
	}
	if c.count[key.role] >= maxFailures {
		return errTooManyIDs
	}
	return c.outage
}

func (c *schemaCache) remember(key schemaKey, err error) {
	c.failures[key], c.expiry = err, time.Now().Add(retryAfter)
	c.count[key.role]++
	if errors.Is(err, registry.ErrUnavailable) {
		c.outage = err
	}
}
