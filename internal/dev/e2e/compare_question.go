package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/text/when"
)

// method is the part of kwhere that answers a question.
type method string

const (
	throughCommand method = "consume"
	throughPaging  method = "the screen's paging"
	throughSearch  method = "the screen's search"
	throughTail    method = "the screen's following"
)

// question is what was drawn for one run of the command or of the screen's model.
type question struct {
	number      int
	method      method
	partitions  []int32 // all if nil
	from, to    when.Position
	seek        when.Position // where paging starts
	last, most  int           // none if zero
	key, word   string
	where       whereClause
	uncommitted bool
	follow      bool
	several     bool // it is also about the companions
	sorted      bool // by time
	summary
	condition     condition
	conditionSeed uint64
}

// whereClause is a jq expression, and the same in Go.
type whereClause struct {
	jq      string
	matches func(javaRecord) bool
}

func drawQuestion(r *rand.Rand, plan topicPlan, log referenceLog) question {
	q := question{
		method:        throughCommand,
		to:            when.Position{Kind: when.Latest},
		uncommitted:   oneIn(r, 3),
		follow:        oneIn(r, 16),
		conditionSeed: r.Uint64(),
	}
	q.condition = drawCondition(r, plan, q.follow)
	if oneIn(r, 4) {
		for _, partition := range r.Perm(plan.partitions)[:logUniform(r, plan.partitions)] {
			q.partitions = append(q.partitions, int32(partition))
		}
	}
	switch screen := r.IntN(5) < 2; {
	case screen && q.follow:
		q.method = throughTail
	case screen && oneIn(r, 3):
		q.method = throughPaging
		q.seek = pick(r, when.Position{}, q.to, drawOffset(r, log), drawTime(r, log))
	case screen:
		q.method = throughSearch
		q.drawFilter(r, plan)
	default:
		q.drawFlags(r, plan, log)
	}
	q.drawTopicsAndOrder()
	q.drawSummary()
	return q
}

func (q *question) drawFlags(r *rand.Rand, plan topicPlan, log referenceLog) {
	latest := q.to
	q.from = pick(r, when.Position{}, when.Position{}, drawOffset(r, log), drawTime(r, log), drawTime(r, log))
	if !q.follow {
		q.to = pick(r, latest, latest, drawOffset(r, log), drawTime(r, log), drawTime(r, log))
	} else if oneIn(r, 4) {
		q.from = latest
	}
	if q.from.Kind == q.to.Kind && (q.from.Offset > q.to.Offset || q.from.Time.After(q.to.Time)) {
		q.from, q.to = q.to, q.from
	}
	if oneIn(r, 4) {
		q.last = logUniform(r, 2*plan.records)
	} else if !q.follow && oneIn(r, 8) {
		q.most = logUniform(r, 2*plan.records)
	}
	if oneIn(r, 2) {
		q.drawFilter(r, plan)
	}
}

func (q *question) drawFilter(r *rand.Rand, plan topicPlan) {
	which := pick(r, 1, 1, 2, 2, 4, 4, 3, 6, 7)
	if which&1 != 0 {
		q.key = fmt.Sprint("key-", r.IntN(plan.keys+1)) // the highest was never written
	}
	if which&2 != 0 {
		q.word = pick(r, append([]string{"nowhere"}, words...)...)
	}
	if which&4 == 0 {
		return
	}
	divisor := int64(1 + logUniform(r, 100))
	q.where = pick(r,
		whereClause{fmt.Sprintf(".offset %% %d == 1", divisor), func(r javaRecord) bool { return r.Offset%divisor == 1 }},
		whereClause{".key == null", func(r javaRecord) bool { return r.Key == nil }},
		whereClause{fmt.Sprintf(".value | objects | .n %% %d == 0", divisor), func(r javaRecord) bool {
			var value struct{ N int64 }
			return json.Unmarshal(r.Value, &value) == nil && value.N%divisor == 0
		}})
}

// drawOffset is at or beside a record, or anywhere up to past the end.
func drawOffset(r *rand.Rand, log referenceLog) when.Position {
	offset := r.Int64N(slices.Max(log.ends) + 3)
	if len(log.uncommitted) > 0 && oneIn(r, 2) {
		offset = pick(r, log.uncommitted...).Offset + r.Int64N(2)
	}
	return when.Position{Kind: when.Offset, Offset: offset}
}

// drawTime is at or beside a record's, and now and then far from all.
func drawTime(r *rand.Rand, log referenceLog) when.Position {
	millis := int64(firstTimestamp)
	if len(log.uncommitted) > 0 {
		millis = pick(r, log.uncommitted...).Timestamp
	}
	millis += pick[int64](r, 0, 0, 0, 0, 0, 1, 1, -1, -1e9, 1e9)
	return when.Position{Kind: when.Time, Time: time.UnixMilli(millis)}
}

// asksFor tests a record against the range and the filters. It ignores isolation, --last and --max.
func (q question) asksFor(r javaRecord) bool {
	switch {
	case !q.spans(r.Partition, r.Offset, r.Offset+1),
		q.from.Kind == when.Time && r.Timestamp < q.from.Time.UnixMilli(),
		q.to.Kind == when.Time && r.Timestamp >= q.to.Time.UnixMilli(),
		q.key != "" && string(r.Key) != q.key,
		q.where.jq != "" && !q.where.matches(r):
		return false
	}
	return q.word == "" || bytes.Contains(r.Value, []byte(q.word)) ||
		slices.ContainsFunc(r.Headers, func(h javaHeader) bool { return string(h.Value) == q.word })
}

// spans reports that some of a partition's offsets from one up to another may be in range.
func (q question) spans(partition int32, from, to int64) bool {
	if q.from.Kind == when.Offset {
		from = max(from, q.from.Offset)
	}
	if q.to.Kind == when.Offset {
		to = min(to, q.to.Offset)
	}
	return from < to && (q.partitions == nil || slices.Contains(q.partitions, partition))
}

// inOffsetOrder reports that each partition's records must come in order. With times, stragglers come last.
func (q question) inOffsetOrder() bool {
	return q.method == throughCommand && !q.sorted && q.last == 0 && q.from.Kind != when.Time && q.to.Kind != when.Time
}

func (q question) mostlyWaits(log referenceLog) bool {
	return !q.condition.healthy() || log.holdsBack(q)
}

// flags are those of consume. For the screen they only describe the question.
func (q question) flags() []string {
	var flags []string
	add := func(wanted bool, words ...string) {
		if wanted {
			flags = append(flags, words...)
		}
	}
	var partitions []string
	for _, partition := range q.partitions {
		partitions = append(partitions, fmt.Sprint(partition))
	}
	add(q.partitions != nil, "-p", strings.Join(partitions, ","))
	add(q.from.Kind != when.Earliest, "--from", positionFlag(q.from))
	add(q.to.Kind != when.Latest, "--to", positionFlag(q.to))
	add(q.last > 0, "--last", strconv.Itoa(q.last))
	add(q.most > 0, "--max", strconv.Itoa(q.most))
	add(q.key != "", "--key", q.key)
	add(q.word != "", "--grep", q.word)
	add(q.where.jq != "", "--where", q.where.jq)
	add(q.uncommitted, "--isolation", "uncommitted")
	add(q.follow, "--follow")
	add(q.sorted, "--sort", "time")
	return append(flags, q.summary.flags()...)
}

func positionFlag(p when.Position) string {
	switch p.Kind {
	case when.Offset:
		return strconv.FormatInt(p.Offset, 10)
	case when.Time:
		return fmt.Sprint("@", p.Time.UnixMilli())
	default:
		return p.String()
	}
}

func (q question) String() string {
	method := string(q.method)
	if q.method == throughPaging {
		method += " from " + positionFlag(q.seek)
	}
	if q.several {
		method += " of three topics"
	}
	return fmt.Sprintf("%s %.300s, condition: %s", method, strings.Join(q.flags(), " "), q.condition)
}
