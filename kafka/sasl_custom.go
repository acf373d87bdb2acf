package kafka

import (
	"context"

	"github.com/segmentio/kafka-go/sasl"
)

// Mechanism is a SASL mechanism that this package lacks, such as GSSAPI. Several connections may use it at once.
type Mechanism interface {
	Name() string
	// Prepare is called before each request, outside its timeout, to get credentials that may be slow to come.
	Prepare(context.Context) error
	// Start returns the first message to a broker, and a function that answers each reply until the login is done.
	Start(ctx context.Context, host string) (first []byte, next func(reply []byte) (done bool, answer []byte, err error), err error)
}

// CustomSASL logs in with a mechanism.
func CustomSASL(mechanism Mechanism) *SASL { return newSASL(custom{mechanism}) }

type custom struct{ Mechanism }

func (c custom) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	first, next, err := c.Mechanism.Start(ctx, sasl.MetadataFromContext(ctx).Host)
	return customExchange(next), first, err
}

type customExchange func(reply []byte) (done bool, answer []byte, err error)

func (next customExchange) Next(_ context.Context, reply []byte) (bool, []byte, error) {
	return next(reply)
}
