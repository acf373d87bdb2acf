package records

import (
	"bytes"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/stacktrace"
)

// maxTraceSearch is how far into a value a preview looks for stack traces.
const maxTraceSearch = 64 << 10

// causeOf returns the root cause in place of text that is a stack trace.
func causeOf(d serde.Decoded) (_ serde.Decoded, isTrace bool) {
	if d.Kind != serde.Text || len(d.Data) > 16*maxTraceSearch {
		return d, false
	}
	cause, isTrace := stacktrace.RootCause(string(d.Data))
	if isTrace {
		d.Data = []byte(cause.String())
	}
	return d, isTrace
}

// withCauses shortens the stack traces among the fields that a preview of a width would show. The result is only fit for that.
func withCauses(d serde.Decoded, width int) serde.Decoded {
	head := d.Data[:min(len(d.Data), maxTraceSearch)]
	if d.Kind != serde.JSON || !bytes.Contains(head, []byte(`\n`)) {
		return d
	}
	const maxBytesPerCell = 12 // of an escaped pair of surrogates
	var short []byte
	for token := range jsontext.Tokens(head) {
		text := head[token.Start:token.End]
		if token.Kind == jsontext.String && token.End < len(head) && bytes.Contains(text, []byte(`\n`)) {
			if cause, ok := stacktrace.RootCause(jsontext.Value{Raw: text}.Text()); ok {
				text = jsontext.AppendString(nil, "<trace> "+cause.String())
			}
		}
		short = append(short, text...)
		if len(short) > maxBytesPerCell*width {
			break
		}
	}
	if len(head) < len(d.Data) {
		short = append(short, "…"...)
	}
	d.Data = short
	return d
}
