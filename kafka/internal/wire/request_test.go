package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

func fakeBroker(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, string) {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster, cluster.ListenAddrs()[0]
}

func poolFor(t *testing.T, config Config) *Pool {
	if config.Timeout == 0 {
		config.Timeout = 30 * time.Second
	}
	pool := NewPool(config)
	t.Cleanup(pool.Close)
	return pool
}

func listGroups(t *testing.T, pool *Pool, addr string) error {
	_, err := Do[*kmsg.ListGroupsResponse](t.Context(), pool, addr, kmsg.NewPtrListGroupsRequest())
	return err
}

func TestReadOnlyModeRefusesEveryChangeOnEveryPath(t *testing.T) {
	_, addr := fakeBroker(t)
	pool := poolFor(t, Config{ReadOnly: true})
	err := pool.Borrow(t.Context(), addr, Socket{}, func(conn *Conn) error {
		for key := range kmsg.Key(kmsg.MaxKey + 1) {
			name := key.Name()
			reads := strings.Contains(name, "Describe") || strings.HasPrefix(name, "List") || strings.Contains(name, "Fetch") ||
				key == kmsg.Metadata || key == kmsg.ApiVersions || key == kmsg.OffsetForLeaderEpoch || strings.HasPrefix(name, "SASL")
			if reads || key.Request() == nil {
				continue
			}
			_, pooledErr := Do[kmsg.Response](t.Context(), pool, addr, key.Request())
			if _, borrowedErr := conn.Send(key.Request()); pooledErr == nil || borrowedErr == nil {
				t.Errorf("%s was sent", name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = pool.Client(addr).DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{"x"}})
	if !errors.Is(err, ErrReadOnly) {
		t.Errorf("kafka-go's client gave %v", err)
	}
	if err := listGroups(t, pool, addr); err != nil {
		t.Errorf("a read gave %v", err)
	}
}

func TestMetadataMayNeverCreateATopic(t *testing.T) {
	_, addr := fakeBroker(t)
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = true
	if _, err := Do[*kmsg.MetadataResponse](t.Context(), poolFor(t, Config{}), addr, req); err == nil {
		t.Error("it was sent")
	}
}

func TestRequestThatTheBrokerLacksIsNotSent(t *testing.T) {
	_, addr := fakeBroker(t, kfake.MaxVersions(kversion.V2_0_0()))
	_, err := Do[kmsg.Response](t.Context(), poolFor(t, Config{}), addr, kmsg.NewPtrIncrementalAlterConfigsRequest())
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "newer Kafka") {
		t.Errorf("got %v", err)
	}
}

func TestBrokenConnectionRetriesAReadButNotAChange(t *testing.T) {
	cluster, addr := fakeBroker(t)
	pool := poolFor(t, Config{})
	var deletions atomic.Int32
	cut := errors.New("cut")
	cluster.ControlKey(int16(kmsg.ListGroups), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, cut, true })
	cluster.ControlKey(int16(kmsg.DeleteTopics), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		deletions.Add(1)
		return nil, cut, true
	})
	if err := listGroups(t, pool, addr); err != nil {
		t.Errorf("the read gave %v", err)
	}
	if _, err := Do[kmsg.Response](t.Context(), pool, addr, kmsg.NewPtrDeleteTopicsRequest()); err == nil || deletions.Load() != 1 {
		t.Errorf("the change was sent %d times and gave %v", deletions.Load(), err)
	}
}

func TestServerThatIsNotKafkaIsNamedAsSuch(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 512))
			_, _ = conn.Write([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
			_, _ = io.Copy(io.Discard, conn) // it stays open, as an SSH server would
			conn.Close()
		}
	}()
	var notKafka *NotKafkaError
	err = listGroups(t, poolFor(t, Config{}), listener.Addr().String())
	if !errors.As(err, &notKafka) || !strings.Contains(err.Error(), "HTTP/1.1") {
		t.Errorf("got %v", err)
	}
}

// gate is a connection whose requests vanish while the broker is frozen.
type gate struct {
	net.Conn
	frozen *atomic.Bool
}

func (g gate) Write(b []byte) (int, error) {
	if g.frozen.Load() {
		return len(b), nil
	}
	return g.Conn.Write(b)
}

func TestFrozenBrokerFailsFastUntilItAnswersAgain(t *testing.T) {
	_, addr := fakeBroker(t)
	var frozen atomic.Bool
	pool := poolFor(t, Config{Timeout: 2 * time.Second, Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return gate{conn, &frozen}, err
	}})
	if err := listGroups(t, pool, addr); err != nil {
		t.Fatal(err)
	}
	frozen.Store(true)
	var first, second *SilentError
	if err := listGroups(t, pool, addr); !errors.As(err, &first) {
		t.Fatalf("got %v", err)
	}
	if err := listGroups(t, pool, addr); !errors.As(err, &second) || second.Waited >= pool.Timeout() {
		t.Fatalf("the second read waited for the timeout, and gave %v", err)
	}
	frozen.Store(false)
	for deadline := time.Now().Add(time.Minute); listGroups(t, pool, addr) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the broker never counted as back")
		}
	}
}
