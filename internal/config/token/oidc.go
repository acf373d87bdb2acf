package token

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

const maxResponseBytes = 1 << 20

// Provider is an OpenID provider's token endpoint, and our account there.
type Provider struct {
	Endpoint               *url.URL
	ClientID, ClientSecret string
	Scope, Audience        string
	TLS                    *tls.Config
	Timeout                time.Duration
	// LoginAdvice, if set, follows a refusal of the account.
	LoginAdvice string
}

// Token asks with the client credentials grant.
func (p Provider) Token(ctx context.Context) (kafka.Token, error) {
	asked := time.Now()
	answer, err := p.ask(ctx)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its text repeats the URL, whose query may hold a secret
	}
	if err != nil {
		return kafka.Token{}, fmt.Errorf("no token from %s: %w", p.Endpoint.Host, err)
	}
	return parse(string(answer), asked)
}

func (p Provider) ask(ctx context.Context) ([]byte, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	for name, value := range map[string]string{"scope": p.Scope, "audience": p.Audience} {
		if value != "" {
			form.Set(name, value)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.Endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth(p.ClientID, p.ClientSecret)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	client := http.Client{
		Transport:     &http.Transport{TLSClientConfig: p.TLS, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		Timeout:       p.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(reply.Body, maxResponseBytes))
	if reply.StatusCode != http.StatusOK {
		return nil, p.statusError(reply.StatusCode, answer)
	}
	return answer, err
}

var errorCode = lazyregexp.New(`^(invalid|unauthorized|unsupported|access)_[a-z_]+$`)

// statusError shows only the standard error code of the response, whose free text may repeat the secret.
func (p Provider) statusError(status int, answer []byte) error {
	why := fmt.Sprintf("HTTP %d", status)
	var reply struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(answer, &reply) == nil && errorCode.MatchString(reply.Error) {
		why += ", " + reply.Error
	}
	switch status {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("it refuses (%s): %s", why, cmp.Or(p.LoginAdvice, "check the client's id, secret and scope"))
	}
	return fmt.Errorf("it answers %s: check sasl.oauthbearer.token.endpoint.url", why)
}
