// Package deadletter reads the headers with which frameworks say where a failed record came from, and why it failed.
package deadletter

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"kwhere/kafka/record"
)

// Writer is the framework that wrote a dead letter.
type Writer string

// The writers.
const (
	Connect     Writer = "Kafka Connect"
	Streams     Writer = "Kafka Streams"
	ShareGroup  Writer = "a share group"
	Spring      Writer = "Spring"
	SpringRetry Writer = "Spring's retry topics" // these name the record that failed first, not the retry before
)

// Failure is what a record's headers claim about one failure. Nothing in them names a cluster, and an application
// that forwards headers forwards these too: compare with the source record before you call a link certain.
type Failure struct {
	Writer    Writer
	Topic     string
	Partition int32 // negative if unknown
	Offset    int64 // negative if unknown
	Timestamp int64 // the source record's, or record.NoTimestamp
	// Group is empty if unknown. A connector's is its default one, connect-NAME.
	Group     string
	Connector string

	Exception, Cause    string // class names
	Message, StackTrace string
}

// layout names one writer's headers. A field may have several names, of which the first one present counts.
type layout struct {
	writer                              Writer
	prefixes                            []string // of all its headers
	topic, partition, offset, timestamp string
	group, connector                    string
	exception, cause, message, trace    []string
	binary                              bool // numbers are big-endian, not decimal text
}

func spring(writer Writer, prefix string, others ...string) layout {
	both := func(name string) []string { return []string{prefix + name, prefix + "key-" + name} }
	return layout{
		writer: writer, binary: true, prefixes: append(others, prefix+"original-", prefix+"exception-", prefix+"key-exception-"),
		topic: prefix + "original-topic", partition: prefix + "original-partition", offset: prefix + "original-offset",
		timestamp: prefix + "original-timestamp", group: "kafka_dlt-original-consumer-group",
		exception: both("exception-fqcn"), cause: both("exception-cause-fqcn"),
		message: both("exception-message"), trace: both("exception-stacktrace"),
	}
}

var layouts = []layout{
	{
		writer: Connect, prefixes: []string{"__connect.errors."},
		topic: "__connect.errors.topic", partition: "__connect.errors.partition", offset: "__connect.errors.offset",
		connector: "__connect.errors.connector.name", exception: []string{"__connect.errors.exception.class.name"},
		message: []string{"__connect.errors.exception.message"}, trace: []string{"__connect.errors.exception.stacktrace"},
	},
	{
		writer: Streams, prefixes: []string{"__streams.errors."},
		topic: "__streams.errors.topic", partition: "__streams.errors.partition", offset: "__streams.errors.offset",
		exception: []string{"__streams.errors.exception"}, message: []string{"__streams.errors.message"},
		trace: []string{"__streams.errors.stacktrace"},
	},
	{
		writer: ShareGroup, prefixes: []string{"__dlq.errors."},
		topic: "__dlq.errors.topic", partition: "__dlq.errors.partition", offset: "__dlq.errors.offset",
		group: "__dlq.errors.group", message: []string{"__dlq.errors.message"},
	},
	spring(Spring, "kafka_dlt-"),
	spring(SpringRetry, "kafka_", "retry_topic-"),
}

// Latest returns the failure that made this record a dead letter, if it is one.
func Latest(headers []record.Header) (Failure, bool) {
	all := Failures(headers)
	if len(all) == 0 {
		return Failure{}, false
	}
	return all[len(all)-1], true
}

// Failures returns every failure that the headers tell of, oldest first.
// Writers append their headers, so a record that failed twice has two sets.
func Failures(headers []record.Header) (all []Failure) {
	for i, h := range headers {
		for j := range layouts {
			if l := &layouts[j]; h.Key == l.topic && len(h.Value) > 0 {
				all = append(all, l.read(headers, i))
			}
		}
	}
	return all
}

// read reads the set of headers whose topic is at headers[at].
func (l *layout) read(headers []record.Header, at int) Failure {
	isTopic := func(h record.Header) bool { return h.Key == l.topic }
	end := len(headers)
	if next := slices.IndexFunc(headers[at+1:], isTopic); next >= 0 {
		end = at + 1 + next
	}
	// Every writer puts the place after the topic. With one set the order does not matter.
	place := headers[at:end]
	if end == len(headers) && !slices.ContainsFunc(headers[:at], isTopic) {
		place = headers
	}
	f := Failure{
		Writer: l.writer, Topic: string(headers[at].Value),
		Partition: int32(l.number(place, l.partition, math.MaxInt32)), Offset: l.number(place, l.offset, math.MaxInt64),
		Timestamp: l.number(place, l.timestamp, math.MaxInt64), Group: last(place, l.group), Connector: last(place, l.connector),
	}
	if f.Connector != "" {
		f.Group = "connect-" + f.Connector
	}
	// Streams writes the error before the topic, and Spring removes earlier errors. So only the latest is sure to be this set's.
	if end == len(headers) {
		f.Exception, f.Cause = last(headers, l.exception...), last(headers, l.cause...)
		f.Message, f.StackTrace = last(headers, l.message...), last(headers, l.trace...)
	}
	return f
}

// last returns the last value of the first name that is present.
func last(headers []record.Header, names ...string) string {
	for _, name := range names {
		for _, h := range slices.Backward(headers) {
			if name != "" && h.Key == name {
				return string(h.Value)
			}
		}
	}
	return ""
}

// number returns -1 for a header that is missing, malformed or above limit.
func (l *layout) number(headers []record.Header, name string, limit int64) int64 {
	value := last(headers, name)
	// A binary number starts with a byte far below '0', so text is never mistaken for one.
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err == nil:
	case l.binary && len(value) == 4:
		n = int64(int32(binary.BigEndian.Uint32([]byte(value))))
	case l.binary && len(value) == 8:
		n = int64(binary.BigEndian.Uint64([]byte(value)))
	default:
		return -1
	}
	if n < 0 || n > limit {
		return -1
	}
	return n
}

// Strip returns the headers without those that tell of a failure.
func Strip(headers []record.Header) []record.Header {
	return slices.DeleteFunc(slices.Clone(headers), func(h record.Header) bool {
		return slices.ContainsFunc(layouts, func(l layout) bool {
			return slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(h.Key, prefix) })
		})
	})
}
