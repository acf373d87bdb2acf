package zkmeta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"kwhere/internal/demo/zkserver"
)

const onePartition = `{"version":1,"partitions":{"0":[1]}}`

func complete(t Topology) bool { return !t.Loading }

func hasTopic(name string, partitions int) func(Topology) bool {
	return func(t Topology) bool {
		topic, found := t.Topic(name)
		return found && !t.Loading && len(topic.Partitions) == partitions
	}
}

func addTopics(server *zkserver.Server, n int) {
	for i := range n {
		server.Set(fmt.Sprint("/kafka/brokers/topics/t", i), []byte(onePartition))
	}
}

func TestWatchPushesChanges(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	watch := startFeed(t, client.Watch)
	first := watch.until("a topology", complete)

	server.Set("/kafka/brokers/topics/new", []byte(onePartition))
	watch.until("a new topic", hasTopic("new", 1))
	server.Set("/kafka/brokers/topics/new", []byte(`{"partitions":{"0":[1],"1":[2]}}`))
	watch.until("a grown topic", hasTopic("new", 2))
	server.Set("/kafka/admin/delete_topics/audit_log", nil)
	watch.until("a mark for deletion", func(got Topology) bool { return got.Topics[1].Deleting })
	server.Delete("/kafka/brokers/topics/new")
	server.Set("/kafka/brokers/topics/new", []byte(onePartition))
	watch.until("a topic made anew", hasTopic("new", 1))

	server.Delete("/kafka/controller")
	server.Delete("/kafka/brokers/ids/2")
	watch.until("no controller", func(got Topology) bool { return got.Controller.ID == -1 && len(got.Brokers) == 2 })
	server.SetEphemeral("/kafka/controller", []byte(`{"brokerid":3}`))
	watch.until("a new controller", func(got Topology) bool { return got.Controller.ID == 3 })

	if len(first.Brokers) != 3 || len(first.Topics) != 5 || first.Topics[1].Deleting {
		t.Errorf("the first delivery was changed: %+v", first)
	}
	_, writes := server.Requests()
	equal(t, writes, 0)
}

func TestWatchComesBack(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	watch := startFeed(t, client.Watch)
	watch.until("a topology", complete)
	for i, interrupt := range []func(){server.ExpireSessions, server.Disconnect} {
		during, after := fmt.Sprint("during", i), fmt.Sprint("after", i)
		interrupt()
		server.Set("/kafka/brokers/topics/"+during, []byte(onePartition))
		watch.next("an error", func(_ Topology, err error) bool { return errors.Is(err, ErrUnreachable) })
		watch.until("what it missed", hasTopic(during, 1))
		server.Set("/kafka/brokers/topics/"+after, []byte(onePartition))
		watch.until("a later change", hasTopic(after, 1))
	}
}

func TestWatchReadsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	addTopics(server, 1000)
	watch := startFeed(t, client.Watch)
	watch.until("a topology", complete)
	before, _ := server.Requests()
	server.Set("/kafka/brokers/topics/new", []byte(onePartition))
	watch.until("a new topic", hasTopic("new", 1))
	after, _ := server.Requests()
	equal(t, after-before, 2) // the list, and the topic
}

func TestWatchEndsOnTheLastOfManyChanges(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	topologies, topics := startFeed(t, client.Watch), topicFeed(t, client, "busy")
	topologies.until("a topology", complete)
	for len(topologies.deliveries) < 5 {
		server.Set("/kafka/brokers/topics/busy", []byte(onePartition))
		server.Delete("/kafka/brokers/topics/busy")
		must(client.Brokers(t.Context()))(t)
	}
	server.Set("/kafka/brokers/topics/busy", []byte(`{"partitions":{"0":[1],"1":[2]}}`))
	topologies.until("the last state", hasTopic("busy", 2))
	topics.until("the last state", func(got Topic) bool { return len(got.Partitions) == 2 })
}

// stallingConn holds back requests for one topic's znode until it is released.
type stallingConn struct {
	net.Conn
	released <-chan struct{}
}

func (c stallingConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("/topics/orders")) {
		<-c.released
	}
	return c.Conn.Write(p)
}

func TestWatchDeliversNamesFirst(t *testing.T) {
	t.Parallel()
	slow, release := context.WithCancel(t.Context())
	client := open(t, Config{Connect: recordedServer(t).Addr(), Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return stallingConn{conn, slow.Done()}, err
	}})
	watch := startFeed(t, client.Watch)
	early := watch.until("names", func(got Topology) bool { return got.Loading })
	equal(t, len(early.Brokers), 3)
	equal(t, early.Topics[3], Topic{Name: "orders"})
	release()
	watch.until("assignments", hasTopic("orders", 6))
}

func TestWatchTopic(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	const topic = "/kafka/brokers/topics/new"
	missing := func(_ Topic, err error) bool { return errors.Is(err, ErrNotFound) }
	ledBy := func(id int32) func(Topic) bool {
		return func(got Topic) bool { return got.Partitions[0].State != nil && got.Partitions[0].State.Leader == id }
	}
	watch := topicFeed(t, client, "new")
	watch.next("no topic", missing)
	server.Set(topic, []byte(onePartition))
	watch.until("no state", func(got Topic) bool { return got.Partitions[0].State == nil })
	server.Set(topic+"/partitions/0/state", []byte(`{"leader":1,"isr":[1]}`))
	watch.until("a leader", ledBy(1))
	server.ExpireSessions()
	watch.next("an error", func(_ Topic, err error) bool { return errors.Is(err, ErrUnreachable) })
	watch.until("the leader again", ledBy(1))
	server.Set(topic+"/partitions/0/state", []byte(`{"leader":-1,"isr":[1]}`))
	watch.until("no leader", ledBy(-1))
	server.Set("/kafka/admin/delete_topics/new", nil)
	watch.until("a mark for deletion", func(got Topic) bool { return got.Deleting })
	server.Delete(topic)
	watch.next("no topic", missing)
}

// watchCountingConn counts reads that ask for a watch: their last byte is 1.
type watchCountingConn struct {
	net.Conn
	asked *atomic.Int32
}

func (c watchCountingConn) Write(p []byte) (int, error) {
	if bytes.HasSuffix(p, []byte("/state\x01")) {
		c.asked.Add(1)
	}
	return c.Conn.Write(p)
}

func TestWatchesDoNotPileUp(t *testing.T) {
	t.Parallel()
	server := recordedServer(t)
	var asked atomic.Int32
	client := open(t, Config{Connect: server.Addr(), Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return watchCountingConn{conn, &asked}, err
	}})
	var watch feed[Topic]
	for i := range 20 {
		if i > 0 {
			watch.stop()
		}
		watch = topicFeed(t, client, "orders")
		watch.until("the topic", func(Topic) bool { return true })
	}
	equal(t, asked.Load(), 6)
	server.Set("/kafka/brokers/topics/orders/partitions/5/state", []byte(`{"leader":9}`))
	watch.until("a change through the first watch", func(got Topic) bool { return got.Partitions[5].State.Leader == 9 })
}

func BenchmarkTopologyOfTenThousandTopics(b *testing.B) {
	server, client := recordedCluster(b)
	addTopics(server, 10_000)
	for b.Loop() {
		must(client.Topology(b.Context()))(b)
	}
}
