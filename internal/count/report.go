package count

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/kafka"
)

// A report has the largest groups, as far as they fit in these.
const maxReportRows, maxReportBytes = 2000, 16 << 20

// Report is a count for a screen. Until it is done, it has only its progress.
type Report struct {
	Progress records.Progress
	Done     bool
	// Err is why there are no rows.
	Err    error
	Rows   []Row
	Total  Row
	Groups int64
	// Missing says what could not be read, judged, grouped or summed. Only without it are the rows exact.
	Missing error
	Hints   []string
}

// Survey counts those records of a source that pass a search's text, jq expression and times, and reports as it goes.
func Survey(ctx context.Context, source records.Source, decoder *serde.Decoder, among records.Query, q Query, publish func(Report)) {
	q.Top = maxReportRows
	counter, scan, err := prepare(ctx, source, decoder, among, q)
	if err != nil {
		publish(Report{Done: true, Err: err})
		return
	}
	defer counter.Close()
	report := Report{Done: true}
	scan.ReportDuring(func() { err = counter.Run(ctx, scan) }, func(p records.Progress) {
		report.Progress = p
		publish(Report{Progress: p})
	})
	if err == nil {
		err = report.fill(ctx, counter, scan)
	}
	if err != nil {
		report = Report{Done: true, Err: err}
	}
	publish(report)
}

func prepare(ctx context.Context, source records.Source, decoder *serde.Decoder, among records.Query, q Query) (
	*Counter, *records.Scan, error,
) {
	counter, err := New(q, decoder)
	if err != nil {
		return nil, nil, err
	}
	span, err := among.Span(time.Now())
	if err != nil {
		return nil, nil, err
	}
	scan := &records.Scan{Source: source}
	if among.Text != "" || among.Where != "" {
		scan.Filter, err = filter.New(filter.Query{Grep: among.Pattern(), Where: among.Where}, decoder)
		if err != nil {
			return nil, nil, err
		}
	}
	_, err = scan.LookUp(ctx, span)
	return counter, scan, err
}

func (r *Report) fill(ctx context.Context, counter *Counter, scan *records.Scan) error {
	size := 0
	for row, err := range counter.Rows(ctx) {
		if err != nil {
			return err
		}
		size += len(row.By) + len(row.Text)
		if size < maxReportBytes || row.Problem != "" {
			r.Rows = append(r.Rows, row)
		}
	}
	r.Total, r.Groups, r.Hints = counter.Total(), counter.Groups(), counter.Hints()
	if hint := scan.Filter.Hint(); hint != "" && r.Total.Count == 0 {
		r.Hints = append(r.Hints, hint)
	}
	missing := append(scan.Coverage.Verdict().Unread, counter.Problems()...)
	for _, note := range scan.Filter.Doubts().Notes() {
		missing = append(missing, fmt.Errorf("where: %s", note))
	}
	r.Missing = kafka.Partial(missing...)
	return nil
}

var plainPath = regexp.MustCompile(`^[.\w\[\]]+$`)

// Narrow returns the search for a row's records, from that for all that were counted at some time.
// It leaves the partition to the caller.
func (q Query) Narrow(among records.Query, row Row, counted time.Time) records.Query {
	among = narrowTimes(among, row, counted)
	var condition string
	switch {
	case q.InTime() && row.From.IsZero() && row.To.IsZero():
		condition = ".timestamp == null"
	case q.InTime():
	case row.Partition != nil:
		among.Topics = row.Partition.Topic
	case q.By == ByTopic && row.Text != nil:
		among.Topics = string(row.Text)
	case q.By == ByKey && len(row.Text) > 0 && utf8.Valid(row.Text):
		among.Key = string(row.Text)
	case q.By == ByKey && !utf8.Valid(row.Text):
		condition = fmt.Sprintf(".key_b64 == %q", base64.StdEncoding.EncodeToString(row.Text))
	case q.By == ByKey:
		condition = ".key == " + string(row.By)
	case q.By != "" && q.By != ByTopic && q.By != ByPartition:
		condition = conditionOn(q.By, row)
	}
	if condition != "" && among.Where != "" {
		condition = "(" + among.Where + ") and (" + condition + ")"
	}
	if condition != "" {
		among.Where = condition
	}
	return among
}

// narrowTimes also fixes a time ago, which would move on.
func narrowTimes(among records.Query, row Row, counted time.Time) records.Query {
	const layout = "2006-01-02T15:04:05.000Z07:00"
	span, _ := among.Span(counted) // it was checked before the count
	from, to := span.From.Time, span.To.Time
	if row.From.After(from) {
		from = row.From
	}
	if to.IsZero() || !row.To.IsZero() && row.To.Before(to) {
		to = row.To
	}
	if !from.IsZero() {
		among.From = from.Format(layout)
	}
	if !to.IsZero() {
		among.To = to.Format(layout)
	}
	return among
}

// conditionOn is jq that holds for the records of a row, which were counted by an expression.
func conditionOn(by string, row Row) string {
	if !plainPath.MatchString(by) {
		by = "(" + by + ")"
	}
	switch {
	case row.Problem == Undecoded:
		return ".value_error != null or .key_error != null"
	case row.Problem == Failed:
		return ".value_error == null and try ([" + by + "] | false) catch true"
	case !utf8.Valid(row.Text):
		return fmt.Sprintf("(%s | strings | @base64) == %q", by, base64.StdEncoding.EncodeToString(row.Text))
	case string(row.By) == "null" && strings.Contains(by, "value"):
		return ".value_error == null and ([" + by + "] | length == 0 or any(. == null))"
	case string(row.By) == "null":
		return "[" + by + "] | length == 0 or any(. == null)"
	}
	return by + " == " + string(row.By)
}
