package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/text/when"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// Template makes records from a draft. Any goroutine may use it.
type Template struct {
	draft     Draft
	topic     string
	partition *int32
	parts     [2]pattern // nil for null
	constant  [2][]byte  // the bytes of a part that has no placeholder
	headers   []record.Header
	values    []pattern // of the headers; nil for null
	parser    patternParser
}

// Template checks all of a draft that does not depend on its placeholders.
func (d Draft) Template(topic string) (_ *Template, err error) {
	t := &Template{draft: d, topic: topic}
	t.parser = patternParser{randomKeys: cmp.Or(d.RandomKeys, DefaultRandomKeys), seen: map[string]int{}}
	if text := strings.TrimSpace(d.Text[Partition]); text != "" {
		number, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("partition: %q is not a partition's number; leave it empty for the partitioner to choose", text)
		}
		t.partition = new(int32(number))
	}
	for field := Key; field <= Value; field++ {
		if err := t.parsePart(field); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
	}
	if err := t.parseHeaders(); err != nil {
		return nil, fmt.Errorf("headers: %w", err)
	}
	return t, nil
}

func (t *Template) parsePart(field Field) (err error) {
	if t.draft.Null[field] {
		return nil
	}
	if format := t.draft.Formats[field]; format.Encoder == nil {
		return errors.New(cmp.Or(format.Warning, "loading "+format.String()+"…"))
	}
	t.parts[field], err = t.parser.parse(t.draft.SentText(field))
	if err == nil && t.parts[field].isConstant() {
		t.constant[field], err = t.draft.Formats[field].Encoder.Encode(t.parts[field].fill(Draw{}))
	}
	return err
}

func (t *Template) parseHeaders() (err error) {
	t.headers, err = ParseHeaders(t.draft.Text[Headers])
	t.values = make([]pattern, len(t.headers))
	for i, header := range t.headers {
		if header.Value != nil && err == nil {
			t.values[i], err = t.parser.parse(string(header.Value))
		}
	}
	return err
}

// Varies reports whether the draft has placeholders.
func (t *Template) Varies() bool { return len(t.parser.pieces) > 0 }

// Uses reports whether the draft has a placeholder, such as "{key}".
func (t *Template) Uses(placeholder string) bool { return t.parser.seen[placeholder] > 0 }

// UsesClock reports whether a record depends on when it is made.
func (t *Template) UsesClock() bool {
	return t.Uses("{now}") || t.Uses("{time}") || t.draft.Text[Time] != ""
}

// Escaped is the first placeholder that is sent as text, as in {!uuid}, or empty.
func (t *Template) Escaped() string { return t.parser.escaped }

// Fill is the value that one placeholder takes.
type Fill struct{ Placeholder, Value string }

// Fills lists up to limit placeholders in order, with their values in a draw.
func (t *Template) Fills(d Draw, limit int) (fills []Fill) {
	for _, piece := range t.parser.pieces[:min(len(t.parser.pieces), limit)] {
		fills = append(fills, Fill{piece.source, string(piece.fill(nil, d))})
	}
	return fills
}

// Text is the key or the value before it is encoded; nil for null.
func (t *Template) Text(field Field, d Draw) []byte {
	if t.parts[field] == nil {
		return nil
	}
	return t.parts[field].fill(d)
}

// Record gives the same record for the same draw. kept says that it has the original's partition, and not one that was typed.
func (t *Template) Record(d Draw) (r producer.Record, kept bool, err error) {
	r.Topic, r.Partition, r.Headers = t.topic, t.partition, slices.Clone(t.headers)
	for i, value := range t.values {
		if value != nil {
			r.Headers[i].Value = value.fill(d)
		}
	}
	parts := t.constant
	for field := Key; field <= Value; field++ {
		if t.parts[field] == nil || t.parts[field].isConstant() {
			continue
		}
		parts[field], err = t.draft.Formats[field].Encoder.Encode(t.parts[field].fill(d))
		if err != nil {
			return r, false, fmt.Errorf("%s: %w", field, err)
		}
	}
	r.Key, r.Value = parts[Key], parts[Value]
	if text := strings.TrimSpace(t.draft.Text[Time]); text != "" {
		r.Timestamp, err = when.ParseTime(text, d.Now, time.Local)
		if err != nil {
			return r, false, fmt.Errorf("time: %w", err)
		}
	}
	kept = t.draft.Original.Keep(&r)
	return r, kept, nil
}

// BrokenJSON says what is wrong with a key or a value that goes out as text and was meant as JSON.
func (t *Template) BrokenJSON(r producer.Record, except ...Field) (doubts []string) {
	for field := Key; field <= Value; field++ {
		if err := t.checkJSON(r, field); err != nil && !slices.Contains(except, field) {
			doubts = append(doubts, fmt.Sprintf("the %s is sent as text, since it is %v", field, err))
		}
	}
	return doubts
}

func (t *Template) checkJSON(r producer.Record, field Field) error {
	if !t.draft.Formats[field].IsText() {
		return nil
	}
	return CheckJSON([...][]byte{Key: r.Key, Value: r.Value}[field])
}

// Next makes a further record of a series. It refuses JSON that this record's placeholders break, as {pick:1|none} can,
// except in the fields that the user has agreed to send so.
func (t *Template) Next(sequence int64, agreed ...Field) (producer.Record, error) {
	r, _, err := t.Record(NewDraw(sequence))
	for field := Key; field <= Value && err == nil; field++ {
		if t.parts[field] == nil || t.parts[field].isConstant() || slices.Contains(agreed, field) {
			continue
		}
		if broken := t.checkJSON(r, field); broken != nil {
			return r, fmt.Errorf("with its placeholders filled, the %s of record %d is %w", field, sequence, broken)
		}
	}
	return r, err
}
