package filter

import (
	"kwhere/internal/deadletter"
	"kwhere/kafka/record"
)

// setDeadLetter adds the field that -o json prints for a record whose headers tell of a failure.
func setDeadLetter(object map[string]any, r *record.Record) {
	f, isLetter := deadletter.Latest(r.Headers)
	if !isLetter {
		return
	}
	letter := map[string]any{"topic": f.Topic, "partition": nil, "offset": nil, "group": nil, "error": nil}
	if f.Partition >= 0 {
		letter["partition"] = int(f.Partition)
	}
	if f.Offset >= 0 {
		letter["offset"] = number(f.Offset)
	}
	if f.Group != "" {
		letter["group"] = f.Group
	}
	if reason := f.Reason(); reason != "" {
		letter["error"] = reason
	}
	object["dead_letter"] = letter
}
