// Package registry is a client of a Confluent-compatible Schema Registry.
// Its errors never hold credentials.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"kwhere/internal/httpapi"
)

// Config says how to reach a registry.
type Config = httpapi.Config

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
	servers, err := cfg.Servers()
	if err != nil {
		return nil, fmt.Errorf("the registry's %w", err)
	}
	var urls []string
	for _, server := range servers {
		urls = append(urls, server.String())
	}
	client := cfg.Client()
	c := &Client{name: fmt.Sprint(cfg), http: client, loginAdvice: cfg.LoginAdvice}
	c.api, err = sr.NewClient(sr.URLs(urls...), sr.HTTPClient(client), sr.UserAgent("kwhere"))
	if own := apicurioURLs(urls); own != nil && err == nil {
		c.apicurio, err = sr.NewClient(sr.URLs(own...), sr.HTTPClient(client), sr.UserAgent("kwhere"), sr.PreReq(acceptAnything))
	}
	return c, err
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
