// Package count counts records exactly, in all or by group, in bounded memory. It also charts offsets over time.
package count

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/spill"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
)

// The words that [Query.By] takes in place of jq.
const (
	ByTopic     = "topic"
	ByPartition = "partition"
	ByKey       = "key"
	ByHour      = "hour"
	ByDay       = "day"
)

var words = []string{ByTopic, ByPartition, ByKey, ByHour, ByDay}

// Orders are the values of [Query.Order].
var Orders = []string{"count", "bytes", "sum"}

// Query says how to count.
type Query struct {
	// By is one of the words above, a jq expression, or empty for one row.
	By string
	// Edges, in place of By, are rising times between which to count.
	Edges []time.Time
	// Sum is a jq expression whose numbers are added up.
	Sum string
	// Order is by what a group is large: its count by default.
	Order string
	// Top, unless zero, keeps that many of the largest groups.
	Top int
	// Zone is where hours and days begin; the local one by default.
	Zone *time.Location
}

// InTime reports that the groups are periods, and come in their order.
func (q Query) InTime() bool { return q.By == ByHour || q.By == ByDay || q.Edges != nil }

// Counter is one count. It must be closed.
type Counter struct {
	query   Query
	decoder *serde.Decoder
	by, sum *filter.Expression
	memory  int // replaces the defaults in tests

	mu sync.Mutex
	// parts has an entry whenever a worker hands a group on: its id, and a tally.
	parts    spill.Sorter
	total    tally
	problems [problemKinds]problem
	// ranked has each group once, after Run: its rank, its id, and its tally.
	ranked spill.Sorter
	groups int64
}

// New compiles a query. Its errors are about the query. A nil decoder detects formats.
func New(q Query, decoder *serde.Decoder) (c *Counter, err error) {
	q.Zone = cmp.Or(q.Zone, time.Local)
	c = &Counter{query: q, decoder: cmp.Or(decoder, new(serde.Decoder))}
	switch {
	case q.Order != "" && !slices.Contains(Orders, q.Order):
		return nil, fmt.Errorf("order %s: use count, bytes or sum", q.Order)
	case q.Order == "sum" && q.Sum == "":
		return nil, fmt.Errorf("order %s: say what to sum", q.Order)
	}
	if q.By != "" && !slices.Contains(words, q.By) {
		c.by, err = filter.NewExpression(q.By, decoder)
		if err != nil && !strings.ContainsAny(q.By, ". |") {
			return nil, fmt.Errorf("by %s%s: use %s, or jq such as .value.%s",
				q.By, suggest.Question(q.By, words), strings.Join(words, ", "), q.By)
		} else if err != nil {
			return nil, fmt.Errorf("by: %w", err)
		}
	}
	if q.Sum != "" {
		c.sum, err = filter.NewExpression(q.Sum, decoder)
		if err != nil {
			return nil, fmt.Errorf("sum: %w", err)
		}
	}
	return c, nil
}

// Run counts the records of a scan, whose coverage then says whether those were all. After an error there are no rows.
func (c *Counter) Run(ctx context.Context, scan *records.Scan) error {
	c.parts.Memory, c.ranked.Memory = c.memory, c.memory
	defer c.parts.Close()
	if err := c.newWorker(ctx, scan).seed(scan.Bounds); err != nil {
		return err
	}
	if err := scan.RunToEnd(ctx, func() records.EndingSink { return c.newWorker(ctx, scan) }); err != nil {
		return err
	}
	return c.rank(ctx)
}

// Close frees the memory and the temporary files.
func (c *Counter) Close() { c.ranked.Close() }

// Total is of all records, each counted once.
func (c *Counter) Total() Row { return c.row(nil, c.total) }

// Groups is how many there are, whatever [Query.Top] keeps. The rows of records that could not be grouped are not among them.
func (c *Counter) Groups() int64 { return c.groups }

// Hints name the paths that no record had.
func (c *Counter) Hints() (hints []string) {
	for _, e := range []*filter.Expression{c.by, c.sum} {
		if e != nil && c.total.count > 0 && e.Hint() != "" {
			hints = append(hints, e.Hint())
		}
	}
	return hints
}

// problemKind is a way in which a record keeps the answer from being whole.
type problemKind byte

const (
	undecoded problemKind = iota
	failed
	unsummed
	undecided
	problemKinds
)

var problemTexts = [problemKinds]string{
	undecoded: "%s did not decode, and so went into a row of their own",
	failed:    "the jq expression failed on %s, which went into a row of their own",
	unsummed:  "the sums lack %s",
	undecided: "left out %s of a transaction that has no outcome in these files",
}

type problem struct {
	count int64
	first error
}

func (p *problem) note(r *records.Record, cause error) {
	p.count++
	if p.first == nil {
		p.first = fmt.Errorf("%s: %w", r.Place(), cause)
	}
}

// Problems say which records were read, and could not be grouped or summed. If there is any, the answer is not whole.
func (c *Counter) Problems() (problems []error) {
	for kind, p := range c.problems {
		if p.count > 0 {
			text := fmt.Sprintf(problemTexts[kind], human.Plural(p.count, "record"))
			problems = append(problems, fmt.Errorf("%s; first at %w", text, p.first))
		}
	}
	return problems
}
