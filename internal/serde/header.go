package serde

import (
	"strconv"
	"strings"
	"time"

	"kwhere/kafka/record"
)

// Header reads a header's value. Frameworks write numbers there in binary, which show as numbers, and as times if the name says so.
func Header(h record.Header) Decoded {
	if f := prefixFrame(h.Value, true); f.framing == confluent && (h.Key == "__key_schema_id" || h.Key == "__value_schema_id") {
		return Decoded{Kind: Text, Data: []byte(f.String()), Raw: h.Value, Format: "schema", Converted: true}
	}
	n, ok := HeaderNumber(h)
	if !ok {
		return Detect(h.Value)
	}
	out := Decoded{Kind: JSON, Data: strconv.AppendInt(nil, n, 10), Raw: h.Value, Format: "number", Converted: true}
	if isLikelyTime(n) && strings.Contains(strings.ToLower(h.Key), "time") {
		out.Kind, out.Format, out.Data = Text, "time", time.UnixMilli(n).UTC().AppendFormat(nil, timeLayout)
	}
	return out
}

// HeaderNumber returns the big-endian integer in a header. Bytes cannot prove that they are a number, so it accepts only
// Spring's numeric headers, and an int or a long that starts with more zeros than an id or a hash would.
func HeaderNumber(h record.Header) (int64, bool) {
	size := len(h.Value)
	if size == 0 || size > Long.size() {
		return 0, false
	}
	var leadingZeros bool
	if size == Int.size() || size == Long.size() {
		leadingZeros = h.Value[0] == 0 && h.Value[size/Int.size()-1] == 0
	}
	if !leadingZeros && (!isSpringNumber(h.Key) || isText(h.Value)) {
		return 0, false
	}
	n := int64(int8(h.Value[0]))
	for _, b := range h.Value[1:] {
		n = n<<8 | int64(b)
	}
	return n, true
}

// isSpringNumber includes the times of retry topics, which have as few bytes as they need.
func isSpringNumber(name string) bool {
	if !strings.HasPrefix(name, "kafka_") && !strings.HasPrefix(name, "retry_topic-") {
		return false
	}
	switch name[strings.LastIndexByte(name, '-')+1:] {
	case "offset", "partition", "timestamp", "attempts":
		return true
	}
	return false
}
