package kafka

import (
	"cmp"
	"context"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// Greeting is what a listener tells a client that has not logged in.
type Greeting struct {
	// Controller marks the listener of a KRaft controller, which serves no clients.
	Controller bool
	// StrictMinISR is as in [Partition].
	StrictMinISR bool
	// Throttle is set if the client id is over its request quota.
	Throttle *Delay
	// Mechanisms are the SASL mechanisms on offer. NoSASL says that the listener
	// takes no login. Neither is set if the broker does not tell.
	Mechanisms []string
	NoSASL     bool
}

// Greet talks to whatever is on conn, which the caller has dialled and secured, and closes it.
// It fails unless that is Kafka. Of config it uses the client id and the name of the SASL
// mechanism: it sends no credential.
func Greet(ctx context.Context, conn net.Conn, config Config) (Greeting, error) {
	var greeting Greeting
	addr, clientID := conn.RemoteAddr().String(), config.wire().ClientID
	err := wire.Greet(ctx, conn, clientID, func(conn *wire.Conn) {
		produce, produces := conn.Offers(kmsg.Produce)
		_, votes := conn.Offers(kmsg.Vote)
		greeting.Controller, greeting.StrictMinISR = votes && !produces, produce < produceOfKafka37
		if pause := conn.Throttle(); pause > 0 {
			greeting.Throttle = &Delay{Broker: NoBroker, Addr: addr, ClientID: clientID, Cause: RequestQuota, Pause: pause}
		}

		// Any name gets the list, but the broker counts one that it lacks as a failed login.
		req := kmsg.NewPtrSASLHandshakeRequest()
		req.Mechanism = cmp.Or(config.SASL.Mechanism(), "PLAIN")
		if received, err := conn.Ask(req); err == nil {
			reply := received.(*kmsg.SASLHandshakeResponse)
			greeting.Mechanisms, greeting.NoSASL = reply.SupportedMechanisms, reply.ErrorCode == kerr.IllegalSaslState.Code
		}
	})
	return greeting, err
}
