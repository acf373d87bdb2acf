package cli

import (
	"testing"

	"kwhere/internal/config"
	"kwhere/internal/console/topicrules"
	"kwhere/kafka/producer"
)

func TestProduceKeepsTheBuffersThatTheUserSized(t *testing.T) {
	rules, java := topicrules.Rules{MaxBatchBytes: 500_000}, producer.DefaultConfig()
	if c := forThroughput(java, config.Settings{}, rules); c.MaxBatchSize != 500_000 || c.SendBuffer != -1 || !c.Idempotent() {
		t.Errorf("the defaults are %+v", c)
	}
	for _, name := range []string{"send.buffer.bytes", "socket.send.buffer.bytes"} {
		given := config.Settings{Producer: map[string]string{"batch.size": "16384", name: "131072"}}
		if c := forThroughput(java, given, rules); c != java {
			t.Errorf("with %s, the user's settings became %+v", name, c)
		}
	}
}
