package doctor

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"

	"kwhere/kafka"
	"kwhere/zkmeta"
)

type service int

const (
	unknownService service = iota
	kafkaService
	httpService
	zooKeeperService
)

// probeResult is what listens at an address that did not answer as expected.
type probeResult struct {
	service  service
	tls      bool
	greeting kafka.Greeting // of Kafka
	chroot   string         // of ZooKeeper, where it has Kafka
}

// identify tries other protocols, each on a new connection. None of them carries a credential,
// which is why any certificate will do.
func (ep *endpoint) identify(ctx context.Context) probeResult {
	ctx, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	var speaksTLS atomic.Bool
	clear := func() (net.Conn, error) { return ep.dialer()(ctx, "tcp", ep.addr) }
	secured := func() (net.Conn, error) {
		conn, err := clear()
		if err != nil {
			return nil, err
		}
		anonymous := tls.Client(conn,
			&tls.Config{ServerName: ep.host(), InsecureSkipVerify: true, VerifyConnection: func(tls.ConnectionState) error {
				speaksTLS.Store(true)
				return nil
			}})
		err = anonymous.HandshakeContext(ctx)
		if err != nil {
			speaksTLS.CompareAndSwap(false, isAlert(err))
			conn.Close()
		}
		return anonymous, err
	}

	dials := []func() (net.Conn, error){clear, secured}
	probes := []func(context.Context, net.Conn) probeResult{ep.probeKafka, probeHTTP}
	answers := make(chan probeResult, len(dials)*len(probes))
	for _, dial := range dials {
		for _, probe := range probes {
			go func() {
				var seen probeResult
				if conn, err := dial(); err == nil {
					seen = probe(ctx, conn)
					_, seen.tls = conn.(*tls.Conn)
				}
				answers <- seen
			}()
		}
	}
	for range cap(answers) {
		if seen := <-answers; seen.service != unknownService {
			return seen
		}
	}
	if speaksTLS.Load() {
		return probeResult{tls: true}
	}
	// This comes last, since a broker would take ZooKeeper's greeting for an empty Produce request.
	return ep.probeZooKeeper(ctx)
}

func (ep *endpoint) probeKafka(ctx context.Context, conn net.Conn) probeResult {
	greeting, err := kafka.Greet(ctx, conn, ep.Kafka)
	if err != nil {
		return probeResult{}
	}
	return probeResult{service: kafkaService, greeting: greeting}
}

func probeHTTP(ctx context.Context, conn net.Conn) probeResult {
	const signature = "HTTP/"
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	reply := make([]byte, len(signature))
	if _, err := io.WriteString(conn, "OPTIONS * HTTP/1.0\r\n\r\n"); err == nil {
		_, _ = io.ReadFull(conn, reply)
		if string(reply) == signature {
			return probeResult{service: httpService}
		}
	}
	return probeResult{}
}

func (ep *endpoint) probeZooKeeper(ctx context.Context) probeResult {
	if ctx.Err() != nil {
		return probeResult{}
	}
	client, err := zkmeta.Open(zkmeta.Config{Connect: ep.addr, Dial: ep.dialer()})
	if err != nil {
		return probeResult{}
	}
	defer ep.closing.Go(client.Close)
	chroot, _, err := client.Chroot(ctx)
	if !sessionGranted(err) {
		return probeResult{}
	}
	if elsewhere := chrootError(err); elsewhere != nil && len(elsewhere.Found) > 0 {
		chroot = elsewhere.Found[0]
	}
	return probeResult{service: zooKeeperService, chroot: chroot}
}
