package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// endpoint is one address on its way through the stages, which ends at the first that does not pass.
type endpoint struct {
	*diagnosis
	addr string
	// customDial is set if the settings have a proxy or rewrite addresses.
	customDial dialFunc
	tls        *tls.Config
	// settingPrefix comes before the names of the TLS settings for this kind of server.
	settingPrefix string
	// live, if set, gets each check that passes at once.
	onPass func(Check)

	passed  []Check
	failure *Check
	// expiring is set if the server's certificate is near its end.
	expiring *Check

	// These are set once a broker has answered.
	greeting kafka.Greeting
	client   *kafka.Client
	cluster  kafka.Topology
	// zooKeeper is set once a ZooKeeper server has granted a session.
	zooKeeper *zkmeta.Client
}

func (ep *endpoint) pass(check Check) {
	if ep.onPass != nil {
		ep.onPass(check)
	} else {
		ep.passed = append(ep.passed, check)
	}
}

// stop records the check that did not pass. It returns false, for its caller to return.
func (ep *endpoint) stop(check Check) bool {
	ep.failure = &check
	return false
}

func (ep *endpoint) host() string {
	host, _, _ := net.SplitHostPort(ep.addr)
	return host
}

func (ep *endpoint) dialer() dialFunc {
	if ep.customDial != nil {
		return ep.customDial
	}
	return (&net.Dialer{Resolver: ep.Resolver}).DialContext
}

// resolve looks the host up, unless a proxy or a rewrite applies: the name may then mean something else on this machine.
func (ep *endpoint) resolve(ctx context.Context) bool {
	if _, err := netip.ParseAddr(ep.host()); err == nil || ep.customDial != nil {
		return true
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	ips, err := ep.Resolver.LookupHost(ctx, ep.host())
	if err != nil {
		return ep.stop(ep.explainDNSFailure(ep.host(), err, start))
	}
	ep.pass(stageDNS.passed("%s resolves to %s.", ep.host(), some(ips)))
	return true
}

func (ep *endpoint) explainDNSFailure(name string, err error, start time.Time) Check {
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return stageDNS.failed("The name %s does not resolve on this machine.", name).
			then("Check its spelling. A name from inside Docker, Kubernetes or a VPN means nothing outside.")
	}
	const next = "Check this machine's network, VPN and name servers."
	if timedOut(err) {
		return ep.timeoutVerdict(stageDNS.failed("The name server does not answer for %s.", name).then(next), start)
	}
	return stageDNS.failed("The name %s could not be looked up.", name).withError(err).then(next)
}

// connect runs the DNS and TCP stages. It returns nil if one fails.
func (ep *endpoint) connect(ctx context.Context) net.Conn {
	if !ep.resolve(ctx) {
		return nil
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	conn, err := ep.dialer()(ctx, "tcp", ep.addr)
	if err != nil {
		ep.stop(ep.explainDialFailure(err, start))
		return nil
	}
	connected := stageTCP.passed("%s accepts a connection, in %s.", ep.addr, human.Duration(time.Since(start)))
	if remote := conn.RemoteAddr().String(); ep.customDial != nil && remote != ep.addr {
		connected = connected.because("It goes by way of %s.", remote)
	}
	ep.pass(connected)
	return conn
}

func (ep *endpoint) explainDialFailure(err error, start time.Time) Check {
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		err = dial.Err // the rest repeats the address
	}
	var check Check
	dns, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case unresolved:
		check = ep.explainDNSFailure(dns.Name, err, start)
	case timedOut(err):
		check = ep.timeoutVerdict(stageTCP.failed("%s does not answer a connection.", ep.addr).
			then("A firewall drops it, or the host is down or on a network that this machine cannot reach."), start)
	case !strings.Contains(err.Error(), "refused"): // the error's number differs between systems
		return stageTCP.failed("%s cannot be reached.", ep.addr).withError(err).then("Check the route to it, and any VPN or proxy.")
	case ep.customDial != nil:
		check = stageTCP.failed("The connection to %s is refused.", ep.addr).
			then("Check that the server runs, and so does the port-forward or proxy on the way.")
	default:
		return stageTCP.failed("Nothing listens at %s: the connection is refused.", ep.addr).
			then("Check the port, and that the server runs.")
	}
	if ep.customDial != nil {
		return check.withError(err) // only it tells which way was taken
	}
	return check
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

// hungUp reports a connection that the other side closed or reset.
func hungUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "read" || op.Op == "write") {
		return !op.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// race checks endpoints side by side, so that one that hangs holds up no other.
type race struct {
	ended   chan *endpoint
	pending int
	// failed are the endpoints that have failed so far.
	failed []*endpoint
}

func newRace() *race { return &race{ended: make(chan *endpoint)} }

// start must be followed by calls of next until none is pending.
func (r *race) start(ctx context.Context, ep *endpoint, check func(*endpoint, context.Context) bool) {
	r.pending++
	go func() {
		check(ep, ctx)
		r.ended <- ep
	}()
}

// next returns the next endpoint that passes, or nil when none is pending or timeout fires.
func (r *race) next(timeout <-chan time.Time) *endpoint {
	for r.pending > 0 {
		select {
		case <-timeout:
			return nil
		case ep := <-r.ended:
			r.pending--
			if ep.failure == nil {
				return ep
			}
			r.failed = append(r.failed, ep)
		}
	}
	return nil
}

// rest waits for the pending endpoints, and returns those that pass.
func (r *race) rest() (working []*endpoint) {
	for ep := r.next(nil); ep != nil; ep = r.next(nil) {
		working = append(working, ep)
	}
	return working
}
