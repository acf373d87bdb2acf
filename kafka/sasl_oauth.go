package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/sasl"
)

const (
	// assumedLifetime is for a token that does not say when it expires.
	assumedLifetime = time.Minute
	// sourceRetryDelay keeps a failing or stuck source from being asked for every request.
	sourceRetryDelay = 2 * time.Second
)

// Token is a bearer token.
type Token struct {
	Value string
	// Expires is zero if it is not known.
	Expires time.Time
}

// Format leaves the value out, whatever the verb.
func (t Token) Format(f fmt.State, _ rune) {
	fmt.Fprint(f, "a token that expires ", t.Expires.Format(time.RFC3339))
}

// OAuthBearer logs in with tokens from source, which is asked by one goroutine at a time, and only
// when half of the last token's life is over. Extensions, if any, go to the broker with each token.
func OAuthBearer(source func(context.Context) (Token, error), extensions map[string]string) *SASL {
	b := &bearer{source: source, lock: make(chan struct{}, 1)}
	for _, name := range slices.Sorted(maps.Keys(extensions)) {
		b.extensions += name + "=" + extensions[name] + "\x01"
	}
	return newSASL(b)
}

type bearer struct {
	source     func(context.Context) (Token, error)
	extensions string

	lock    chan struct{} // a lock that a context can give up on
	token   Token
	failure error // the source's last
	askAt   time.Time
}

func (*bearer) Name() string { return "OAUTHBEARER" }

// Prepare gets a token ahead of the requests that may need it.
func (b *bearer) Prepare(ctx context.Context) error {
	_, err := b.current(ctx)
	return err
}

// Start returns the client's one message, as in RFC 7628.
func (b *bearer) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	token, err := b.current(ctx)
	if err != nil {
		return nil, nil, err
	}
	return b, []byte("n,,\x01auth=Bearer " + token + "\x01" + b.extensions + "\x01"), nil
}

// Next gets nothing from a broker that accepts the token, and otherwise its reason.
func (b *bearer) Next(_ context.Context, reason []byte) (bool, []byte, error) {
	if len(reason) > 0 {
		return false, nil, fmt.Errorf("the broker refuses the token: %s", reason)
	}
	return true, nil, nil
}

// current keeps to a token that is still valid while the source fails.
func (b *bearer) current(ctx context.Context) (string, error) {
	select {
	case b.lock <- struct{}{}:
		defer func() { <-b.lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if !time.Now().Before(b.askAt) {
		token, err := b.source(ctx)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		b.keep(token, err, time.Now().Round(0)) // the wall clock also runs while a laptop sleeps
	}
	if b.failure != nil && !time.Now().Before(b.token.Expires) {
		return "", b.failure
	}
	return b.token.Value, nil
}

func (b *bearer) keep(token Token, err error, now time.Time) {
	if token.Expires.IsZero() {
		token.Expires = now.Add(assumedLifetime)
	}
	switch {
	case err != nil:
	case token.Value == "":
		err = errors.New("the token is empty")
	case !token.Expires.After(now):
		err = fmt.Errorf("the new token expired at %s: check its source, and this machine's clock", token.Expires.Format(time.RFC3339))
	}
	b.failure = err
	if err != nil {
		b.askAt = now.Add(sourceRetryDelay)
		return
	}
	b.token, b.askAt = token, now.Add(token.Expires.Sub(now)/2)
}
