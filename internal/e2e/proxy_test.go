package e2e

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// proxy stands between a client and the test's brokers, and loses replies to Produce requests.
// Give its dial method to kafka.Config.
type proxy struct {
	// mangle is called with each Produce reply, size included, and its number from 1.
	// It returns what the client gets; if that is less than the whole, the connection ends there.
	mangle  func(n int64, reply []byte) []byte
	replies atomic.Int64

	ctx     context.Context
	running sync.WaitGroup
}

func startProxy(t *testing.T, mangle func(n int64, reply []byte) []byte) *proxy {
	p := &proxy{mangle: mangle, ctx: t.Context()}
	t.Cleanup(p.running.Wait)
	return p
}

func (p *proxy) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	var dialer net.Dialer
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	outer, err := dialer.DialContext(ctx, network, listener.Addr().String())
	if err != nil {
		return nil, err
	}
	client, err := listener.Accept()
	if err != nil {
		outer.Close()
		return nil, err
	}
	broker, err := dialer.DialContext(ctx, network, addr)
	if err != nil {
		outer.Close()
		client.Close()
		return nil, err
	}
	p.relay(client, broker)
	return outer, nil
}

func (p *proxy) relay(client, broker net.Conn) {
	ctx, hangUp := context.WithCancel(p.ctx)
	context.AfterFunc(ctx, func() {
		client.Close()
		broker.Close()
	})
	// A request starts: size i32, API key i16, version i16, correlation id i32. A reply: size, correlation id.
	var produceIDs sync.Map
	p.running.Go(func() {
		defer hangUp()
		copyFrames(broker, client, func(request []byte) []byte {
			if kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.Produce {
				produceIDs.Store([4]byte(request[8:]), true)
			}
			return request
		})
	})
	p.running.Go(func() {
		defer hangUp()
		copyFrames(client, broker, func(reply []byte) []byte {
			if _, isProduce := produceIDs.LoadAndDelete([4]byte(reply[4:])); isProduce {
				return p.mangle(p.replies.Add(1), reply)
			}
			return reply
		})
	})
}

// copyFrames ends when a connection does, or when pass cuts a frame short.
func copyFrames(to io.Writer, from io.Reader, pass func(frame []byte) []byte) {
	for {
		frame := make([]byte, 4)
		if _, err := io.ReadFull(from, frame); err != nil {
			return
		}
		frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
		if _, err := io.ReadFull(from, frame[4:]); err != nil {
			return
		}
		if n, _ := to.Write(pass(frame)); n < len(frame) {
			return
		}
	}
}
