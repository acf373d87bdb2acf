package deadletter

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"kwhere/kafka/record"
)

func headers(pairs ...string) (all []record.Header) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, record.Header{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return all
}

func TestFailures(t *testing.T) {
	const three, long = "\x00\x00\x00\x03", "\x00\x00\x00\x00\x00\x00\x12\x67"
	for name, c := range map[string]struct {
		headers []record.Header
		want    []Failure
	}{
		"none": {headers("trace", "1", "kafka_dlt-exception-message", "no topic"), nil},
		"Connect": {
			headers("__connect.errors.topic", "in", "__connect.errors.partition", "3", "__connect.errors.offset", "4711",
				"__connect.errors.connector.name", "s3", "__connect.errors.exception.message", "no"),
			[]Failure{{
				Writer: Connect, Topic: "in", Partition: 3, Offset: 4711, Timestamp: -1,
				Group: "connect-s3", Connector: "s3", Message: "no",
			}},
		},
		"Streams, from a punctuator": {
			headers("__streams.errors.exception", "E", "__streams.errors.topic", "in", "__streams.errors.partition", "-1",
				"__streams.errors.offset", "x"),
			[]Failure{{Writer: Streams, Topic: "in", Partition: -1, Offset: -1, Timestamp: -1, Exception: "E"}},
		},
		"a share group, in any order": {
			headers("__dlq.errors.offset", "5", "__dlq.errors.group", "g", "__dlq.errors.topic", "in", "__dlq.errors.partition", "0"),
			[]Failure{{Writer: ShareGroup, Topic: "in", Offset: 5, Timestamp: -1, Group: "g"}},
		},
		"Spring twice, the second time without an offset": {
			headers("kafka_dlt-original-topic", "in", "kafka_dlt-original-partition", three, "kafka_dlt-original-offset", long,
				"kafka_dlt-original-consumer-group", "first", "kafka_dlt-original-topic", "in.DLT", "kafka_dlt-original-partition", "1234",
				"kafka_dlt-key-exception-message", "bad key"),
			[]Failure{
				{Writer: Spring, Topic: "in", Partition: 3, Offset: 4711, Timestamp: -1, Group: "first"},
				{Writer: Spring, Topic: "in.DLT", Partition: 1234, Offset: -1, Timestamp: -1, Message: "bad key"},
			},
		},
	} {
		if diff := cmp.Diff(c.want, Failures(c.headers)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestStripKeepsTheApplicationsHeaders(t *testing.T) {
	given := headers("kafka_original-topic", "in", "kafka_correlationId", "7", "retry_topic-attempts", "2", "__connect.errors.stage", "PUT",
		"kafka_dlt-original-consumer-group", "g", "traceparent", "00")
	if diff := cmp.Diff(headers("kafka_correlationId", "7", "traceparent", "00"), Strip(given)); diff != "" {
		t.Error(diff)
	}
}
