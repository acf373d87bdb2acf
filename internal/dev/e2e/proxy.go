package e2e

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// proxy stands between clients and the test's brokers, and can rewrite replies.
// Give its dial method to kafka.Config, or its flags to the binary.
type proxy struct {
	t       *testing.T
	rewrite atomic.Pointer[func(reply) []byte]
	open    atomic.Int64 // connections
	running sync.WaitGroup

	mu     sync.Mutex
	fronts map[string]string // by the broker's address
}

// reply is a broker's answer on its way to a client.
type reply struct {
	broker  string
	to      kmsg.Key
	version int16
	first   bool            // on its connection
	frame   []byte          // size included
	hungUp  <-chan struct{} // the connection has ended
}

// rewritten decodes the reply into response, lets change alter that, and returns it as a frame.
func (r reply) rewritten(t *testing.T, response kmsg.Response, change func()) []byte {
	response.SetVersion(r.version)
	header := 8
	if response.IsFlexible() {
		header++ // for no tagged fields
	}
	if err := response.ReadFrom(r.frame[header:]); err != nil {
		t.Errorf("decoding a %s reply: %v", r.to.Name(), err)
		return r.frame
	}
	change()
	frame := response.AppendTo(slices.Clone(r.frame[:header]))
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

func startProxy(t *testing.T) *proxy {
	p := &proxy{t: t, fronts: map[string]string{}}
	p.repair()
	t.Cleanup(p.running.Wait)
	return p
}

// set has rewrite say what clients get for each reply. If that is not a whole frame, the connection ends after it.
func (p *proxy) set(rewrite func(reply) []byte) { p.rewrite.Store(&rewrite) }

func (p *proxy) repair() { p.set(func(r reply) []byte { return r.frame }) }

func (p *proxy) dial(ctx context.Context, network, broker string) (net.Conn, error) {
	front, err := p.front(broker)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, front)
}

// flags lead the binary to a cluster through the proxy.
func (p *proxy) flags(c *cluster) []string {
	flags := []string{"-b", c.bootstrap()}
	for _, broker := range c.Brokers {
		front, err := p.front(broker)
		must(p.t, err)
		flags = append(flags, "--rewrite", broker+"="+front)
	}
	return flags
}

// front returns the address that leads to a broker.
func (p *proxy) front(broker string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fronts[broker] != "" {
		return p.fronts[broker], nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(p.t.Context(), func() { listener.Close() })
	p.running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.running.Go(func() { p.relay(client, broker) })
		}
	})
	p.fronts[broker] = listener.Addr().String()
	return p.fronts[broker], nil
}

func (p *proxy) relay(client net.Conn, broker string) {
	p.open.Add(1)
	defer p.open.Add(-1)
	ctx, hangUp := context.WithCancel(p.t.Context())
	defer hangUp()
	context.AfterFunc(ctx, func() { client.Close() })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", broker)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { server.Close() })

	// A request starts: size i32, API key i16, version i16, correlation id i32. A reply: size, correlation id.
	var keys sync.Map
	p.running.Go(func() {
		defer hangUp()
		copyFrames(server, client, func(request []byte) []byte {
			keys.Store([4]byte(request[8:]), [4]byte(request[4:]))
			return request
		})
	})
	replies := 0
	copyFrames(client, server, func(frame []byte) []byte {
		stored, _ := keys.LoadAndDelete([4]byte(frame[4:]))
		header := stored.([4]byte)
		key, version := kmsg.Key(binary.BigEndian.Uint16(header[:])), int16(binary.BigEndian.Uint16(header[2:]))
		replies++
		return (*p.rewrite.Load())(reply{broker, key, version, replies == 1, frame, ctx.Done()})
	})
}

// copyFrames ends when a connection does, or when pass returns anything but a whole frame.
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
		frame = pass(frame)
		if n, _ := to.Write(frame); n < 4 || n != 4+int(binary.BigEndian.Uint32(frame)) {
			return
		}
	}
}
