// Package tunnel reaches servers whose own addresses do not work from here: through
// port-forwards, by rewriting addresses, and through a SOCKS5 proxy.
package tunnel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/proxy"

	"kwhere/internal/text/lazyregexp"
)

// Tunnel opens TCP connections. TLS on top of them still verifies the server's original name.
type Tunnel struct {
	rules     []rule
	proxy     proxy.ContextDialer
	proxyAddr string
}

// rule redirects connections from one address to another. An empty port means "any" in from, and "the same" in to.
type rule struct{ from, to address }

type address struct{ host, port string }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

// AddRewrite adds a rule, written from=to. The first that matches an address wins.
func (t *Tunnel) AddRewrite(text string) error {
	from, to, _ := strings.Cut(text, "=")
	source, sourceOK := parseAddress(from)
	target, targetOK := parseAddress(to)
	if !sourceOK || !targetOK || strings.Contains(target.host, "*") {
		return errors.New("write advertised=reachable, as in kafka-0.kafka:9092=localhost:19092")
	}
	t.rules = append(t.rules, rule{source, target})
	return nil
}

var hostPattern = lazyregexp.New(`^[\w.*-]+$`)

func parseAddress(text string) (address, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), ""
	} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return address{}, false
	}
	return address{host, port}, hostPattern.MatchString(host) || net.ParseIP(host) != nil
}

// SetProxy sends every connection through a SOCKS5 proxy, which also looks up the names.
func (t *Tunnel) SetProxy(text string) error {
	const defaultPort = "1080"
	if !strings.Contains(text, "://") {
		text = "socks5://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "socks5" && u.Scheme != "socks5h" || u.Hostname() == "" ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return errors.New("write socks5://[user:password@]host:port, with / ? # and % in a password as %2F %3F %23 and %25")
	}
	var auth *proxy.Auth
	if u.User != nil {
		auth = &proxy.Auth{User: u.User.Username()}
		auth.Password, _ = u.User.Password()
	}
	t.proxyAddr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
	dialer, err := proxy.SOCKS5("tcp", t.proxyAddr, auth, nil)
	t.proxy, _ = dialer.(proxy.ContextDialer)
	return err
}

// Direct reports that there is neither a rule nor a proxy.
func (t *Tunnel) Direct() bool { return len(t.rules) == 0 && t.proxy == nil }

// Original returns an address that is rewritten to addr, or else addr. People give the local end of a port-forward as the
// broker, and no certificate has that name.
func (t *Tunnel) Original(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	for _, r := range t.rules {
		original := address{r.from.host, cmp.Or(r.from.port, port)}.String()
		if !strings.Contains(original, "*") && strings.EqualFold(t.Rewritten(original), addr) {
			return original
		}
	}
	return addr
}

// Rewritten returns the address that a connection to addr goes to.
func (t *Tunnel) Rewritten(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	for _, r := range t.rules {
		if matches, _ := path.Match(r.from.host, strings.ToLower(host)); matches && cmp.Or(r.from.port, port) == port {
			return address{r.to.host, cmp.Or(r.to.port, port)}.String()
		}
	}
	return addr
}

// Dial fails as a [net.Dialer] does, and adds the rewrite or the proxy to the error.
func (t *Tunnel) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	target := t.Rewritten(addr)
	conn, err := cmp.Or[proxy.ContextDialer](t.proxy, new(net.Dialer)).DialContext(ctx, network, target)
	if err == nil {
		return conn, nil
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	if t.proxy != nil {
		err = fmt.Errorf("through the proxy %s: %w", t.proxyAddr, err)
	}
	if target != addr {
		err = fmt.Errorf("rewritten to %s: %w", target, err)
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: err}
}
