package zkmeta

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"kwhere/internal/demo/zkserver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// recorded returns the znodes of a real Kafka 3.8 cluster, by absolute path.
func recorded(t testing.TB) map[string][]byte {
	t.Helper()
	var texts map[string]*string
	if err := json.Unmarshal(must(os.ReadFile("testdata/zookeeper.json"))(t), &texts); err != nil {
		t.Fatal(err)
	}
	znodes := map[string][]byte{}
	for path, text := range texts {
		znodes[path] = nil
		if text != nil {
			znodes[path] = []byte(*text)
		}
	}
	return znodes
}

func emptyServer(t testing.TB) *zkserver.Server {
	t.Helper()
	server := must(zkserver.Start())(t)
	t.Cleanup(server.Close)
	return server
}

func recordedServer(t testing.TB) *zkserver.Server {
	t.Helper()
	server, znodes := emptyServer(t), recorded(t)
	for _, path := range slices.Sorted(maps.Keys(znodes)) {
		if path == "/kafka/controller" || strings.HasPrefix(path, "/kafka/brokers/ids/") {
			server.SetEphemeral(path, znodes[path])
		} else {
			server.Set(path, znodes[path])
		}
	}
	return server
}

func open(t testing.TB, config Config) *Client {
	t.Helper()
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	client := must(Open(config))(t)
	t.Cleanup(client.Close)
	return client
}

func recordedCluster(t testing.TB) (*zkserver.Server, *Client) {
	t.Helper()
	server := recordedServer(t)
	return server, open(t, Config{Connect: server.Addr() + "/kafka"})
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(time.Time{}), cmpopts.EquateErrors()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("error %q does not mention %q", err, word)
		}
	}
}

type delivery[T any] struct {
	value T
	err   error
}

// feed is a running watch.
type feed[T any] struct {
	t          testing.TB
	deliveries chan delivery[T]
	stop       func()
}

func startFeed[T any](t testing.TB, watch func(context.Context, func(T, error))) feed[T] {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	f := feed[T]{t, make(chan delivery[T], 1000), func() { cancel(); <-done }}
	go func() {
		defer close(done)
		watch(ctx, func(value T, err error) { f.deliveries <- delivery[T]{value, err} })
	}()
	t.Cleanup(f.stop)
	return f
}

func topicFeed(t *testing.T, client *Client, name string) feed[Topic] {
	return startFeed(t, func(ctx context.Context, deliver func(Topic, error)) { client.WatchTopic(ctx, name, deliver) })
}

func (f feed[T]) next(what string, accept func(T, error) bool) T {
	f.t.Helper()
	var last delivery[T]
	for deadline := time.After(time.Minute); ; {
		select {
		case last = <-f.deliveries:
			if accept(last.value, last.err) {
				return last.value
			}
		case <-deadline:
			f.t.Fatalf("never saw %s; the last delivery was %+v", what, last)
		}
	}
}

func (f feed[T]) until(what string, accept func(T) bool) T {
	f.t.Helper()
	return f.next(what, func(value T, err error) bool { return err == nil && accept(value) })
}
