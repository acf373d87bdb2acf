package count

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/spill"
	"kwhere/kafka"
)

// A group's id is one of these bytes, and what its comment says. Groups of equal size come in the order of their ids.
const (
	kindPeriod    = 'a' // its start and its end, as ordered numbers
	kindPartition = 'b' // the topic, a zero, and the partition in four bytes
	kindJSON      = 'c' // any value but a string or null, in the form of appendCanonical
	kindString    = 'd' // its bytes, which need not be UTF-8
	kindNull      = 'e'
	kindUndecoded = 'f'
	kindFailed    = 'g'
)

// appendID is for a query without jq.
func (w *worker) appendID(id []byte, r *records.Record) []byte {
	switch by := w.query.By; {
	case by == ByTopic || by == ByPartition:
		return w.appendPlace(id, r.Batch.TopicPartition)
	case by == ByKey && r.Key != nil:
		return w.appendKey(id, r)
	case w.query.InTime() && r.Timestamp >= 0:
		if r.Timestamp < w.period.from || r.Timestamp >= w.period.to {
			w.period = w.query.periodOf(r.Timestamp)
		}
		return appendPeriod(id, w.period)
	}
	return append(id, kindNull)
}

func (w *worker) appendPlace(id []byte, which kafka.TopicPartition) []byte {
	switch {
	case which.Topic == "": // a segment outside its folder
		return append(id, kindNull)
	case w.query.By == ByTopic:
		return append(append(id, kindString), which.Topic...)
	}
	return binary.BigEndian.AppendUint32(append(append(append(id, kindPartition), which.Topic...), 0), uint32(which.Partition))
}

// appendKey takes a key as consume prints it. One that does not decode is counted by its bytes, which is as exact.
func (w *worker) appendKey(id []byte, r *records.Record) []byte {
	key := r.Key
	if w.decoder.MayConvertKey(r.Batch.Topic, &r.Record) {
		switch decoded := w.decoder.Key(w.ctx, r.Batch.Topic, &r.Record); {
		case !decoded.Converted || decoded.Err != nil:
		case decoded.Kind == serde.JSON:
			return append(append(id, kindJSON), jsontext.Compact(decoded.Data)...)
		default:
			key = []byte(decoded.String())
		}
	}
	return append(append(id, kindString), key...)
}

func appendValue(id []byte, value filter.Value) []byte {
	switch value.Type() {
	case "null":
		return append(id, kindNull)
	case "string":
		return append(append(id, kindString), value.Text()...)
	case "array", "object":
		return appendCanonical(append(id, kindJSON), value)
	}
	return appendNumber(append(id, kindJSON), []byte(value.Text()))
}

// appendNumber writes equal numbers alike, such as 1, 1.0 and 1e0. Anything else stays as it is.
func appendNumber(id, text []byte) []byte {
	if bytes.ContainsAny(text, ".eE-") {
		if number, ok := parseDecimal(text); ok {
			return append(id, number.String()...)
		}
	}
	return append(id, text...)
}

// appendCanonical writes values alike only if jq calls them equal. Unlike JSON, it keeps bytes that are not UTF-8.
func appendCanonical(id []byte, value filter.Value) []byte {
	kind := value.Type()
	switch kind {
	case "string":
		return appendQuoted(id, value.Text())
	case "array":
		id = append(id, '[')
	case "object":
		id = append(id, '{')
	default:
		return appendNumber(id, []byte(value.Text()))
	}
	start := len(id)
	for name, member := range value.Members() {
		if len(id) > start {
			id = append(id, ',')
		}
		if kind == "object" {
			id = append(appendQuoted(id, name), ':')
		}
		id = appendCanonical(id, member)
	}
	if kind == "object" {
		return append(id, '}')
	}
	return append(id, ']')
}

func appendQuoted(id []byte, text string) []byte {
	const hex = "0123456789abcdef"
	id = append(id, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			id = append(id, '\\', b)
		case b < ' ':
			id = append(id, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		default:
			id = append(id, b)
		}
	}
	return append(id, '"')
}

// period is the Unix milliseconds from one up to, and not including, another. An open end is the lowest or highest number.
type period struct{ from, to int64 }

func appendPeriod(id []byte, p period) []byte {
	return spill.AppendOrdered(spill.AppendOrdered(append(id, kindPeriod), p.from), p.to)
}

func (q Query) periodOf(timestamp int64) period {
	t := time.UnixMilli(timestamp).In(q.Zone)
	switch q.By {
	case ByHour: // by the clock, since some zones are off by half an hour
		from := timestamp - int64(t.Minute()*60_000+t.Second()*1000+t.Nanosecond()/1e6)
		return period{from, from + min(time.Hour.Milliseconds(), math.MaxInt64-from)}
	case ByDay:
		return period{startOfDay(t, 0).UnixMilli(), startOfDay(t, 1).UnixMilli()}
	}
	p := period{math.MinInt64, math.MaxInt64}
	next := sort.Search(len(q.Edges), func(i int) bool { return q.Edges[i].UnixMilli() > timestamp })
	if next > 0 {
		p.from = q.Edges[next-1].UnixMilli()
	}
	if next < len(q.Edges) {
		p.to = q.Edges[next].UnixMilli()
	}
	return p
}

// startOfDay returns when the day begins that is some days after t's. Where clocks skip midnight, that is at one.
func startOfDay(t time.Time, days int) time.Time {
	start := time.Date(t.Year(), t.Month(), t.Day()+days, 0, 0, 0, 0, t.Location())
	if start.Hour() == 23 {
		return start.Add(time.Hour)
	}
	return start
}
