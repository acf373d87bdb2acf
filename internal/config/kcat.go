package config

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/kafka/producer"
)

// kcatFileName tells a kcat config whose settings could also be Java's.
var kcatFileName = regexp.MustCompile(`(?i)(^|[^a-z])(kcat|kafkacat|librdkafka)`)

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

// kcatPartitioner stands in for a kcat config that names none, so that a key goes where kcat sends it.
var kcatPartitioner = value{name: "partitioner", text: "consistent_random", isDefault: true}

// fromLibrdkafka reports a setting that is meant as librdkafka means it.
func (v value) fromLibrdkafka() bool { return v.inKcatFile || javaName(v.name) != v.name }

var forEver = strconv.Itoa(math.MaxInt32)

// librdkafkaValues translates, for each of Java's names, the values that have a special meaning to librdkafka.
var librdkafkaValues = map[string]map[string]string{
	"delivery.timeout.ms":  {"0": forEver},
	"metadata.max.age.ms":  {"-1": forEver, "0": forEver},
	"send.buffer.bytes":    {"0": "-1"},
	"receive.buffer.bytes": {"0": "-1"},
	"partitioner.class":    {"fnv1a_random": "fnv1a"},
}

func (v value) inJavaTerms() string {
	if text, special := librdkafkaValues[javaName(v.name)][v.text]; special && v.fromLibrdkafka() {
		return text
	}
	return v.text
}

// fitRequestTimeout shortens requests to librdkafka's message.timeout.ms. Unlike
// Java's delivery.timeout.ms, that may be less than the time that a request has.
func (r *resolver) fitRequestTimeout() {
	timeout := r.peek("delivery.timeout.ms")
	if !timeout.given() || !timeout.fromLibrdkafka() {
		return
	}
	config := producer.DefaultConfig()
	for name, text := range r.Producer {
		_ = config.Set(name, text) // whoever produces is told of a bad one
	}
	if room := config.DeliveryTimeout - config.Linger; room >= time.Millisecond && room < config.RequestTimeout {
		r.Producer["request.timeout.ms"] = strconv.FormatInt(room.Milliseconds(), 10)
	}
}
