package producer

import (
	"errors"
	"strings"
	"testing"
	"time"

	"kwhere/kafka/partitioner"
)

func TestSettingsReadBackAsTheyWereSet(t *testing.T) {
	want := map[string]string{
		"acks": "1", "batch.size": "1", "linger.ms": "0.5", "buffer.memory": "3", "max.block.ms": "4", "max.request.size": "5",
		"max.in.flight.requests.per.connection": "6", "send.buffer.bytes": "-1", "receive.buffer.bytes": "8",
		"compression.type": "zstd", "enable.idempotence": "false", "retries": "9", "request.timeout.ms": "10",
		"delivery.timeout.ms": "11", "retry.backoff.ms": "12", "retry.backoff.max.ms": "13", "metadata.max.age.ms": "14",
		"partitioner.class": "crc32", "partitioner.ignore.keys": "true",
	}
	for _, byAlias := range []bool{false, true} {
		config := DefaultConfig()
		for _, s := range config.Settings() {
			name := s.Name
			if byAlias && len(s.Aliases) > 0 {
				name = s.Aliases[0]
			}
			if err := config.Set(name, want[s.Name]); err != nil {
				t.Fatal(err)
			}
		}
		for _, s := range config.Settings() {
			if s.Value != want[s.Name] {
				t.Errorf("%s is %s, want %s", s.Name, s.Value, want[s.Name])
			}
		}
	}
}

func TestBadValuesAreNamedAndChangeNothing(t *testing.T) {
	for _, pair := range []string{
		"acks=2", "batch.size=16k", "batch.size=-1", "linger.ms=1s", "linger.ms=NaN", "send.buffer.bytes=-2", "compression.type=brotli",
		"enable.idempotence=yes", "max.in.flight=0", "delivery.timeout.ms=0", "partitioner.class=com.example.Mine",
	} {
		config := DefaultConfig()
		name, value, _ := strings.Cut(pair, "=")
		if err := config.Set(name, value); err == nil || !strings.HasPrefix(err.Error(), pair+": ") || config != DefaultConfig() {
			t.Errorf("%s: %v", pair, err)
		}
	}
	if err := new(Config).Set("linger", "1"); !errors.Is(err, ErrUnknownSetting) {
		t.Errorf("an unknown name: %v", err)
	}
	if new(Config).Validate() == nil {
		t.Error("the zero Config passed")
	}
}

func TestConflicts(t *testing.T) {
	for _, conflict := range []string{"acks=1", "acks=0", "retries=0", "max.in.flight=6"} {
		if c := configWith(t, conflict); c.Validate() != nil || c.Idempotent() {
			t.Errorf("%s should turn default idempotence off", conflict)
		}
		err := configWith(t, conflict+" enable.idempotence=true").Validate()
		if err == nil || !strings.Contains(err.Error(), conflict[:4]) {
			t.Errorf("%s with idempotence asked for: %v", conflict, err)
		}
	}
	for _, conflict := range []string{"delivery.timeout.ms=30004", "buffer.memory=16383"} {
		if configWith(t, conflict).Validate() == nil {
			t.Errorf("%s passed", conflict)
		}
	}
	if c := configWith(t, "linger.ms=600000"); c.Validate() != nil || c.deliveryTimeout() != 630*time.Second {
		t.Errorf("the default delivery time-out did not give way: %v", c.Validate())
	}
	if err := configWith(t, "linger.ms=9223372036854775807").Validate(); err != nil {
		t.Error(err)
	}
}

func TestJavaPartitionerClasses(t *testing.T) {
	const prefix = "partitioner.class=org.apache.kafka.clients.producer."
	for class, want := range map[string]Config{
		"internals.DefaultPartitioner": {Partitioner: partitioner.Murmur2},
		"UniformStickyPartitioner":     {Partitioner: partitioner.Murmur2Sticky, IgnoreKeys: true},
		"RoundRobinPartitioner":        {Partitioner: partitioner.RoundRobin},
	} {
		if got := configWith(t, prefix+class); got.Partitioner != want.Partitioner || got.IgnoreKeys != want.IgnoreKeys {
			t.Errorf("%s: %s, ignoring keys: %v", class, got.Partitioner, got.IgnoreKeys)
		}
	}
}
