package lag

import (
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Kind names a finding, for scripts and for a narrow column.
type Kind string

// The kinds of finding.
const (
	PastEnd         Kind = "past-end"
	Expired         Kind = "expired"
	Stuck           Kind = "stuck"
	OwnerAway       Kind = "owner-away"
	OpenTransaction Kind = "open-transaction"
	OnlyMarkers     Kind = "only-markers"
	OnlyAborted     Kind = "only-aborted"
	Compacted       Kind = "compacted"
	NoCommit        Kind = "no-commit"
)

// Finding is something that the number alone does not say.
type Finding struct {
	Kind     Kind
	Sentence string
	// Alarm is false for what is seen in healthy groups too.
	Alarm bool
}

// longTransaction is far more than a healthy producer keeps one open.
const longTransaction = 10 * time.Second

// findings lists what the number alone does not say about a partition's lag, the gravest first.
func (t *track) findings(now time.Time, group cluster.Group, claim cluster.Claim) (found []Finding) {
	say := func(kind Kind, alarm bool, format string, args ...any) {
		found = append(found, Finding{kind, fmt.Sprintf(format, args...), alarm})
	}
	switch {
	case claim.Committed != cluster.Unknown || claim.CommitUnread:
	case group.Type == kafka.ShareGroup:
		say(NoCommit, false, "no start offset yet, so the lag is unknown: the group starts where its share.auto.offset.reset says")
	default:
		say(NoCommit, false, "no commit yet, so the lag is unknown: a new owner starts where its auto.offset.reset says")
	}
	if lag, known := claim.Lag(); known && lag < 0 {
		say(PastEnd, true, "the commit %s is past the end %s: the log was truncated or made anew, or the offset was set by hand",
			human.Count(claim.Committed), human.Count(claim.End))
	}
	if expired, known := claim.Expired(); known && expired > 0 {
		say(Expired, true, "%s expired unread: the group is at %s, and the log now starts at %s",
			human.Plural(expired, "offset"), human.Count(claim.Next()), human.Count(claim.Start))
	}
	if claim.WaitsFor != nil {
		say(OwnerAway, false, "%s has left, and its partitions wait for it until it returns or its session ends",
			cluster.MemberName(*claim.WaitsFor))
	}
	switch h := t.head; {
	case h == nil:
	case h.heldBack():
		// A timestamp does not date a transaction: Streams gives a record that of its input.
		age, open := "", now.Sub(t.blocked.since)
		if open > longTransaction {
			age = ", seen for " + human.Duration(open) + ","
		}
		say(OpenTransaction, open > longTransaction, "an open transaction%s starts at offset %s: "+
			"if the group reads with read_committed, which the brokers do not tell, it must wait there",
			age, human.Count(h.stable))
	case h.content == onlyMarkers && unread(claim) == 1:
		say(OnlyMarkers, false, "only a transaction marker remains: there is no record to read")
	case h.content == onlyMarkers:
		say(OnlyMarkers, false, "only transaction markers remain: there is no record to read")
	case h.content == onlyAborted && h.stable >= h.end:
		say(OnlyAborted, false, "only aborted records and transaction markers remain: with read_committed there is nothing to read")
	case h.content == nothing:
		say(Compacted, false, "compaction has removed what remained: there is no record to read")
	case t.commitAge.suspect(now) && (h.content == aRecord || unread(claim) > 1): // one unseen offset may well be a marker
		found = append(found, t.commitAge.finding(now, claim))
	}
	return slices.Clip(found)
}

// openTransaction is since when one open transaction has been seen.
type openTransaction struct {
	stable int64
	since  time.Time
}

func (b *openTransaction) note(now time.Time, h *head) {
	if h != nil && h.heldBack() && (b.since.IsZero() || b.stable != h.stable) {
		b.stable, b.since = h.stable, now
	}
}
