package config

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka/producer"
)

// kcatFileName recognises a kcat config by its name, for when its settings could also be Java's.
var kcatFileName = lazyregexp.New(`(?i)(^|[^a-z])(kcat|kafkacat|librdkafka)`)

// kcatTopicNames are the producer's settings that kcat also takes after "topic.".
var kcatTopicNames = []string{
	"acks", "request.required.acks", "request.timeout.ms", "message.timeout.ms", "delivery.timeout.ms",
	"partitioner", "compression.codec", "compression.type",
}

func withoutTopicPrefix(name string) string {
	if rest, found := strings.CutPrefix(name, "topic."); found && slices.Contains(kcatTopicNames, rest) {
		return rest
	}
	return name
}

// kcatPartitioner is the default for a kcat config that names no partitioner, so that a key goes where kcat sends it.
var kcatPartitioner = value{name: "partitioner", text: "consistent_random", isDefault: true}

// fromLibrdkafka reports whether a setting has librdkafka's meaning rather than Java's.
func (v value) fromLibrdkafka() bool { return v.inKcatFile || javaName(v.name) != v.name }

var maxMillis = strconv.Itoa(math.MaxInt32)

// librdkafkaValues translates, for each of Java's names, the values that have a special meaning to librdkafka.
var librdkafkaValues = map[string]map[string]string{
	"delivery.timeout.ms":  {"0": maxMillis},
	"metadata.max.age.ms":  {"-1": maxMillis, "0": maxMillis},
	"send.buffer.bytes":    {"0": "-1"},
	"receive.buffer.bytes": {"0": "-1"},
	"partitioner.class":    {"fnv1a_random": "fnv1a"},
}

func (v value) javaValue() string {
	if text, special := librdkafkaValues[javaName(v.name)][v.text]; special && v.fromLibrdkafka() {
		return text
	}
	return v.text
}

// fitRequestTimeout caps the request timeout at librdkafka's message.timeout.ms, which may be the shorter of the two. Java's
// delivery.timeout.ms may not.
func (r *resolver) fitRequestTimeout() {
	timeout := r.peek("delivery.timeout.ms")
	if !timeout.given() || !timeout.fromLibrdkafka() {
		return
	}
	config := producer.DefaultConfig()
	for name, text := range r.Producer {
		_ = config.Set(name, text) // a bad value is reported when a command produces
	}
	if room := config.DeliveryTimeout - config.Linger; room >= time.Millisecond && room < config.RequestTimeout {
		r.Producer["request.timeout.ms"] = strconv.FormatInt(room.Milliseconds(), 10)
	}
}
