package records

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/jsontext"
)

// Match is why a record is a hit, in a form for one line.
type Match struct {
	// Parts are an excerpt around the text, or the fields that the jq expression names. They may be absent.
	Parts []MatchPart
	// InKey reports that the key is, or has, what was asked for.
	InKey bool
}

// MatchPart is what matched, or text around that.
type MatchPart struct {
	Text    string
	Matched bool
}

// matcher is a query, compiled for each decoder in use.
type matcher struct {
	query   Query
	usual   *filter.Filter
	byTopic map[string]*filter.Filter
	key     []byte // says where to look first
	// These are for locate, which one goroutine calls.
	text   *regexp.Regexp
	fields map[*filter.Filter][]*filter.Expression
}

func (s *Search) newMatcher(ctx context.Context, topics []string) (m *matcher, err error) {
	m = &matcher{query: s.Query, byTopic: map[string]*filter.Filter{}, fields: map[*filter.Filter][]*filter.Expression{}}
	m.usual, m.key, err = s.Query.compile(ctx, s.Decoder)
	if err != nil {
		return nil, err
	}
	for _, topic := range topics {
		if decoder := s.Decoders[topic]; decoder != nil && decoder != s.Decoder {
			m.byTopic[topic], _, err = s.Query.compile(ctx, decoder)
			if err != nil {
				return nil, fmt.Errorf("topic %s, in the formats chosen for it: %w", topic, err)
			}
		}
	}
	if s.Query.Text != "" {
		m.text, err = regexp.Compile(s.Query.Pattern())
	}
	return m, err
}

func (m *matcher) filterOf(topic string) *filter.Filter { return cmp.Or(m.byTopic[topic], m.usual) }

func (m *matcher) doubts() filter.Doubts {
	all := m.usual.Doubts()
	for _, topic := range slices.Sorted(maps.Keys(m.byTopic)) {
		all = all.Plus(m.byTopic[topic].Doubts())
	}
	return all
}

// hints says which topics each is about, where the filter of one has not seen the records of another.
func (m *matcher) hints(severalTopics bool) (hints []string) {
	add := func(about string, f *filter.Filter) {
		if !severalTopics || len(m.byTopic) == 0 {
			about = ""
		}
		if hint := f.Hint(); hint != "" {
			hints = append(hints, about+hint)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(m.byTopic)) {
		add("in "+topic+", ", m.byTopic[topic])
	}
	add("in the topics with no chosen format, ", m.usual)
	return hints
}

// sink passes on the records that match.
func (m *matcher) sink(ctx context.Context, next Sink) Sink { return matchingSink{next, m, ctx} }

type matchingSink struct {
	Sink
	matcher *matcher
	ctx     context.Context
}

// Add ends the scan as ctx does, since a filter may then say no without looking, and the record must not count as passed.
func (s matchingSink) Add(r *Record) error {
	if r.matches(s.ctx, s.matcher.filterOf(r.Batch.Topic)) {
		return s.Sink.Add(r)
	}
	return s.ctx.Err()
}

func (m *matcher) locate(ctx context.Context, row *Row) (match Match) {
	match.InKey = m.query.Key != ""
	if m.text != nil {
		match.InKey = match.InKey || m.excerpt(row.DecodedKey) != nil
		match.Parts = m.excerpt(row.DecodedValue)
		for _, h := range row.Headers {
			if match.Parts != nil {
				break
			}
			pair := serde.Decoded{Kind: serde.Text, Data: slices.Concat([]byte(h.Key+"="), serde.Header(h).Data)}
			if parts := m.excerpt(pair); parts != nil {
				match.Parts = append([]MatchPart{{Text: headerLabel(h.Key, parts)}}, parts...)
			}
		}
	}
	if match.Parts != nil {
		return match
	}
	f := m.filterOf(row.Batch.Topic)
	if _, known := m.fields[f]; !known {
		m.fields[f] = f.Fields()
	}
	for _, field := range m.fields[f] {
		if result := field.Eval(ctx, filter.Origin{Topic: row.Batch.Topic}, &row.Record.Record); result.Problem() == nil {
			match.Parts = append(match.Parts, MatchPart{Text: strings.TrimPrefix(field.String(), ".value") + "="},
				MatchPart{Text: oneLine(result.Value().JSON()), Matched: true}, MatchPart{Text: " "})
		}
	}
	return match
}

// headerLabel names the header, unless the excerpt starts with its name.
func headerLabel(name string, parts []MatchPart) string {
	if strings.HasPrefix(parts[0].Text, "…") {
		return "header " + oneLine([]byte(name)) + "="
	}
	return "header "
}

// excerpt returns the first match in a key or a value as it is shown, with a little before it and a line's worth after it.
func (m *matcher) excerpt(d serde.Decoded) []MatchPart {
	// A regular expression cannot be interrupted, so it gets no more than this. Plain text is found further on too.
	const maxSearched, before, after = 64 << 10, 24, 240
	forms := [][]byte{d.Data}
	if d.Kind == serde.JSON {
		forms = [][]byte{jsontext.Compact(jsontext.Readable(d.Data)), d.Data}
	}
	for _, data := range forms {
		skipped := 0
		if len(data) > maxSearched {
			skipped = max(bytes.Index(data, []byte(m.query.Text))-before, 0)
			data = data[skipped:min(skipped+maxSearched, len(data))]
		}
		at := m.text.FindSubmatchIndex(data)
		if at == nil {
			continue
		}
		if m.query.Match == WholeWord {
			at = at[2:]
		}
		lead := data[max(at[0]-before, 0):at[0]]
		if i := bytes.LastIndexAny(lead, ",{"); i >= 0 && d.Kind == serde.JSON { // the field's name says enough
			lead = lead[i+1:]
		}
		start := oneLine(lead)
		if skipped > 0 || len(lead) < at[0] {
			start = "…" + start
		}
		return []MatchPart{{Text: start}, {Text: oneLine(data[at[0]:min(at[1], at[0]+after)]), Matched: true},
			{Text: oneLine(data[at[1]:min(at[1]+after, len(data))])}}
	}
	return nil
}

func oneLine(data []byte) string {
	const maxWidth = 240
	data = bytes.ToValidUTF8(data, nil)
	if len(data) == 0 {
		return ""
	}
	return serde.Decoded{Kind: serde.Text, Data: data}.Preview(maxWidth)
}
