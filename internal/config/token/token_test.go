package token

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Unix(1000, 0)
	jwt := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":2000}`)) + ".c2ln"
	for text, want := range map[string]struct {
		value  string
		expiry int64
	}{
		"opaque==\r\n":                           {"opaque==", time.Time{}.Unix()},
		jwt:                                      {jwt, 2000},
		`{"accessToken":"` + jwt + `"}`:          {jwt, 2000},
		`{"access_token":"a","expires_in":"60"}`: {"a", 1060},
	} {
		if got, err := parse(text, now); err != nil || got.Value != want.value || got.Expires.Unix() != want.expiry {
			t.Errorf("%s gives %q, %v, %v", text, got.Value, got, err)
		}
	}
	for _, text := range []string{"Please log in: hunter2", `{"id_token":"hunter2"}`, "hunter2\x01a=b"} {
		if _, err := parse(text, now); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestProvider(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch id, secret, _ := r.BasicAuth(); id {
		case "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "known":
			fmt.Fprintf(w, `{"access_token":"%s.%s"}`, r.PostFormValue("grant_type"), r.PostFormValue("scope"))
		default:
			http.Error(w, `{"error":"invalid_client","error_description":"not `+secret+`"}`, http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	endpoint, _ := url.Parse(server.URL + "?key=hunter2")
	for id, want := range map[string]string{"known": "client_credentials.kafka", "moved": "HTTP 307", "other": "HTTP 401, invalid_client"} {
		token, err := Provider{Endpoint: endpoint, ClientID: id, ClientSecret: "hunter2", Scope: "kafka"}.Token(t.Context())
		if got := fmt.Sprint(token.Value, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %s, want %s", id, got, want)
		}
	}
}

func TestRegionOf(t *testing.T) {
	for addr, want := range map[string]string{
		"b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098":     "eu-west-1",
		"boot-abc.c1.kafka-serverless.us-east-2.amazonaws.com:9098": "us-east-2",
		"localhost:9098": "",
	} {
		if got := RegionOf(addr); got != want {
			t.Errorf("%s is in %q, want %q", addr, got, want)
		}
	}
}
