package cluster

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/internal/config"
	"kwhere/zkmeta"
)

func TestListenerIsChosenByProtocolOrName(t *testing.T) {
	var brokers []zkmeta.Broker
	for _, host := range []string{"a", "b"} {
		brokers = append(brokers, zkmeta.Broker{Endpoints: []zkmeta.Endpoint{
			{Listener: "SECURE", Protocol: "SSL", Host: host, Port: 1},
			{Listener: "INSIDE", Protocol: "PLAINTEXT", Host: host, Port: 2},
			{Listener: "OUTSIDE", Protocol: "PLAINTEXT", Host: host, Port: 3},
		}})
	}
	for _, c := range []struct{ protocol, listener, want string }{
		{"PLAINTEXT", "", "[a:2 b:2 a:3 b:3]"},
		{"SSL", "", "[a:1 b:1]"},
		{"PLAINTEXT", "outside", "[a:3 b:3]"},
		{"PLAINTEXT", "nope", "--listener can be SECURE (SSL), INSIDE (PLAINTEXT), OUTSIDE (PLAINTEXT)"},
		{"SASL_SSL", "", "no broker has a SASL_SSL listener"},
	} {
		addrs, err := ListenerAddrs(brokers, config.Settings{SecurityProtocol: c.protocol, Listener: c.listener})
		if got := fmt.Sprint(addrs, err); !strings.Contains(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.protocol, c.listener, got, c.want)
		}
	}
}
