package count

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/spill"
	"kwhere/internal/text/safetext"
	"kwhere/kafka"
)

// The values of [Row.Problem].
const (
	Undecoded = "undecoded"
	Failed    = "failed"
)

// Row is one group of records.
type Row struct {
	// By is what they have in common, as JSON: a value, a key, a topic, a partition's number or a period's start.
	By json.RawMessage
	// Text is the exact bytes of By if that is a string, and otherwise nil.
	Text []byte
	// Partition is set by partition.
	Partition *kafka.TopicPartition
	// From and To are set for a period. An open end is zero.
	From, To time.Time
	// Problem is set for the records that could not be grouped. By is then null.
	Problem string

	Count int64
	// Bytes are those of the keys and values, without compression.
	Bytes int64
	// Sum is empty if no record had a number.
	Sum json.Number
}

func (c *Counter) row(id []byte, t tally) Row {
	row := Row{By: json.RawMessage("null"), Count: t.count, Bytes: t.bytes}
	if t.summed {
		row.Sum = json.Number(t.sum.String())
	}
	if id == nil {
		return row
	}
	switch rest := spill.Fields(id[1:]); id[0] {
	case kindJSON:
		row.By = bytes.ToValidUTF8(rest, []byte(string(utf8.RuneError)))
	case kindString:
		row.Text, row.By = append([]byte{}, rest...), jsontext.AppendString(nil, bytes.ToValidUTF8(rest, []byte(string(utf8.RuneError))))
	case kindPartition:
		topic := string(rest.Take(len(rest) - 5))
		row.Partition = &kafka.TopicPartition{Topic: topic, Partition: int32(binary.BigEndian.Uint32(rest[1:]))}
		row.By = strconv.AppendInt(nil, int64(row.Partition.Partition), 10)
	case kindPeriod:
		from, to := rest.Ordered(), rest.Ordered()
		if from != math.MinInt64 {
			row.From, row.By = time.UnixMilli(from).In(c.query.Zone), strconv.AppendInt(nil, from, 10)
		}
		if to != math.MaxInt64 {
			row.To = time.UnixMilli(to).In(c.query.Zone)
		}
	case kindUndecoded:
		row.Problem = Undecoded
	case kindFailed:
		row.Problem = Failed
	}
	return row
}

// rank adds up the parts of each group, and sorts the groups.
func (c *Counter) rank(ctx context.Context) error {
	var id, entry []byte
	var sum tally
	finish := func() error {
		if id == nil {
			return nil
		}
		if id[0] < kindUndecoded {
			c.groups++
		}
		entry = appendRanked(c.appendRank(entry[:0], id, sum), id, sum)
		return c.ranked.Add(entry)
	}
	for part, err := range c.parts.Sorted(ctx) {
		if err != nil {
			return err
		}
		fields := spill.Fields(part)
		if next := fields.Bytes(); !bytes.Equal(next, id) {
			if err := finish(); err != nil {
				return err
			}
			id, sum = append(id[:0], next...), tally{}
		}
		sum.add(parseTally(fields))
	}
	if err := finish(); err != nil || !c.query.InTime() {
		return err
	}
	return c.orderByTime(ctx)
}

// appendRank appends bytes by which the largest group comes first, and those with a problem last.
func (c *Counter) appendRank(entry, id []byte, t tally) []byte {
	switch {
	case id[0] >= kindUndecoded:
		return append(entry, 2)
	case c.query.Order == "bytes":
		return spill.AppendOrdered(append(entry, 0), -t.bytes)
	case c.query.Order != "sum":
		return spill.AppendOrdered(append(entry, 0), -t.count)
	case t.summed:
		return t.sum.appendDescending(append(entry, 0))
	}
	return append(entry, 1)
}

// appendRanked ends an entry that has its rank. The id's bytes break ties, so the lengths of rank and id come last.
func appendRanked(entry, id []byte, t tally) []byte {
	rank := len(entry)
	entry = t.appendTo(append(append(entry, id...), 0))
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(entry, uint32(rank)), uint32(len(id)))
}

func parseRanked(entry []byte) (id []byte, t tally) {
	lengths := entry[len(entry)-8:]
	fields := spill.Fields(entry[binary.BigEndian.Uint32(lengths) : len(entry)-8])
	id = fields.Take(int(binary.BigEndian.Uint32(lengths[4:])))
	return id, parseTally(fields[1:])
}

// kept yields the ranked entries that Top keeps, and always those with a problem.
func (c *Counter) kept(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		n, lost := 0, c.problems[undecoded].count+c.problems[failed].count
		for entry, err := range c.ranked.Sorted(ctx) {
			n++
			wanted := err != nil || c.query.Top == 0 || n <= c.query.Top || int64(n) > c.groups
			if wanted && !yield(entry, err) || !wanted && lost == 0 {
				return
			}
		}
	}
}

// orderByTime puts the periods that Top keeps into their own order.
func (c *Counter) orderByTime(ctx context.Context) error {
	byTime := spill.Sorter{Memory: c.memory}
	for entry, err := range c.kept(ctx) {
		if err == nil {
			id, t := parseRanked(entry)
			err = byTime.Add(appendRanked(nil, id, t))
		}
		if err != nil {
			byTime.Close()
			return err
		}
	}
	c.ranked.Close()
	c.ranked = byTime
	return nil
}

// Rows yields the groups after [Counter.Run]: the largest first, or in order of time. An error is the last thing yielded.
func (c *Counter) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for entry, err := range c.kept(ctx) {
			var row Row
			if err == nil {
				row = c.row(parseRanked(entry))
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// Label names a row of a query for a person. A string is quoted if it could be taken for anything else.
func (q Query) Label(row Row) string {
	switch {
	case row.Problem == Undecoded:
		return "(did not decode)"
	case row.Problem == Failed:
		return "(jq failed)"
	case q.InTime():
		return periodLabel(row.From, row.To)
	case q.By == "":
		return "(all)"
	case row.Partition != nil:
		return row.Partition.String()
	case row.Text == nil:
		return string(row.By)
	case !utf8.Valid(row.Text):
		return strconv.Quote(string(row.Text))
	}
	bare := len(row.Text) > 0 && len(row.By) == len(row.Text)+2 && len(bytes.TrimSpace(row.Text)) == len(row.Text)
	if bare && safetext.Line(string(row.Text)) == string(row.Text) && row.Text[0] != '(' && (q.By == ByTopic || !json.Valid(row.Text)) {
		return string(row.Text)
	}
	return string(row.By)
}

func periodLabel(from, to time.Time) string {
	switch length := to.Sub(from); {
	case from.IsZero() && to.IsZero():
		return "(no timestamp)"
	case from.IsZero():
		return "(earlier)"
	case to.IsZero():
		return "(later)"
	case length >= 23*time.Hour:
		return from.Format(time.DateOnly)
	case length >= time.Minute:
		return from.Format("2006-01-02 15:04 MST")
	}
	return from.Format("2006-01-02 15:04:05 MST")
}
