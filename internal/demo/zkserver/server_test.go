package zkserver_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"kwhere/internal/demo/zkserver"
)

func start(t testing.TB) (*zkserver.Server, *zk.Conn) {
	t.Helper()
	server, err := zkserver.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server, connect(t, server)
}

func connect(t testing.TB, server *zkserver.Server) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{server.Addr()}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func wantEvent(t *testing.T, events <-chan zk.Event, want zk.EventType) {
	t.Helper()
	select {
	case got := <-events:
		if got.Type != want {
			t.Errorf("got %v, want %v", got.Type, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("no %v", want)
	}
}

func TestReads(t *testing.T) {
	server, conn := start(t)
	server.Set("/a/b", []byte("one"))
	server.Set("/a/b", []byte("two"))
	server.SetEphemeral("/a/c", []byte{})

	data, stat, err := conn.Get("/a/b")
	if err != nil || string(data) != "two" || stat.Version != 1 || stat.Mzxid <= stat.Czxid || stat.EphemeralOwner != 0 {
		t.Errorf("rewritten znode: %q %+v %v", data, stat, err)
	}
	data, stat, err = conn.Get("/a/c")
	if err != nil || data == nil || stat.EphemeralOwner == 0 {
		t.Errorf("empty ephemeral znode: %#v %+v %v", data, stat, err)
	}
	data, stat, err = conn.Get("/a")
	if err != nil || data != nil || stat.NumChildren != 2 {
		t.Errorf("parent: %#v %+v %v", data, stat, err)
	}
	names, _, err := conn.Children("/a")
	slices.Sort(names)
	if err != nil || !slices.Equal(names, []string{"b", "c"}) {
		t.Errorf("children: %v %v", names, err)
	}
	server.Delete("/a")
	_, _, err = conn.Get("/a/b")
	if !errors.Is(err, zk.ErrNoNode) {
		t.Errorf("deleted znode: %v", err)
	}
}

func TestWritesAreRefused(t *testing.T) {
	server, conn := start(t)
	if _, err := conn.Create("/a", nil, 0, zk.WorldACL(zk.PermAll)); err == nil {
		t.Error("a znode was created")
	}
	if _, writes := server.Requests(); writes != 1 {
		t.Errorf("counted %d writes", writes)
	}
}

func TestDeny(t *testing.T) {
	server, conn := start(t)
	server.Set("/a/b", nil)
	server.Deny("/a", "admin:pw")
	if _, _, err := conn.Get("/a/b"); !errors.Is(err, zk.ErrNoAuth) {
		t.Errorf("anonymous read: %v", err)
	}
	if err := conn.AddAuth("digest", []byte("admin:pw")); err != nil {
		t.Fatal(err)
	}
	if _, _, err := conn.Get("/a/b"); err != nil {
		t.Errorf("authenticated read: %v", err)
	}
}

func TestWatches(t *testing.T) {
	for _, dropped := range []bool{false, true} {
		t.Run(fmt.Sprint("dropped=", dropped), func(t *testing.T) {
			t.Parallel()
			server, conn := start(t)
			server.Set("/a/changed", nil)
			server.Set("/a/deleted", nil)
			// One watch to a connection: a second can race with the library's start (see zkmeta's guardedSocket).
			_, _, children, _ := conn.ChildrenW("/a")
			_, _, created, _ := connect(t, server).ExistsW("/a/created")
			_, _, changed, _ := connect(t, server).GetW("/a/changed")
			_, _, deleted, _ := connect(t, server).GetW("/a/deleted")
			if dropped {
				server.Disconnect()
			}
			server.Set("/a/created", nil)
			server.Set("/a/changed", nil)
			server.Delete("/a/deleted")
			wantEvent(t, children, zk.EventNodeChildrenChanged)
			wantEvent(t, created, zk.EventNodeCreated)
			wantEvent(t, changed, zk.EventNodeDataChanged)
			wantEvent(t, deleted, zk.EventNodeDeleted)
		})
	}
}

func TestExpiryEndsWatches(t *testing.T) {
	t.Parallel()
	server, conn := start(t)
	_, _, events, _ := conn.ExistsW("/a")
	server.ExpireSessions()
	wantEvent(t, events, zk.EventNotWatching)
}

func BenchmarkSeedTenThousandTopics(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		server, _ := start(b)
		for i := range 100_000 {
			server.Set(fmt.Sprintf("/kafka/brokers/topics/t%d/partitions/%d/state", i/10, i%10), []byte(`{"leader":1}`))
		}
	}
}
