package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// searchRows is how many of its hits a search on screen keeps.
const searchRows = 1000

func (c *comparison) clientFor(t *testing.T, r *route) *kafka.Client {
	config := kafka.Config{Brokers: c.Brokers, ClientID: r.clientID, Timeout: r.timeout, ReadOnly: true}
	if r.proxy != nil {
		config.Dial = r.proxy.dial
	}
	client := kafka.NewClient(config)
	t.Cleanup(client.Close)
	return client
}

func (c *comparison) browser(t *testing.T, q question, topic string, r *route) records.Browser {
	source := records.Brokers(c.clientFor(t, r), topic, q.partitions...)
	return records.Browser{Source: source, Decoder: new(serde.Decoder), Uncommitted: q.uncommitted}
}

func (c *comparison) askScreen(t *testing.T, q question, log referenceLog, r *route) answer {
	if q.method == throughSearch {
		return search(t, c.clientFor(t, r), q, log)
	}
	return pageThrough(stepContext(t), c.browser(t, q, log.topic, r), q)
}

// add takes all rows except markers, which kcat does not show.
func (a *answer) add(rows ...*records.Row) {
	for _, row := range rows {
		if row.Batch.Control {
			continue
		}
		r := javaRecord{Partition: row.Batch.Partition, Offset: row.Offset, Timestamp: row.Timestamp, Key: row.Key, Value: row.Value}
		r.Partition += a.bases[row.Batch.Topic]
		for _, header := range row.Headers {
			r.Headers = append(r.Headers, javaHeader{header.Key, header.Value})
		}
		a.records = append(a.records, r)
	}
}

// addUnread takes what the model gives the screen to say of the parts that it lacks.
func (a *answer) addUnread(err error) {
	if partial, ok := err.(*kafka.PartialError); ok { //nolint:errorlint // a wrapped one is the cause of a single range
		for _, failure := range partial.Failures {
			a.addUnread(failure)
		}
		return
	}
	if err == nil {
		return
	}
	a.whole, a.said = false, a.said+err.Error()+"\n"
	if unread, ok := errors.AsType[*kafka.ReadError](err); ok {
		a.unread = append(a.unread, unreadRange{a.bases[unread.Topic] + unread.Partition, unread.From, unread.To})
	}
}

func search(t *testing.T, client *kafka.Client, q question, log referenceLog) answer {
	search := records.Search{
		Query: records.Query{Text: q.word, Key: q.key, Where: q.where.jq, Topics: strings.Join(log.words(), " ")},
		Scope: records.OnBrokers(client, q.partitions...), Decoder: new(serde.Decoder), Uncommitted: q.uncommitted,
	}
	var hits records.Hits
	search.Run(stepContext(t), false, func(latest records.Hits) { hits = latest })

	got := answer{found: int(hits.Found), failed: hits.Stopped, bases: log.bases}
	got.add(hits.Rows...)
	got.addUnread(hits.Unread)
	got.whole = hits.Complete()
	if len(got.records) != min(got.found, searchRows) {
		got.mistake = fmt.Errorf("it shows %d of %d hits", len(got.records), got.found)
	}
	return got
}

// pageThrough seeks, and from there pages to the oldest record and to the newest.
func pageThrough(ctx context.Context, browser records.Browser, q question) answer {
	first, index, err := browser.Seek(ctx, q.seek)
	if err != nil {
		return answer{failed: true, said: err.Error()}
	}
	got := answer{whole: true}
	got.add(first.Rows...)
	got.addUnread(first.Unread)
	if got.whole {
		got.mistake = checkSeek(q.seek, first.Rows, index)
	}
	for _, older := range []bool{true, false} {
		for w := first; older && w.Older || !older && w.Newer; {
			next, err := browser.Extend(ctx, w, older)
			if err != nil { // the screen shows this in place of further rows, and so claims none
				got.addUnread(err)
				for _, r := range w.Bounds.Ranges {
					got.unread = append(got.unread, unreadRange{r.Partition, 0, math.MaxInt64})
				}
				got.mistake = cmp.Or(got.mistake, ctx.Err())
				break
			}
			got.add(rowsAdded(w.Rows, next.Rows)...)
			got.addUnread(next.Unread)
			w = next
		}
	}
	return got
}

// rowsAdded returns those that a window has and the one before it had not. A row that it has twice counts as added.
func rowsAdded(before, after []*records.Row) (added []*records.Row) {
	known := map[recordID]bool{}
	for _, row := range before {
		known[recordID{row.Batch.Partition, row.Offset}] = true
	}
	for _, row := range after {
		id := recordID{row.Batch.Partition, row.Offset}
		if !known[id] {
			added = append(added, row)
		}
		delete(known, id)
	}
	return added
}

// checkSeek finds a row on the wrong side of the cursor. After a time there may be earlier ones, since timestamps have any order.
func checkSeek(position when.Position, rows []*records.Row, index int) error {
	for i, row := range rows {
		wrong := false
		switch before := i < index; position.Kind {
		case when.Earliest:
			wrong = before
		case when.Latest:
			wrong = !before
		case when.Offset:
			wrong = before != (row.Offset < position.Offset)
		case when.Time:
			wrong = before && !row.Batch.Control && row.Timestamp >= position.Time.UnixMilli()
		}
		if wrong {
			return fmt.Errorf("%s, of time %d, is row %d, and the cursor is on row %d", row.Place(), row.Timestamp, i, index)
		}
	}
	return nil
}
