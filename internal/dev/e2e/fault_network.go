package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The network is the same whatever keeps the cluster's metadata, so one mode is enough.
func (s zooKeeperMode) OneSessionOutlastsTheNetwork(t *testing.T) {
	network := startProxy(t)
	session := s.startSession(t, network)
	for _, fault := range []func(*testing.T, *proxy){session.delayReplies, session.cutReplies, session.silenceABroker,
		session.answerAsAWebServer} {
		fault(t, network)
		network.repair()
		session.awaitHealth(t)
	}
	session.finish(t)

	session.producer.Abort()
	session.producer.client.Close()
	eventually(t, func() error {
		if open := network.open.Load(); open > 0 {
			return fmt.Errorf("%d connections outlast their clients", open)
		}
		return nil
	})
}

func (s *session) delayReplies(t *testing.T, network *proxy) {
	network.set(func(r reply) []byte {
		time.Sleep(200 * time.Millisecond)
		return r.frame
	})
	s.checkKeys()
	s.awaitHealth(t)
	runKwhere(t, append(network.flags(s.cluster), "partitions", s.topic)...).ok(t)
}

// cutReplies ends a connection in the middle of every fifth reply of each kind.
func (s *session) cutReplies(t *testing.T, network *proxy) {
	var seen [kmsg.MaxKey + 1]atomic.Int64
	network.set(func(r reply) []byte {
		if !r.first && seen[r.to].Add(1)%5 == 1 {
			return r.frame[:len(r.frame)/2]
		}
		return r.frame
	})
	eventually(t, func() error {
		for _, kind := range []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.Metadata, kmsg.ListOffsets} {
			if seen[kind].Load() <= 5 {
				return fmt.Errorf("no two %s replies were cut", kind.Name())
			}
		}
		return nil
	})
	s.awaitProgress(t)
}

// silenceABroker is a freeze that the cluster never notices, so the broker stays the leader of partition 0.
func (s *session) silenceABroker(t *testing.T, network *proxy) {
	thawed := make(chan struct{})
	defer close(thawed)
	network.set(func(r reply) []byte {
		if r.broker == s.Brokers[0] {
			select {
			case <-thawed:
			case <-r.hungUp:
			}
		}
		return r.frame
	})
	s.explorer.waitForRow(`incomplete: (?s:.*)broker 1 (?s:.*)frozen(?s:.*)0 1 1 2 3 [\d\s]+\? \? `)
	const endOfPartition1 = `\s1 2 2 3 1 [\d\s]+0 ([\d,]+)\s`
	before := s.explorer.waitForRow(endOfPartition1)[1]
	eventually(t, func() error {
		if s.explorer.waitForRow(endOfPartition1)[1] == before {
			return fmt.Errorf("the other partitions stand still:\n%s", s.explorer.Screen())
		}
		return nil
	})
	s.explorer.press("esc")
	s.explorer.waitForRow(`incomplete: (?s:.*)▸ ` + s.topic + `.*≥ \d`)
	s.explorer.press("enter")
	s.explorer.waitFor("LEADER")
}

func (s *session) answerAsAWebServer(t *testing.T, network *proxy) {
	network.set(func(r reply) []byte {
		if r.first {
			return []byte("HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n")
		}
		return nil
	})
	s.explorer.waitForRow(`stale, \S+ s old(?s:.*)not a Kafka broker`)
	s.checkKeys()
}
