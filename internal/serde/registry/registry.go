// Package registry reads schemas from a Confluent-compatible Schema Registry.
// It never writes, and its errors never hold credentials.
package registry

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

	"github.com/twmb/franz-go/pkg/sr"
)

// Config says how to reach a registry.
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

// A Client is safe for concurrent use.
type Client struct {
	name        string // the URLs without credentials
	api         *sr.Client
	apicurio    *sr.Client // its own API; nil for any other registry
	http        *http.Client
	loginAdvice string
}

var (
	// ErrNotFound means that the registry answered, and has no such schema.
	ErrNotFound = errors.New("not in the registry")
	// ErrUnavailable means that a request for any other schema would fail too.
	ErrUnavailable = errors.New("cannot use the registry")
)

// New checks the configuration. It makes no connection yet.
func New(cfg Config) (*Client, error) {
	var urls, names []string
	for _, text := range splitURLs(cfg.URL) {
		u, err := parseURL(text)
		if err != nil {
			return nil, err
		}
		user := u.User
		if user == nil && cfg.Username != "" {
			user = url.UserPassword(cfg.Username, cfg.Password)
		}
		u.User = nil
		names = append(names, u.String())
		u.User = user
		urls = append(urls, u.String())
	}
	transport := &http.Transport{TLSClientConfig: cfg.TLS.Clone(), DialContext: cfg.Dial, IdleConnTimeout: 30 * time.Second}
	if cfg.Dial == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	client := &http.Client{Transport: transport, Timeout: cmp.Or(cfg.Timeout, 5*time.Second), CheckRedirect: sameHost}
	c := &Client{name: strings.Join(names, ","), http: client, loginAdvice: cfg.LoginAdvice}
	var err error
	c.api, err = sr.NewClient(sr.URLs(urls...), sr.HTTPClient(client), sr.UserAgent("kwhere"))
	if own := apicurioURLs(urls); own != nil && err == nil {
		c.apicurio, err = sr.NewClient(sr.URLs(own...), sr.HTTPClient(client), sr.UserAgent("kwhere"), sr.PreReq(acceptAnything))
	}
	return c, err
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
		return nil, errors.New("the registry's URL is not valid: write http[s]://[user:password@]host[:port], " +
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

// Close closes idle connections. The client can still be used.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// explain rewrites an error of the library, whose own text has the URL and user name.
func (c *Client) explain(what string, err error) error {
	unavailable := func(cause string) error { return fmt.Errorf("%w at %s: %s", ErrUnavailable, c.name, cause) }
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w at %s: %w", ErrUnavailable, c.name, failed.Err)
	}
	answer, ok := errors.AsType[*sr.ResponseError](err)
	switch {
	case !ok:
		return unavailable("its answer is not a Schema Registry's; check the URL")
	case answer.StatusCode == http.StatusUnauthorized:
		return unavailable("it wants a valid user and password (HTTP 401); " +
			cmp.Or(c.loginAdvice, "give them as user:password@ in the URL"))
	case answer.StatusCode == http.StatusForbidden:
		return fmt.Errorf("the registry at %s denies access to %s (HTTP 403); check the user, the password and their rights", c.name, what)
	case answer.ErrorCode/100 == http.StatusNotFound, answer.ErrorCode == http.StatusNotFound && c.IsApicurio():
		return fmt.Errorf("%s is %w at %s", what, ErrNotFound, c.name)
	case answer.ErrorCode/100 == http.StatusUnprocessableEntity:
		return fmt.Errorf("the registry at %s refuses the request for %s (error %d)", c.name, what, answer.ErrorCode)
	}
	return unavailable(fmt.Sprintf("it answers HTTP %d %s", answer.StatusCode, http.StatusText(answer.StatusCode)))
}
