package records

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/when"
)

// TextMatch says how the text of a [Query] is matched.
type TextMatch string

// The zero TextMatch is Anywhere.
const (
	Anywhere  TextMatch = "anywhere"
	WholeWord TextMatch = "whole word"
	AnyCase   TextMatch = "any case"
	Regexp    TextMatch = "regexp"
)

// Query is a search as it was typed. An empty field is no condition. The history stores it by these JSON names.
type Query struct {
	// Text is looked for in the key, the value and the headers.
	Text  string    `json:"text,omitempty"`
	Match TextMatch `json:"match,omitempty"`
	Key   string    `json:"key,omitempty"`
	Where string    `json:"jq,omitempty"`
	// Topics are names and patterns, with commas or spaces between them. None stands for all.
	Topics string `json:"topics,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

// traceparent is a W3C trace header. Its second part is the same at every step of a trace, and its third is not.
var traceparent = regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}$`)

// Everywhere is the search of all topics for a value that was seen in a record.
func Everywhere(text string) Query {
	if parts := traceparent.FindStringSubmatch(text); parts != nil {
		text = parts[1]
	}
	return Query{Text: text, Match: WholeWord}
}

// Words returns the names and patterns of the topics.
func (q Query) Words() []string {
	words := strings.FieldsFunc(q.Topics, func(r rune) bool { return r == ',' || r == ' ' })
	if len(words) == 0 {
		return []string{"*"}
	}
	return words
}

// Pattern is the text as a regular expression. Under [WholeWord], its only group is the text itself.
func (q Query) Pattern() string {
	// A text as long as a UUID is no part of another word, and in a binary value a letter may stand for its length.
	const longText = 32
	literal := regexp.QuoteMeta(q.Text)
	switch {
	case q.Text == "" || q.Match == Regexp:
		return q.Text
	case q.Match == AnyCase:
		return "(?i)" + literal
	case q.Match != WholeWord:
		return literal
	}
	literal = "(" + literal + ")"
	if isWordByte(q.Text[0]) && len(q.Text) < longText {
		literal = "(?:^|[^0-9A-Za-z])" + literal
	}
	if isWordByte(q.Text[len(q.Text)-1]) && len(q.Text) < longText {
		literal += "(?:[^0-9A-Za-z]|$)"
	}
	return literal
}

func isWordByte(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// Span reads From and To, of which a time ago counts from now.
func (q Query) Span(now time.Time) (span Span, err error) {
	span.To.Kind = when.Latest
	if q.From != "" {
		span.From, err = when.Parse(q.From, now, time.Local)
		if err != nil {
			return span, fmt.Errorf("from: %w", err)
		}
	}
	if q.To != "" {
		span.To, err = when.Parse(q.To, now, time.Local)
		if err != nil {
			return span, fmt.Errorf("to: %w", err)
		}
	}
	if from, to := span.From, span.To; from.Kind == to.Kind && (from.Offset > to.Offset || from.Time.After(to.Time)) {
		return span, fmt.Errorf("from (%s) lies after to (%s)", from, to)
	}
	return span, nil
}

// Check refuses a query with no condition, and one with a part that cannot be read. It never waits.
func (q Query) Check() error {
	if q.Text == "" && q.Key == "" && q.Where == "" && q.From == "" && q.To == "" {
		return errors.New("give a text, a key, a jq expression or a time; a record must meet all that are given")
	}
	if _, err := q.Span(time.Now()); err != nil {
		return err
	}
	_, err := filter.New(filter.Query{Grep: q.Pattern(), Where: q.Where}, nil)
	return err
}

// compile may ask a registry how to encode the key.
func (q Query) compile(ctx context.Context, decoder *serde.Decoder) (f *filter.Filter, key []byte, err error) {
	if q.Key != "" {
		key, err = decoder.EncodeKey(ctx, q.Key)
		if err != nil {
			return nil, nil, err
		}
	}
	f, err = filter.New(filter.Query{Key: key, Grep: q.Pattern(), Where: q.Where}, decoder)
	return f, key, err
}
