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

// visit takes one address through the stages, up to the first that does not pass.
type visit struct {
	*exam
	addr string
	// hook is the settings' own way to dial, if they have one.
	hook dialFunc
	tls  *tls.Config
	// prefix leads the names of the TLS settings for this kind of server.
	prefix string
	// live, if set, gets each check that passes at once.
	live func(Check)

	passed  []Check
	stopped *Check
	// expiring is set if the server's certificate is near its end.
	expiring *Check

	// What a broker that was reached gave.
	greeting kafka.Greeting
	client   *kafka.Client
	cluster  kafka.Topology
	// What a ZooKeeper that was reached gave.
	zooKeeper *zkmeta.Client
}

func (v *visit) pass(check Check) {
	if v.live != nil {
		v.live(check)
	} else {
		v.passed = append(v.passed, check)
	}
}

// stop returns false, for its caller to return.
func (v *visit) stop(check Check) bool {
	v.stopped = &check
	return false
}

func (v *visit) host() string {
	host, _, _ := net.SplitHostPort(v.addr)
	return host
}

func (v *visit) dialer() dialFunc {
	if v.hook != nil {
		return v.hook
	}
	return (&net.Dialer{Resolver: v.Resolver}).DialContext
}

// resolve skips a name that a proxy or a rewriting may take elsewhere: what it means here says nothing.
func (v *visit) resolve(ctx context.Context) bool {
	if _, err := netip.ParseAddr(v.host()); err == nil || v.hook != nil {
		return true
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, v.patience)
	defer cancel()
	ips, err := v.Resolver.LookupHost(ctx, v.host())
	if err != nil {
		return v.stop(v.unresolved(v.host(), err, start))
	}
	v.pass(stageDNS.passed("%s resolves to %s.", v.host(), some(ips)))
	return true
}

func (v *visit) unresolved(name string, err error, start time.Time) Check {
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return stageDNS.failed("The name %s does not resolve on this machine.", name).
			then("Check its spelling. A name from inside Docker, Kubernetes or a VPN means nothing outside.")
	}
	const next = "Check this machine's network, VPN and name servers."
	if timedOut(err) {
		return v.silence(stageDNS.failed("The name server does not answer for %s.", name).then(next), start)
	}
	return stageDNS.failed("The name %s could not be looked up.", name).citing(err).then(next)
}

// connect returns nil if the visit stops here.
func (v *visit) connect(ctx context.Context) net.Conn {
	if !v.resolve(ctx) {
		return nil
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, v.patience)
	defer cancel()
	conn, err := v.dialer()(ctx, "tcp", v.addr)
	if err != nil {
		v.stop(v.unconnected(err, start))
		return nil
	}
	connected := stageTCP.passed("%s accepts a connection, in %s.", v.addr, human.Duration(time.Since(start)))
	if remote := conn.RemoteAddr().String(); v.hook != nil && remote != v.addr {
		connected = connected.because("It goes by way of %s.", remote)
	}
	v.pass(connected)
	return conn
}

func (v *visit) unconnected(err error, start time.Time) Check {
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		err = dial.Err // the rest repeats the address
	}
	var check Check
	dns, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case unresolved:
		check = v.unresolved(dns.Name, err, start)
	case timedOut(err):
		check = v.silence(stageTCP.failed("%s does not answer a connection.", v.addr).
			then("A firewall drops it, or the host is down or on a network that this machine cannot reach."), start)
	case !strings.Contains(err.Error(), "refused"): // the error's number differs between systems
		return stageTCP.failed("%s cannot be reached.", v.addr).citing(err).then("Check the route to it, and any VPN or proxy.")
	case v.hook != nil:
		check = stageTCP.failed("The connection to %s is refused.", v.addr).
			then("Check that the server runs, and so does the port-forward or proxy on the way.")
	default:
		return stageTCP.failed("Nothing listens at %s: the connection is refused.", v.addr).then("Check the port, and that the server runs.")
	}
	if v.hook != nil {
		return check.citing(err) // only it tells which way was taken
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

// race runs visits side by side, so that one that hangs holds up nothing.
type race struct {
	ended   chan *visit
	pending int
	// lost are the visits that have stopped short so far.
	lost []*visit
}

func newRace() *race { return &race{ended: make(chan *visit)} }

// start must be followed by calls of next until none is pending.
func (r *race) start(ctx context.Context, v *visit, walk func(*visit, context.Context) bool) {
	r.pending++
	go func() {
		walk(v, ctx)
		r.ended <- v
	}()
}

// next returns the next visit that gets through, or nil when none is pending or impatience has come.
func (r *race) next(impatience <-chan time.Time) *visit {
	for r.pending > 0 {
		select {
		case <-impatience:
			return nil
		case v := <-r.ended:
			r.pending--
			if v.stopped == nil {
				return v
			}
			r.lost = append(r.lost, v)
		}
	}
	return nil
}

// rest waits for all, and returns those that got through meanwhile.
func (r *race) rest() (through []*visit) {
	for v := r.next(nil); v != nil; v = r.next(nil) {
		through = append(through, v)
	}
	return through
}
