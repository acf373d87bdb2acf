package journey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// reader is a group, and what is known of its dealings with one record.
type reader struct {
	trace.Reader
	history
	site *site
	via  Via
	// loose says that it may have written outputs which no transaction ties to the record.
	loose bool
	// bridging says that its transaction's outputs were purged, so that what became of them is looked for instead.
	bridging bool
	// verdict ends its branch. It has no outcome if a link has been found, or may still be.
	verdict Step
	// producers are those of its internal topics, once they have been asked for.
	producers map[int64]bool
}

// readersOf returns the groups that read a record's topic, and the transaction that keeps them from the record.
func (s *site) readersOf(ctx context.Context, r *entry) ([]*reader, *trace.Blocker) {
	groups := s.readers[r.Topic]
	if len(groups) == 0 {
		return nil, nil
	}
	s.locate(ctx, r.TopicPartition)
	bare := kafka.Record{Record: record.Record{Offset: r.offset}, Batch: &kafka.Batch{TopicPartition: r.TopicPartition, Outcome: r.outcome}}
	t := trace.Among(ctx, s.Kafka, s.topology, bare, s.log(r.TopicPartition).Extent, groups)
	readers := make([]*reader, len(t.Readers))
	for i, standing := range t.Readers {
		g := &reader{Reader: standing, site: s, via: viaOf(standing.Group)}
		if standing.Type != cluster.OldGroup && standing.Type != kafka.ShareGroup && standing.Committed != cluster.Unknown {
			g.history = s.historyOf(ctx, standing.Name, r, standing.Passed)
		}
		g.streams = g.streams || standing.Type == kafka.StreamsGroup || standing.Assignor == "stream" || len(s.internal[g.Name]) > 0
		readers[i] = g
	}
	return readers, t.Blocker
}

func isStreams(g *reader) bool { return g.streams }

// lastCrossing is zero if the commit that passed the record is not known.
func (g *reader) lastCrossing() crossing {
	if len(g.crossings) == 0 {
		return crossing{}
	}
	return g.crossings[len(g.crossings)-1]
}

// past reports that the group has read the record, as of its listed commit or of a later one in the log.
func (g *reader) past() bool { return g.Passed || len(g.crossings) > 0 }

// follow returns the links that the group's transactions give, and sets its verdict.
func (g *reader) follow(ctx context.Context, r *entry, blocker *trace.Blocker) (links []link) {
	const mostReadings = 3
	if errors.Is(g.err, errNoCommitLog) {
		g.site.walker.note("The cluster has no __consumer_offsets, so no transaction can be followed.")
		g.err = nil
	}
	g.site.fail(g.err)
	for _, c := range g.crossings[max(len(g.crossings)-mostReadings, 0):] {
		links = append(links, g.followCrossing(ctx, r, c)...)
	}
	switch {
	case g.Passed:
		g.loose = g.loose || len(g.crossings) == 0
	case g.lastCrossing().at != nil && g.lastCrossing().at.commit.offset > g.Committed && !g.movedBack(ctx, r):
		// It has passed the record since its commits were listed.
	default:
		g.verdict = g.notPassed(ctx, r, blocker)
		// A running group may have written an output that it has not committed yet.
		g.loose = g.loose || len(g.Members) > 0 && g.open == nil && blocker == nil || !g.Known
	}
	if len(links) > 0 && (g.verdict.Outcome == Passed || g.verdict.Outcome == NoOutput) {
		g.verdict = Step{}
	}
	return links
}

// movedBack asks again for a commit that the log shows past the record and the list of groups did not.
func (g *reader) movedBack(ctx context.Context, r *entry) bool {
	commits, _ := g.site.Kafka.Commits(ctx, g.Group.Group) // without an answer, the list stands
	g.Passed = commits[g.Name][r.TopicPartition] > r.offset
	return !g.Passed
}

func (g *reader) followCrossing(ctx context.Context, r *entry, c crossing) []link {
	const producersClocks = 60_000
	g.verdict = Step{}
	if c.at.outcome != record.Committed {
		g.loose = true
		return nil
	}
	t, err := g.site.transactionAt(ctx, c.at)
	if t == nil {
		g.site.fail(err)
		g.verdict = Step{Outcome: Unknown, Via: g.via, Evidence: "passed it, in a transaction whose end was not read"}
		return nil
	}
	g.site.fail(t.err)
	links, verdict := t.outputsOf(r, c)
	if c.at.timestamp < r.timestamp-producersClocks { // either the timestamp is wrong, or the commit is of an earlier topic
		links = keep(links, func(l link) bool { return l.to.timestamp == r.timestamp || l.Link == ByDeadLetter })
		verdict = Step{Outcome: Passed, Via: g.via, Evidence: "passed it, by a commit that is older than the record"}
	}
	if verdict.Outcome == Passed && len(t.leftOut) > 0 {
		verdict.Unsearched = true
		g.site.fail(g.site.walker.overLimit(0, "an output may be in "+evidence.Named("topic", t.leftOut, namedTopics)))
	}
	g.verdict = verdict
	g.bridging = t.purged || c.compacted && len(links) == 0
	g.loose = g.loose || g.bridging
	return links
}

// notPassed is the verdict on a group whose commit is not known to lie past the record.
func (g *reader) notPassed(ctx context.Context, r *entry, blocker *trace.Blocker) Step {
	v := Step{Outcome: Waiting, Via: g.via, Certain: true}
	switch {
	case g.Commits == nil:
		return Step{Outcome: Unknown, Via: g.via, Evidence: "its commits could not be read"}
	case !g.Known && g.Type == kafka.ShareGroup:
		return Step{Outcome: Unknown, Via: g.via, Evidence: "may have acknowledged it", Detail: "A share group keeps no order."}
	case !g.Known:
		return Step{Outcome: Unknown, Via: g.via, Evidence: "its commit lies past the end of the partition"}
	case g.open != nil:
		held := trace.Blocker{FirstOffset: g.open.offset, ProducerID: g.open.producer}
		held.TransactionalID = g.site.transactionalID(ctx, held.ProducerID)
		v.Outcome, v.Evidence, v.At = Blocked, "blocked: consumed it in "+shortName(held), timeOf(g.open.timestamp)
		v.OpenProducer = &held.ProducerID
		v.Detail = "Its commit past the record, and whatever it wrote, count only once that transaction is committed."
		return v
	case blocker != nil && g.Committed <= g.site.log(r.TopicPartition).Stable:
		v.Outcome, v.Evidence, v.OpenProducer = Blocked, "blocked by "+shortName(*blocker), &blocker.ProducerID
		v.Detail = fmt.Sprintf("A read_committed consumer gets nothing of %s behind %s.", r.TopicPartition, blocker)
		return v
	case g.Committed == cluster.Unknown:
		v.Evidence, v.Certain = "waiting, with no commit in this partition", false
	case g.Committed >= r.offset:
		v.Evidence = "waiting, and it is next"
	default:
		v.Evidence = "waiting, " + human.Plural(r.offset-max(g.Committed, g.Start), "offset") + " before it"
	}
	details := []string{fmt.Sprintf("The commit is %s, and the owner %s.", g.Commit(), g.Owner())}
	if len(g.crossings) > 0 {
		details = append(details, "The group had passed the record, and was moved back.")
	}
	if g.aborted > 0 {
		details = append(details, fmt.Sprintf("It was consumed in %s.", human.Plural(g.aborted, "aborted transaction")))
	}
	v.Detail = strings.Join(details, " ")
	return v
}

func shortName(b trace.Blocker) string {
	switch {
	case b.TransactionalID != "":
		return "open transaction " + b.TransactionalID
	case b.ProducerID >= 0:
		return fmt.Sprint("an open transaction of producer ", b.ProducerID)
	}
	return "an open transaction"
}

// conclude returns the verdict that ends the group's branch, given the record's links. It has no outcome if the branch goes on.
func (g *reader) conclude(r *entry, links []link, found findings) Step {
	linked := slices.ContainsFunc(links, func(l link) bool { return l.Via == g.via })
	v := g.verdictAfter(r, links, linked, found)
	if linked || !g.loose || v.Outcome != Passed && v.Outcome != Unknown {
		return v
	}
	// All that can be linked to a sink, or to an aborted record, is a dead letter.
	topics := found.need(func(l *leftover) bool { return l.needed || l.letters || g.via.Connector == "" && r.delivered() })
	if len(topics) > 0 && v.Outcome == Passed {
		v.Certain, v.Unsearched, v.Evidence = false, true, "passed it; not all was searched"
		v.Detail = "An output may be in " + evidence.Named("topic", topics, namedTopics) + ". " + v.Detail
	}
	return v
}

func (g *reader) verdictAfter(r *entry, links []link, linked bool, found findings) Step {
	switch {
	case g.verdict.Outcome == Waiting && linked && len(g.crossings) == 0:
		g.verdict.Evidence = "waiting to commit it"
		return g.verdict
	case linked && (g.verdict.Outcome == Passed || g.verdict.Outcome == NoOutput):
		return Step{}
	case g.verdict.Outcome != "", linked, !g.loose:
		return g.verdict
	}
	v := Step{Outcome: Passed, Via: g.via, Certain: true, Evidence: "passed it, with nothing to link"}
	v.Detail = "It committed past the record outside a transaction. It may have filtered it, written it somewhere else, " +
		"or been moved past it."
	c := g.lastCrossing()
	if c.at != nil && !c.compacted {
		v.At = timeOf(c.at.timestamp)
	}
	switch err := errors.Join(g.err, found.err); {
	case err != nil:
		v.Outcome, v.Certain, v.Evidence, v.Detail = Unknown, false, "passed it, but not all was read", err.Error()
	case slices.ContainsFunc(links, func(l link) bool { return slices.Contains(l.among, g.via) }):
		v.Evidence, v.Certain = "passed it, and may have written one of the above", false
	case g.via.Connector != "":
		v.Evidence, v.Detail = "passed it: a sink connector", "The connector has committed past the record, and no dead letter names it."
	case !r.delivered():
		v.Evidence, v.Detail = "passed it; an aborted record is skipped", "A read_committed consumer never gets an aborted record."
	case c.before != nil && c.before.outcome == record.Committed:
		v.Evidence = "was moved past it, perhaps unread"
		v.Detail = "The group commits in transactions, but this commit was outside one, as that of a reset is."
	}
	return v
}

// owns reports that a record was written by this Streams application: to a topic of its own, or by a producer that writes there.
func (g *reader) owns(ctx context.Context, e *entry) bool {
	return g.site.owners[e.Topic] == g.Name || g.ownsProducer(ctx, e.producer)
}

func (g *reader) ownsProducer(ctx context.Context, producer int64) bool {
	if g.producers == nil {
		g.producers = g.site.producersOf(ctx, g.site.partitionsOf(g.site.internal[g.Name]...)...)
	}
	return g.producers[producer]
}

// mayHaveWritten reports whether the group can be what made out of in, by evidence of that kind.
func (g *reader) mayHaveWritten(in, out *entry, by Link) bool {
	c := g.lastCrossing()
	switch {
	case !g.loose, g.via.Connector != "", by == ByKey && !g.past():
		return false
	case out.outcome == record.Committed && !g.bridging && by != ByTraceHeader: // it would commit in that transaction
		return false
	case c.at == nil, c.compacted, out.timestamp == in.timestamp:
		return true
	}
	// A fresh timestamp lies between the commit before the record and the one past it.
	within := g.site.walker.options.Within.Milliseconds()
	return out.timestamp <= c.at.timestamp+within && (by != ByKey || c.before == nil || len(g.crossings) > 1 ||
		out.timestamp >= c.before.timestamp-within)
}
