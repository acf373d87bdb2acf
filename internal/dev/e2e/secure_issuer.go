package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

const (
	tokenAudience = "kafka"
	clientSecret  = "s3cret-of-every-client"
)

// tokenIssuer is an OpenID provider that knows the client credentials grant. The broker checks
// its signatures with the key that it serves.
type tokenIssuer struct {
	*httptest.Server
	key *rsa.PrivateKey
}

var base64URL = base64.RawURLEncoding.EncodeToString

func startTokenIssuer(t *testing.T) *tokenIssuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	routes := http.NewServeMux()
	issuer := &tokenIssuer{httptest.NewServer(routes), key}
	t.Cleanup(issuer.Close)
	routes.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"only","alg":"RS256","e":"AQAB","n":%q}]}`, base64URL(key.N.Bytes()))
	})
	routes.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		client, secret, _ := r.BasicAuth()
		if secret != clientSecret || r.PostFormValue("grant_type") != "client_credentials" {
			http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, issuer.token(client, tokenAudience, time.Hour))
	})
	return issuer
}

func (i *tokenIssuer) token(user, audience string, lifetime time.Duration) string {
	now := time.Now()
	claims := fmt.Sprintf(`{"sub":%q,"aud":%q,"scope":"kafka","iat":%d,"exp":%d}`, user, audience, now.Unix(), now.Add(lifetime).Unix())
	signed := base64URL([]byte(`{"alg":"RS256","kid":"only"}`)) + "." + base64URL([]byte(claims))
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, digest[:]) // fails only for a key that is too short
	return signed + "." + base64URL(signature)
}
