package config

import (
	"strings"
	"testing"
)

func TestTheClientGetsTheCommandLinesAdvice(t *testing.T) {
	inNewHome(t, map[string]string{
		"client": "bootstrap.servers=a\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=u\nsasl.password=\"hunter2\"\n",
	})
	got := resolved(t, Flags{Properties: "client"}).Kafka.Advice
	for want, advice := range map[string]string{"--timeout": got.Timeout, "--rewrite": got.HostName, "the quotes count": got.Login} {
		if !strings.Contains(advice, want) {
			t.Errorf("the advice %q lacks %q", advice, want)
		}
	}
}
