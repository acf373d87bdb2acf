package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// writeCompanions writes the small topics that questions about several topics add to their own. They never change.
func (c *comparison) writeCompanions(t *testing.T) (logs []referenceLog) {
	const firstStream = 1 << 30 // past those of the topics
	for i := range 2 {
		plan := drawTopic(c.random(firstStream+i, -1), "")
		plan.partitions, plan.replicas, plan.records, plan.maxBatch = min(plan.partitions, 4), 1, min(plan.records, 100), 50
		plan.codecs, plan.transactions, plan.leavesOpen, plan.deletesPrefixes = plan.codecs[:1], false, false, false
		logs = append(logs, c.writeTopic(t, plan).readReference(t))
	}
	return logs
}

// drawTopicsAndOrder has a stream of its own, and so leaves the rest of each question as it was drawn.
func (q *question) drawTopicsAndOrder() {
	r := rand.New(rand.NewPCG(q.conditionSeed, 1))
	if !q.follow && (q.method == throughCommand || q.method == throughSearch) {
		q.several, q.sorted = oneIn(r, 3), q.method == throughCommand && oneIn(r, 3)
	}
}

// joinLogs makes one log of several topics, so that an answer about them is checked like any other. Their partitions
// are numbered through in the order of the topics' names, which is also the order of records with equal timestamps.
func joinLogs(own referenceLog, companions []referenceLog) referenceLog {
	joined := referenceLog{topic: own.topic, bases: map[string]int32{}}
	logs := append(slices.Clone(companions), own)
	slices.SortFunc(logs, func(a, b referenceLog) int { return cmp.Compare(a.topic, b.topic) })
	for _, log := range logs {
		base := int32(len(joined.ends))
		joined.bases[log.topic], joined.parts = base, append(joined.parts, log)
		joined.committed = append(joined.committed, renumbered(log.committed, base)...)
		joined.uncommitted = append(joined.uncommitted, renumbered(log.uncommitted, base)...)
		joined.starts, joined.stable = append(joined.starts, log.starts...), append(joined.stable, log.stable...)
		joined.ends = append(joined.ends, log.ends...)
	}
	return joined
}

func renumbered(records []javaRecord, base int32) []javaRecord {
	records = slices.Clone(records)
	for i := range records {
		records[i].Partition += base
	}
	return records
}

// words are the topics as a question names them: the companions by a pattern.
func (l referenceLog) words() []string {
	words := []string{l.topic}
	for _, part := range l.parts {
		if part.topic != l.topic {
			words = append(words, "*?"+part.topic[1:])
		}
	}
	return words
}

// renumber returns a question with its partitions as a joined log numbers them.
func (l referenceLog) renumber(q question) question {
	if l.parts == nil || q.partitions == nil {
		return q
	}
	chosen := q.partitions
	q.partitions = nil
	for _, part := range l.parts {
		for _, partition := range chosen {
			if int(partition) < len(part.ends) {
				q.partitions = append(q.partitions, l.bases[part.topic]+partition)
			}
		}
	}
	return q
}

// answerOf reads what consume printed about the log's topics.
func (l referenceLog) answerOf(t *testing.T, q question, got outcome) answer {
	printed := map[string]*strings.Builder{}
	var order []javaRecord
	for line := range strings.Lines(got.stdout) {
		var head struct {
			Topic             string
			Partition         int32
			Offset, Timestamp int64
		}
		must(t, json.Unmarshal([]byte(line), &head))
		order = append(order, javaRecord{Partition: l.bases[head.Topic] + head.Partition, Offset: head.Offset, Timestamp: head.Timestamp})
		printed[head.Topic] = cmp.Or(printed[head.Topic], new(strings.Builder))
		printed[head.Topic].WriteString(line)
	}
	parts := l.parts
	if parts == nil {
		parts = []referenceLog{l}
	}
	var all answer
	for _, part := range parts {
		got.stdout = cmp.Or(printed[part.topic], new(strings.Builder)).String()
		a, base := commandAnswer(t, got, part.topic), l.bases[part.topic]
		all.whole, all.failed, all.said = a.whole, a.failed, a.said
		all.records = append(all.records, renumbered(a.records, base)...)
		for _, u := range a.unread {
			all.unread = append(all.unread, unreadRange{u.partition + base, u.from, u.to})
		}
	}
	switch {
	case len(all.records) != len(order):
		all.mistake = fmt.Errorf("%d of its records are of topics that were not asked for", len(order)-len(all.records))
	case q.sorted && !slices.IsSortedFunc(order, byTime):
		all.mistake = fmt.Errorf("its %d records are not in the order of time", len(order))
	}
	return all
}

// oldestRequired is what --sort time --max must give: every match up to the last that it gave.
func oldestRequired(got answer, matches []javaRecord) []javaRecord {
	last := slices.MaxFunc(got.records, byTime)
	return keep(matches, func(r javaRecord) bool { return byTime(r, last) <= 0 })
}
