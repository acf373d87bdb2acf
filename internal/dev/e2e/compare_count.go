package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// summary is a question about all of the records, in place of one for them.
type summary struct {
	latest bool
	by     *grouping // for a count
}

// grouping is a value of --by, and the same in Go: the group's JSON.
type grouping struct {
	flag string
	of   func(javaRecord) string
}

var groupings = []*grouping{
	{"", func(javaRecord) string { return "null" }},
	{"partition", func(r javaRecord) string { return fmt.Sprint(r.Partition) }},
	{"key", func(r javaRecord) string { return quotedOrNull(string(r.Key), r.Key != nil) }},
	{".timestamp / 60000 | floor", func(r javaRecord) string { return fmt.Sprint(r.Timestamp / 60_000) }},
	{".value | objects | .word", func(r javaRecord) string { return quotedOrNull(valueOf(r).Word, valueOf(r).Word != "") }},
}

func quotedOrNull(text string, present bool) string {
	if !present {
		return "null"
	}
	return strconv.Quote(text)
}

type drawnValue struct {
	N    int64
	Word string
}

func valueOf(r javaRecord) (value drawnValue) {
	_ = json.Unmarshal(r.Value, &value) // what is not JSON has no fields
	return value
}

// drawSummary turns some questions into summaries, so that a run takes no longer. It has a stream of its own.
func (q *question) drawSummary() {
	r := rand.New(rand.NewPCG(q.conditionSeed, 2))
	if q.method != throughCommand || q.follow || !oneIn(r, 3) {
		return
	}
	q.last, q.most, q.several, q.sorted = 0, 0, false, false
	q.latest = oneIn(r, 2)
	if !q.latest {
		q.by = pick(r, groupings...)
	}
}

func (s summary) flags() []string {
	const sum = ".value | objects | .n"
	switch {
	case s.latest:
		return []string{"--latest"}
	case s.by == nil:
		return nil
	case s.by.flag == "":
		return []string{"--sum", sum}
	}
	return []string{"--by", s.by.flag, "--sum", sum}
}

type countLine struct {
	By                json.RawMessage
	Count, Bytes, Sum int64
}

// askCount has checked the figures of the answer that it returns. They must lie between those of the matches that
// it does not name as unread, and those of all. In a whole answer, these two are the same.
func (c *comparison) askCount(t *testing.T, q question, log referenceLog, r *route) answer {
	args := c.consumeArgs(q, log.topic, r)
	args[slices.Index(args, "consume")] = "count"
	got := runKwhere(t, args...)
	lines := jsonLines[countLine](t, got.stdout)
	got.stdout = ""
	a := commandAnswer(t, got, log.topic)
	matches := log.matches(q)
	read := keep(matches, func(r javaRecord) bool { return !a.names(r) })
	if !a.failed {
		a.records = read
	}
	least, most := q.by.tally(read), q.by.tally(matches)
	for _, line := range lines {
		low, high := least[string(line.By)], most[string(line.By)]
		if line.Count < low.Count || line.Count > high.Count || line.Bytes < low.Bytes || line.Bytes > high.Bytes ||
			line.Sum < low.Sum || line.Sum > high.Sum {
			a.mistake = fmt.Errorf("it gives %s as %+v, and kcat from %+v to %+v", line.By, line, low, high)
		}
		delete(least, string(line.By))
		delete(most, string(line.By)) // so that a group may not come twice
	}
	if len(least) > 0 && !a.failed {
		a.mistake = fmt.Errorf("it lacks %d groups: %.300v", len(least), least)
	}
	if !slices.IsSortedFunc(lines, func(a, b countLine) int { return cmp.Compare(b.Count, a.Count) }) {
		a.mistake = errors.New("the largest group does not come first")
	}
	return a
}

func (g *grouping) tally(records []javaRecord) map[string]countLine {
	groups := map[string]countLine{}
	for _, r := range records {
		line := groups[g.of(r)]
		line.Count, line.Bytes, line.Sum = line.Count+1, line.Bytes+int64(len(r.Key)+len(r.Value)), line.Sum+valueOf(r).N
		groups[g.of(r)] = line
	}
	return groups
}

// newestOfKeys returns the matches among each key's newest record. It leaves out the partitions that are not trusted.
func (l referenceLog) newestOfKeys(q question, trusted func(partition int32) bool) []javaRecord {
	inRange := question{partitions: q.partitions, from: q.from, to: q.to, uncommitted: q.uncommitted}
	inRange.from.Time = inRange.from.Time.AddDate(-1000, 0, 0) // an older record replaces the ones before it too
	type place struct {
		key       string
		partition int32
	}
	lasts, newest := map[place]javaRecord{}, map[string]javaRecord{}
	for _, r := range l.matches(inRange) {
		if r.Key != nil && trusted(r.Partition) {
			lasts[place{string(r.Key), r.Partition}] = r
		}
	}
	for at, r := range lasts {
		if known, found := newest[at.key]; !found || byTime(r, known) > 0 {
			newest[at.key] = r
		}
	}
	return keep(l.matches(q), func(r javaRecord) bool {
		winner, found := newest[string(r.Key)]
		return found && winner.id() == r.id() && r.Value != nil
	})
}

// checkLatest wants exactly the newest records of a whole answer. Of any other, no record may have a later one in its partition.
func (l referenceLog) checkLatest(q question, got answer) error {
	if got.whole {
		want := l.newestOfKeys(q, func(int32) bool { return true })
		return cmp.Or(got.mistake, checkRecords(q, got.records, want), checkNothingMissing(got, want))
	}
	if q.condition.healthy() && !l.holdsBack(q) || got.failed && !q.condition.breaksLookups() {
		return errors.New("nothing kept it from a whole answer")
	}
	var allowed []javaRecord
	for _, partition := range partitionsIn(got.records) {
		allowed = append(allowed, l.newestOfKeys(q, func(p int32) bool { return p == partition })...)
	}
	return cmp.Or(got.mistake, checkRecords(q, got.records, allowed))
}

func partitionsIn(records []javaRecord) (partitions []int32) {
	for _, r := range records {
		partitions = append(partitions, r.Partition)
	}
	slices.Sort(partitions)
	return slices.Compact(partitions)
}
