package kafka

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/xdg-go/scram"
)

// scramMechanism takes the password as it is, like Kafka. kafka-go's own would normalise it first
// (SASLprep), which turns some passwords into others, and quote it in its error.
type scramMechanism struct {
	name   string
	client *scram.Client
}

func newScram(name string, hash scram.HashGeneratorFcn, user, password string) *SASL {
	client, _ := hash.NewClientUnprepped(user, password, "") // never fails
	return newSASL(scramMechanism{name, client})
}

func (m scramMechanism) Name() string { return m.name }

func (m scramMechanism) Start(context.Context) (sasl.StateMachine, []byte, error) {
	conversation := scramConversation{m.client.NewConversation()}
	first, err := conversation.Step("")
	return conversation, []byte(first), err
}

type scramConversation struct{ *scram.ClientConversation }

func (c scramConversation) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	response, err := c.Step(string(challenge))
	if err != nil {
		return false, nil, fmt.Errorf("the broker's SCRAM reply is not valid: %w", err)
	}
	return c.Done(), []byte(response), nil
}
