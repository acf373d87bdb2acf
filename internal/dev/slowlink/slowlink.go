// Package slowlink is a proxy on 127.0.0.1 that puts a distance between Kafka clients and brokers, and counts what passes.
// It delays replies, and limits neither bandwidth nor the opening of connections.
package slowlink

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Counts are what has passed a link.
type Counts struct {
	// RoundTrips is the longest chain of requests in which each was sent after the reply to the one before had come.
	RoundTrips int
	Requests   map[kmsg.Key]int
	// Fetched is the size of the replies to Fetch requests.
	Fetched int64
}

// Link leads to any number of brokers.
type Link struct {
	// OnRequest, if set before the first connection, is called before each request goes on. It may hold the request back.
	OnRequest func(kmsg.Key)

	delay   time.Duration
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	fronts map[string]string // by the broker's address
	counts Counts
}

// New returns a link on which a round trip takes that much longer.
func New(delay time.Duration) *Link {
	ctx, cancel := context.WithCancel(context.Background())
	return &Link{delay: delay, ctx: ctx, cancel: cancel, fronts: map[string]string{}, counts: Counts{Requests: map[kmsg.Key]int{}}}
}

// Close ends all connections.
func (l *Link) Close() {
	l.cancel()
	l.running.Wait()
}

// Take returns the counts, and starts them anew.
func (l *Link) Take() Counts {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.counts
	l.counts = Counts{Requests: map[kmsg.Key]int{}}
	return taken
}

// Dial suits kafka.Config.
func (l *Link) Dial(ctx context.Context, network, broker string) (net.Conn, error) {
	front, err := l.Front(broker)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, front)
}

// Front returns the address that leads to a broker.
func (l *Link) Front(broker string) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if front, open := l.fronts[broker]; open {
		return front, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(l.ctx, func() { _ = listener.Close() })
	l.running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l.running.Go(func() { l.relay(client, broker) })
		}
	})
	l.fronts[broker] = listener.Addr().String()
	return l.fronts[broker], nil
}

// request is one that waits for its reply.
type request struct {
	key  kmsg.Key
	trip int // its place in the longest chain that leads to it
}

type reply struct {
	frame []byte
	due   time.Time
}

// relay knows of frames only how they start:
//
//	request: size i32 | API key i16 | version i16 | correlation id i32
//	reply:   size i32 | correlation id i32
func (l *Link) relay(client net.Conn, broker string) {
	ctx, hangUp := context.WithCancel(l.ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", broker)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })

	var waiting sync.Map // by correlation id
	l.running.Go(func() {
		defer hangUp()
		for frame := readFrame(client); len(frame) >= 12; frame = readFrame(client) {
			waiting.Store([4]byte(frame[8:]), l.noteRequest(kmsg.Key(binary.BigEndian.Uint16(frame[4:]))))
			if _, err := server.Write(frame); err != nil {
				return
			}
		}
	})
	underWay := make(chan reply, 1024)
	l.running.Go(func() {
		defer close(underWay)
		for frame := readFrame(server); len(frame) >= 8; frame = readFrame(server) {
			underWay <- reply{frame, time.Now().Add(l.delay)}
		}
	})
	for r := range underWay {
		time.Sleep(time.Until(r.due))
		if asked, known := waiting.LoadAndDelete([4]byte(r.frame[4:])); known {
			l.noteReply(asked.(request), len(r.frame))
		}
		if _, err := client.Write(r.frame); err != nil {
			hangUp()
		}
	}
}

func (l *Link) noteRequest(key kmsg.Key) request {
	l.mu.Lock()
	l.counts.Requests[key]++
	trip := l.counts.RoundTrips + 1
	l.mu.Unlock()
	if l.OnRequest != nil {
		l.OnRequest(key)
	}
	return request{key, trip}
}

func (l *Link) noteReply(to request, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts.RoundTrips = max(l.counts.RoundTrips, to.trip)
	if to.key == kmsg.Fetch {
		l.counts.Fetched += int64(size)
	}
}

// readFrame returns a frame with its size, or nil at the connection's end.
func readFrame(from io.Reader) []byte {
	var size [4]byte
	if _, err := io.ReadFull(from, size[:]); err != nil {
		return nil
	}
	frame := make([]byte, 4+int(binary.BigEndian.Uint32(size[:])))
	copy(frame, size[:])
	if _, err := io.ReadFull(from, frame[4:]); err != nil {
		return nil
	}
	return frame
}
