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

// sighting is what listens at an address that did not answer as expected.
type sighting struct {
	service  service
	tls      bool
	greeting kafka.Greeting // of Kafka
	chroot   string         // of ZooKeeper, where it has Kafka
}

// identify tries other protocols, each on a new connection. None of them carries a credential,
// which is why any certificate will do.
func (v *visit) identify(ctx context.Context) sighting {
	ctx, cancel := context.WithTimeout(ctx, v.patience)
	defer cancel()
	var speaksTLS atomic.Bool
	clear := func() (net.Conn, error) { return v.dialer()(ctx, "tcp", v.addr) }
	secured := func() (net.Conn, error) {
		conn, err := clear()
		if err != nil {
			return nil, err
		}
		anonymous := tls.Client(conn, &tls.Config{ServerName: v.host(), InsecureSkipVerify: true, VerifyConnection: func(tls.ConnectionState) error {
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
	probes := []func(context.Context, net.Conn) sighting{v.probeKafka, probeHTTP}
	answers := make(chan sighting, len(dials)*len(probes))
	for _, dial := range dials {
		for _, probe := range probes {
			go func() {
				var seen sighting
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
		return sighting{tls: true}
	}
	// This comes last, since a broker would take ZooKeeper's greeting for an empty Produce request.
	return v.probeZooKeeper(ctx)
}

func (v *visit) probeKafka(ctx context.Context, conn net.Conn) sighting {
	greeting, err := kafka.Greet(ctx, conn, v.Kafka)
	if err != nil {
		return sighting{}
	}
	return sighting{service: kafkaService, greeting: greeting}
}

func probeHTTP(ctx context.Context, conn net.Conn) sighting {
	const signature = "HTTP/"
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	reply := make([]byte, len(signature))
	if _, err := io.WriteString(conn, "OPTIONS * HTTP/1.0\r\n\r\n"); err == nil {
		_, _ = io.ReadFull(conn, reply)
		if string(reply) == signature {
			return sighting{service: httpService}
		}
	}
	return sighting{}
}

func (v *visit) probeZooKeeper(ctx context.Context) sighting {
	if ctx.Err() != nil {
		return sighting{}
	}
	client, err := zkmeta.Open(zkmeta.Config{Connect: v.addr, Dial: v.dialer()})
	if err != nil {
		return sighting{}
	}
	defer v.closing.Go(client.Close)
	chroot, _, err := client.Chroot(ctx)
	if !sessionGranted(err) {
		return sighting{}
	}
	if elsewhere := chrootError(err); elsewhere != nil && len(elsewhere.Found) > 0 {
		chroot = elsewhere.Found[0]
	}
	return sighting{service: zooKeeperService, chroot: chroot}
}
