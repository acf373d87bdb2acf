package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/wait"
	"kwhere/kafka/internal/wire"
)

// ErrUncertain marks a change that was sent, but neither confirmed nor refused. It is never sent again: look at the
// cluster before repeating it.
var ErrUncertain = errors.New("the change may have happened")

// Feature is a kind of change that older brokers lack.
type Feature int

// The features that came after Kafka 2.0.
const (
	FeatureElections Feature = iota
	FeatureConfigEdits
	FeatureReassignments
	FeatureCommitDeletion
	FeatureDefaultReplication
)

var features = [...]struct {
	key            kmsg.Key
	version        int16
	doing, release string
}{
	FeatureElections:          {kmsg.ElectLeaders, 0, "electing leaders", "2.2"},
	FeatureConfigEdits:        {kmsg.IncrementalAlterConfigs, 0, "editing one config without resetting the others", "2.3"},
	FeatureReassignments:      {kmsg.AlterPartitionAssignments, 0, "reassigning through the brokers", "2.4"},
	FeatureCommitDeletion:     {kmsg.OffsetDelete, 0, "removing a commit", "2.4"},
	FeatureDefaultReplication: {kmsg.CreateTopics, 4, "leaving the number of replicas to the brokers", "2.4"},
}

// Supports returns nil if the brokers have a feature, and an error that matches
// [errors.ErrUnsupported] if they are too old. It works in read-only mode too.
func (c *Client) Supports(ctx context.Context, feature Feature) error {
	needed := features[feature]
	version, err := askAny(ctx, c, func(ctx context.Context, addr string) (int16, error) {
		version, err := c.pool.Version(ctx, addr, needed.key)
		if errors.Is(err, errors.ErrUnsupported) {
			return -1, nil
		}
		return version, err
	})
	if err == nil && version < needed.version {
		return tooOldError(fmt.Sprintf("the brokers are too old: %s needs Kafka %s or later", needed.doing, needed.release))
	}
	return err
}

type tooOldError string

func (e tooOldError) Error() string      { return string(e) }
func (tooOldError) Is(target error) bool { return target == errors.ErrUnsupported }

type sentKey struct{}

// TrackChanges returns a context for calls that change the cluster, and a function that reports whether
// any of them has come as far as sending its request. If none has, a failure has changed nothing.
func TrackChanges(ctx context.Context) (tracked context.Context, sent func() bool) {
	flag := new(atomic.Bool)
	return context.WithValue(ctx, sentKey{}, flag), flag.Load
}

// adminCall is one request that must reach a particular broker.
type adminCall struct {
	key kmsg.Key
	// onlyReads says that it changes nothing, so a lost reply is not an [ErrUncertain].
	onlyReads bool
	// send returns the broker's refusal as an [*Error].
	send func(addr string) error
}

var errNoController = errors.New("the cluster has no controller at the moment")

func (c *Client) atController(ctx context.Context, call adminCall) error {
	return c.sendFollowingMoves(ctx, call, func() (Broker, error) {
		topology, err := c.Brokers(ctx)
		controller, alive := topology.Broker(topology.reportedController)
		if err == nil && !alive {
			err = errNoController
		}
		return controller, err
	})
}

func (c *Client) atBroker(ctx context.Context, id int32, call adminCall) error {
	return c.sendFollowingMoves(ctx, call, func() (Broker, error) { return c.broker(ctx, id) })
}

// sendFollowingMoves sends a call to the broker that locate returns. It retries only when the controller or coordinator
// has moved or is not ready, because the change has surely not been made then.
func (c *Client) sendFollowingMoves(ctx context.Context, call adminCall, locate func() (Broker, error)) error {
	if err := c.pool.Permit(call.key); err != nil {
		return err
	}
	const pause = 100 * time.Millisecond
	for deadline := time.Now().Add(c.pool.Timeout()); ; {
		broker, err := locate()
		if err == nil {
			err = c.sendOnce(ctx, broker, call)
		}
		misdirected := errors.Is(err, errNoController) ||
			hasCode(err, kerr.NotController, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress)
		if !misdirected || time.Now().After(deadline) || !wait.Sleep(ctx, pause) {
			return err
		}
	}
}

// sendOnce sends a call and decides what a failure means. The change is uncertain if the broker timed out on it, or if
// the request may have left and no reply came.
func (c *Client) sendOnce(ctx context.Context, broker Broker, call adminCall) error {
	if _, err := c.pool.Version(ctx, broker.Addr(), call.key); err != nil {
		return broker.wrapError(err)
	}
	// Finding the broker may have made the client read-only.
	if err := cmp.Or(ctx.Err(), c.pool.Permit(call.key)); err != nil {
		return err
	}
	if sent, tracked := ctx.Value(sentKey{}).(*atomic.Bool); tracked && !call.onlyReads {
		sent.Store(true)
	}
	err := call.send(broker.Addr())
	if err == nil {
		return nil
	}
	_, answered := errors.AsType[*Error](err)
	uncertain := hasCode(err, kerr.RequestTimedOut) || !answered && !neverSent(err)
	if !answered {
		if strings.HasPrefix(err.Error(), "kafka.(*Client).") {
			err = errors.Unwrap(err) // kafka-go's method names mean nothing to users
		}
		err = broker.wrapError(err)
	}
	if uncertain && !call.onlyReads {
		return fmt.Errorf("%w, so look before you repeat it: %w", ErrUncertain, err)
	}
	return err
}

// neverSent reports a failure to connect or to authenticate.
func neverSent(err error) bool {
	opErr, fromNetwork := errors.AsType[*net.OpError](err)
	_, fromHandshake := errors.AsType[kafkago.Error](err)
	_, unsupported := errors.AsType[*wire.UnsupportedError](err)
	return fromNetwork && opErr.Op == "dial" || fromHandshake || unsupported
}

// brokerTimeout is how long a broker may work on a change. It is below our own timeout, so that the reply arrives.
func (c *Client) brokerTimeout() time.Duration { return c.pool.Timeout() * 3 / 4 }
