package serde

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/serde/jsontext"
)

// A window is how Kafka Streams ends a windowed key, with int64s of Unix milliseconds:
//
//	windowed  key | start
//	session   key | end | start
type window string

const timeWindow, sessionWindow window = "windowed", "session"

// fields names the times, in the order of the bytes.
func (w window) fields() []string {
	switch w {
	case timeWindow:
		return []string{"window_start"}
	case sessionWindow:
		return []string{"window_end", "window_start"}
	}
	return nil
}

func (w window) size() int { return len(w.fields()) * Long.size() }

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// appendTime writes Unix milliseconds as JSON: a time in UTC, or the number if RFC 3339 cannot hold it.
func appendTime(out []byte, millis int64) []byte {
	if t := time.UnixMilli(millis).UTC(); t.Year() >= 0 && t.Year() <= 9999 {
		return jsontext.AppendString(out, t.Format(timeLayout))
	}
	return strconv.AppendInt(out, millis, 10)
}

// decode has decodeKey read what stands before the window.
func (w window) decode(data []byte, decodeKey func([]byte) Decoded) Decoded {
	end := len(data) - w.size()
	if end < 0 {
		return failed(data, fmt.Errorf("a %s key ends with %d bytes of time, and this has %d in all", w, w.size(), len(data)))
	}
	key := decodeKey(data[:end])
	text := []byte(`{"key":`)
	if key.Kind == JSON {
		text = append(text, jsontext.Compact(key.Data)...)
	} else {
		text = jsontext.AppendString(text, key.String())
	}
	for i, name := range slices.Backward(w.fields()) {
		text = appendTime(fmt.Appendf(text, ",%q:", name), int64(binary.BigEndian.Uint64(data[end+i*Long.size():])))
	}
	out := converted(string(w)+" "+key.Format, data, append(text, '}'), nil)
	out.Err, out.Guessed, out.Note, out.Warning = key.Err, key.Guessed, key.Note, key.Warning
	out.SchemaID, out.Subject, out.inner, out.window = key.SchemaID, key.Subject, &key, w
	return out
}

// split takes apart what decode writes: it returns the key's JSON, and the bytes of the window.
func (w window) split(input []byte) (key jsontext.Value, times []byte, err error) {
	v, err := jsontext.Parse(input)
	names := slices.Concat([]string{"key"}, w.fields())
	members := make([]jsontext.Value, 0, len(names))
	for _, name := range names {
		if i := slices.IndexFunc(v.Items, func(m jsontext.Value) bool { return m.Name == name }); i >= 0 {
			members = append(members, v.Items[i])
		}
	}
	if err != nil || len(members) != len(names) || len(v.Items) != len(names) {
		return key, nil, fmt.Errorf("a %s key is a JSON object with the fields %q", w, names)
	}
	for _, m := range members[1:] {
		millis, err := strconv.ParseInt(string(m.Raw), 10, 64)
		if t, timeErr := time.Parse(time.RFC3339, m.Text()); timeErr == nil {
			millis, err = t.UnixMilli(), nil
		}
		if err != nil {
			return key, nil, fmt.Errorf("%s: %.40s is neither Unix milliseconds nor a time such as 2026-12-25T14:05:00Z", m.Name, m.Raw)
		}
		times = binary.BigEndian.AppendUint64(times, uint64(millis))
	}
	return members[0], times, nil
}

// seemsWindowed reports text that is followed by a time from 2001 to 2100.
func seemsWindowed(data []byte) bool {
	end := len(data) - Long.size()
	return end > 0 && isLikelyTime(int64(binary.BigEndian.Uint64(data[end:]))) && isText(data[:end])
}

func isLikelyTime(millis int64) bool { return millis >= 1e12 && millis < 4.1e12 }

// BeforeWindow returns the key within a windowed key, and any other as it is.
func (d Decoded) BeforeWindow() Decoded {
	if d.window == "" {
		return d
	}
	return *d.inner
}
