// Package token gets bearer tokens for SASL: from an OpenID provider, a command, a file, or AWS.
// It keeps none; the Kafka client does that.
package token

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/config/secret"
	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// Source gets a new token.
type Source = func(context.Context) (kafka.Token, error)

// From reads a bare token, or JSON as an OpenID provider writes it, afresh each time.
func From(value secret.Value) Source {
	return func(ctx context.Context) (kafka.Token, error) {
		text, err := value.Get(ctx)
		if err != nil {
			return kafka.Token{}, fmt.Errorf("no token: %w", err)
		}
		return parse(text, time.Now())
	}
}

// bearerToken is the syntax of RFC 6750.
var bearerToken = lazyregexp.New(`^[\w.~+/-]+=*$`)

func parse(text string, now time.Time) (kafka.Token, error) {
	token := kafka.Token{Value: strings.TrimSpace(text)}
	var reply struct {
		Standard  string      `json:"access_token"`
		Azure     string      `json:"accessToken"`
		Short     string      `json:"token"`
		ExpiresIn json.Number `json:"expires_in"`
	}
	if json.Unmarshal([]byte(text), &reply) == nil {
		token.Value = cmp.Or(reply.Standard, reply.Azure, reply.Short)
		if seconds, err := reply.ExpiresIn.Float64(); err == nil && seconds > 0 {
			token.Expires = now.Add(time.Duration(seconds) * time.Second)
		}
	}
	if !bearerToken.MatchString(token.Value) {
		return kafka.Token{}, errors.New("no token: the answer is neither a token alone nor JSON with an access_token")
	}
	if token.Expires.IsZero() {
		token.Expires = expiryOfJWT(token.Value)
	}
	return token, nil
}

// expiryOfJWT is zero for any other kind of token. The signature is the broker's to check.
func expiryOfJWT(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expiry <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Expiry), 0)
}
