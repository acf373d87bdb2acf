package output

import (
	"strconv"

	"kwhere/internal/deadletter"
	"kwhere/internal/records/recordjson"
	"kwhere/kafka/record"
)

// appendDeadLetterJSON adds the field dead_letter to a record whose headers tell of a failure.
func appendDeadLetterJSON(out []byte, headers []record.Header) []byte {
	f, isLetter := deadletter.Latest(headers)
	if !isLetter {
		return out
	}
	text := func(name, value string) {
		out = append(out, name...)
		if value == "" {
			out = append(out, "null"...)
		} else {
			out = recordjson.AppendText(out, value)
		}
	}
	number := func(name string, value int64) {
		out = append(out, name...)
		if value < 0 {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendInt(out, value, 10)
		}
	}
	text(`,"dead_letter":{"topic":`, f.Topic)
	number(`,"partition":`, int64(f.Partition))
	number(`,"offset":`, f.Offset)
	text(`,"group":`, f.Group)
	text(`,"error":`, f.Reason())
	return append(out, '}')
}
