package config

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

// signedFor checks a token's Signature Version 4, as MSK would, and returns its credential scope.
func signedFor(message, secretKey string) (string, error) {
	token := strings.Trim(strings.TrimPrefix(message, "n,,\x01auth=Bearer "), "\x01")
	text, _ := base64.RawURLEncoding.DecodeString(token)
	request, err := url.Parse(string(text))
	if err != nil {
		return "", err
	}
	query := request.Query()
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	_, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	canonical := fmt.Sprintf("GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), request.Host, sha256.Sum256(nil))
	signed := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"), signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != signature || query.Get("Action") != "kafka-cluster:Connect" {
		return "", errors.New("access denied")
	}
	return scope, nil
}

// mskStandIn is a broker that admits tokens signed with one key for one region.
func mskStandIn(t *testing.T, secretKey, region string) string {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	check(t, err)
	t.Cleanup(broker.Close)
	broker.ControlKey(kmsg.SASLHandshake.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return req.ResponseKind(), nil, req.(*kmsg.SASLHandshakeRequest).Mechanism == "OAUTHBEARER"
	})
	broker.ControlKey(kmsg.SASLAuthenticate.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		reply := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		scope, _ := signedFor(string(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), secretKey)
		if !strings.HasSuffix(scope, "/"+region+"/kafka-cluster/aws4_request") {
			reply.SASLAuthBytes = []byte(`{"status":"invalid_token"}`)
		}
		return reply, nil, true
	})
	return broker.ListenAddrs()[0]
}

// The keys are given, so that AWS's own search for credentials never starts.
func TestMSKLoginAgainstAStandIn(t *testing.T) {
	addr := mskStandIn(t, password, "eu-west-1")
	for key, want := range map[string]error{password: nil, "other": kafka.ErrAuthentication} {
		inNewHome(t, map[string]string{"client": "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=AWS_MSK_IAM\naws.region=eu-west-1\n" +
			"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n" +
			`sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required ` +
			`awsRoleAccessKeyId="AKIDEXAMPLE" awsRoleSecretAccessKey="` + key + `";`})
		s := resolved(t, Flags{Brokers: addr, Properties: "client"})
		client := kafka.NewClient(s.Kafka)
		defer client.Close()
		if _, err := client.Brokers(t.Context()); !errors.Is(err, want) || len(s.Notes) > 0 {
			t.Errorf("got %v and the notes %q, want %v", err, s.Notes, want)
		}
	}
}
