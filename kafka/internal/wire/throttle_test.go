package wire

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// mutedConn holds a request back after one that was throttled, as a broker does by not reading.
type mutedConn struct {
	net.Conn
	pause func(kmsg.Key) time.Duration
	until time.Time
}

func (c *mutedConn) Write(b []byte) (int, error) {
	time.Sleep(time.Until(c.until))
	c.until = time.Now().Add(c.pause(kmsg.Key(binary.BigEndian.Uint16(b[4:]))))
	return c.Conn.Write(b)
}

func mutingPool(t *testing.T, timeout time.Duration, pause func(kmsg.Key) time.Duration) *Pool {
	return poolFor(t, Config{Timeout: timeout, Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return &mutedConn{Conn: conn, pause: pause}, err
	}})
}

// throttleOnce answers the next request of a kind with an empty reply that asks for a pause.
func throttleOnce(cluster *kfake.Cluster, key kmsg.Key, pause time.Duration) {
	cluster.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		reply := req.ResponseKind()
		reply.(kmsg.SetThrottleResponse).SetThrottle(int32(pause.Milliseconds()))
		return reply, nil, true
	})
}

func TestAByteQuotaDelaysOnlyFetchesAndBeyondTheTimeout(t *testing.T) {
	t.Parallel()
	const timeout, pause = 2 * time.Second, 6 * time.Second
	cluster, addr := fakeBroker(t)
	throttleOnce(cluster, kmsg.Fetch, pause)
	var fetches atomic.Int32
	pool := mutingPool(t, timeout, func(key kmsg.Key) time.Duration {
		if key == kmsg.Fetch && fetches.Add(1) == 1 {
			return pause
		}
		return 0
	})
	fetch := func() {
		t.Helper()
		if _, err := Do[*kmsg.FetchResponse](t.Context(), pool, addr, kmsg.NewPtrFetchRequest()); err != nil {
			t.Fatal(err)
		}
	}

	fetch()
	throttles := pool.Throttles()
	if len(throttles) != 1 || throttles[0].Request != kmsg.Fetch || throttles[0].Pause != pause {
		t.Fatalf("the throttles are %+v", throttles)
	}
	if err := listGroups(t, pool, addr); err != nil || time.Now().After(throttles[0].Until) {
		t.Errorf("another request waited for the throttled connection, and gave %v", err)
	}
	fetch()
	if early := time.Until(throttles[0].Until); early > 0 {
		t.Errorf("the next fetch went out %v too early", early)
	}
}

func TestARequestQuotaDoesNotMakeABrokerFrozen(t *testing.T) {
	t.Parallel()
	_, addr := fakeBroker(t)
	// The probe needs three round trips, which is far more than its quarter of the timeout.
	pool := mutingPool(t, 5*time.Second, func(kmsg.Key) time.Duration { return time.Second })
	if err := listGroups(t, pool, addr); err != nil {
		t.Error(err)
	}
}

func TestAThrottleInTheReplyToAKafkaGoCallIsSeen(t *testing.T) {
	cluster, addr := fakeBroker(t)
	throttleOnce(cluster, kmsg.DescribeConfigs, 300*time.Millisecond)
	pool := poolFor(t, Config{})
	if _, err := pool.Client(addr).DescribeConfigs(t.Context(), &kafkago.DescribeConfigsRequest{}); err != nil {
		t.Fatal(err)
	}
	if throttles := pool.Throttles(); len(throttles) != 1 || throttles[0].Pause != 300*time.Millisecond {
		t.Errorf("the throttles are %+v", throttles)
	}
}

// holdUntil keeps requests of a kind waiting, while the broker answers the others.
func holdUntil(cluster *kfake.Cluster, key kmsg.Key, release <-chan struct{}) {
	cluster.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.SleepControl(func() { <-release })
		return req.ResponseKind(), nil, true
	})
}

func TestASlowRequestIsNotBlamedOnAFrozenBroker(t *testing.T) {
	t.Parallel()
	cluster, addr := fakeBroker(t, kfake.SleepOutOfOrder())
	holdUntil(cluster, kmsg.ListGroups, t.Context().Done())
	err := listGroups(t, poolFor(t, Config{Timeout: 3 * time.Second}), addr)
	if slow, ok := errors.AsType[*SlowError](err); !ok || slow.Request != "ListGroups" {
		t.Errorf("got %v", err)
	}
}

func TestASlowLookupByTimeIsToldOfAndWaitedOut(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	cluster, addr := fakeBroker(t, kfake.SleepOutOfOrder())
	release, releaseNow := context.WithCancel(t.Context())
	defer releaseNow()
	holdUntil(cluster, kmsg.ListOffsets, release.Done())
	pool := poolFor(t, Config{Timeout: timeout})
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: "orders", Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Timestamp: 1}}}}
	done, start := make(chan error, 1), time.Now()
	go func() {
		_, err := Do[*kmsg.ListOffsetsResponse](t.Context(), pool, addr, req)
		done <- err
	}()
	for !slices.Contains(pool.SlowLookups(), addr) || time.Since(start) < timeout+time.Second {
		select {
		case err := <-done:
			t.Fatalf("the lookup ended with %v", err)
		case <-time.After(50 * time.Millisecond):
		}
	}
	releaseNow()
	if err := <-done; err != nil || len(pool.SlowLookups()) > 0 {
		t.Errorf("got %v, with %v still slow", err, pool.SlowLookups())
	}
}
