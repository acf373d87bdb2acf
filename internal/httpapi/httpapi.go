// Package httpapi reaches the HTTP services beside a cluster, such as a Schema Registry or Kafka Connect,
// so that a login goes only to its own server and is never printed.
package httpapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Config says how to reach a service.
type Config struct {
	// URL is http[s]://[user:password@]host[:port][/path], or several with commas, tried in turn.
	URL string
	// Username and Password serve where the URL has none.
	Username, Password string
	// LoginAdvice, if set, follows a refusal of those.
	LoginAdvice string
	TLS         *tls.Config
	// Dial, if set, makes every connection, and no proxy is used.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Timeout bounds each request. The default is 5 s.
	Timeout time.Duration
}

// Format prints the URLs without their users and passwords, whatever the verb.
func (c Config) Format(f fmt.State, _ rune) {
	var names []string
	for _, text := range splitURLs(c.URL) {
		if u, err := parseURL(text); err == nil {
			u.User = nil
			names = append(names, u.String())
		}
	}
	fmt.Fprint(f, strings.Join(names, ","))
}

// Servers returns the URLs, each with its login.
func (c Config) Servers() (servers []*url.URL, err error) {
	for _, text := range splitURLs(c.URL) {
		u, err := parseURL(text)
		if err != nil {
			return nil, err
		}
		if u.User == nil && c.Username != "" {
			u.User = url.UserPassword(c.Username, c.Password)
		}
		servers = append(servers, u)
	}
	return servers, nil
}

// Client returns a new HTTP client, which follows no redirect to another server.
func (c Config) Client() *http.Client {
	transport := &http.Transport{TLSClientConfig: c.TLS.Clone(), DialContext: c.Dial, IdleConnTimeout: 30 * time.Second}
	if c.Dial == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return &http.Client{Transport: transport, Timeout: cmp.Or(c.Timeout, 5*time.Second), CheckRedirect: sameHost}
}

// splitURLs splits only before a scheme, since a password may hold a comma.
func splitURLs(list string) []string {
	var urls []string
	for i, part := range strings.Split(list, ",") {
		if i == 0 || strings.Contains(part, "://") {
			urls = append(urls, part)
		} else {
			urls[len(urls)-1] += "," + part
		}
	}
	return urls
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	// An @ after the host means that a password with / ? or # was cut in two.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.Contains(u.Host, ",") || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("URL is not valid: write http[s]://[user:password@]host[:port], " +
			"with / ? # and % in a password as %2F %3F %23 and %25")
	}
	return u, nil
}

func sameHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return fmt.Errorf("it redirects to %s://%s: give that URL if it is right", next.URL.Scheme, next.URL.Host)
	}
	return nil
}
