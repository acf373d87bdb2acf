package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// Greeting is what a listener tells a client that has not logged in.
type Greeting struct {
	// Controller marks the listener of a KRaft controller, which serves no clients.
	Controller bool
	// CapsMinISR says that the broker lowers a min.insync.replicas that is above
	// a partition's number of replicas, as Kafka does from 3.7. Older ones refuse the write.
	CapsMinISR bool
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
	err := wire.Greet(ctx, conn, config.wire().ClientID, func(conn *wire.Conn) {
		produce, produces := conn.Offers(kmsg.Produce)
		_, votes := conn.Offers(kmsg.Vote)
		greeting.Controller, greeting.CapsMinISR = votes && !produces, produce >= produceOfKafka37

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

var ownBrokerID = regexp.MustCompile(`^Unexpected broker id, expected (\d+)`)

// BrokerAt returns the id of the broker that answers at the address that broker id advertises.
// No reply names its sender, but a broker refuses to describe another's settings, and says
// who it is. So this needs DescribeConfigs on the cluster.
func (c *Client) BrokerAt(ctx context.Context, id int32) (int32, error) {
	_, err := c.BrokerConfig(ctx, id, "broker.id")
	if err == nil {
		return id, nil
	}
	if refused, ok := errors.AsType[*Error](err); ok {
		if match := ownBrokerID.FindStringSubmatch(refused.Message); match != nil {
			if other, err := strconv.ParseInt(match[1], 10, 32); err == nil {
				return int32(other), nil
			}
		}
	}
	return NoBroker, err
}

// TopicAccess is what the brokers allow this client on a topic that it may describe.
type TopicAccess struct {
	Read, Write bool
}

// TopicAccess asks without trying. Before Kafka 2.3 its error matches [errors.ErrUnsupported].
func (c *Client) TopicAccess(ctx context.Context, name string) (TopicAccess, error) {
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.MetadataResponse, error) {
		req := kmsg.NewPtrMetadataRequest()
		req.Topics, req.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{{Topic: &name}}, true
		return wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, req)
	})
	if err != nil {
		return TopicAccess{}, err
	}
	if len(reply.Topics) == 0 {
		return TopicAccess{}, missingTopic(name)
	}
	topic := reply.Topics[0]
	if err := refusal(topic.ErrorCode, "Describe", "topic "+name, nil); err != nil {
		return TopicAccess{}, err
	}
	allows := func(operation kmsg.ACLOperation) bool { return topic.AuthorizedOperations&(1<<operation) != 0 }
	// Describe was just allowed, so an answer that lacks it is no answer.
	if topic.AuthorizedOperations == math.MinInt32 || !allows(kmsg.ACLOperationDescribe) {
		return TopicAccess{}, fmt.Errorf("brokers tell what is allowed from Kafka 2.3 on: %w", errors.ErrUnsupported)
	}
	return TopicAccess{Read: allows(kmsg.ACLOperationRead), Write: allows(kmsg.ACLOperationWrite)}, nil
}
