// Package recordjson writes a record as the JSON that consume prints and produce reads.
// It is written by hand because it sets the pace of consume and log dump.
package recordjson

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"kwhere/kafka/record"
)

// Open appends the fields that keep every byte of a record, and leaves the
// object open for more. An empty topic and a negative partition are unknown.
func Open(out []byte, topic string, partition int32, r *record.Record) []byte {
	out = append(out, `{"topic":`...)
	if topic == "" {
		out = append(out, "null"...)
	} else {
		out = AppendName(out, topic)
	}
	out = appendKnownInt(append(out, `,"partition":`...), int64(partition))
	out = strconv.AppendInt(append(out, `,"offset":`...), r.Offset, 10)
	out = append(out, `,"timestamp":`...)
	if r.Timestamp == record.NoTimestamp {
		out = append(out, "null"...)
	} else {
		out = strconv.AppendInt(out, r.Timestamp, 10)
	}
	out = appendBytesField(append(out, `,"key`...), r.Key)
	out = appendBytesField(append(out, `,"value`...), r.Value)
	return AppendHeaders(append(out, `,"headers":`...), r.Headers)
}

// AppendName appends a string that is known to be valid UTF-8.
func AppendName(out []byte, name string) []byte {
	return append(appendEscaped(append(out, '"'), []byte(name)), '"')
}

func appendKnownInt(out []byte, n int64) []byte {
	if n < 0 {
		return append(out, "null"...)
	}
	return strconv.AppendInt(out, n, 10)
}

// AppendHeaders appends an array of keys and values.
func AppendHeaders(out []byte, headers []record.Header) []byte {
	out = append(out, '[')
	for i, h := range headers {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendBytesField(append(out, `{"key`...), []byte(h.Key))
		out = append(appendBytesField(append(out, `,"value`...), h.Value), '}')
	}
	return append(out, ']')
}

// AppendText appends any text as a string.
func AppendText(out []byte, text string) []byte {
	return appendQuoted(out, bytes.ToValidUTF8([]byte(text), []byte("\uFFFD")))
}

// appendBytesField ends a field whose name is still open, and adds _b64 to the name if b is not text.
func appendBytesField(out, b []byte) []byte {
	switch {
	case b == nil:
		return append(out, `":null`...)
	case utf8.Valid(b):
		return appendQuoted(append(out, `":`...), b)
	}
	return append(base64.StdEncoding.AppendEncode(append(out, `_b64":"`...), b), '"')
}
