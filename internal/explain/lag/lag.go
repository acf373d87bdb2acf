// Package lag says what a group's lag means. The number counts offsets, and an
// offset may be a record, a transaction marker, an aborted record or nothing.
package lag

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// maxSuspects bounds the partitions that are read only because their commit stands still.
const maxSuspects = 100

// Report is the meaning of a group's lag at one moment. It never changes.
type Report struct {
	Partitions map[kafka.TopicPartition]Partition
	// Trend is that of the sum.
	Trend Trend
	// Alarms counts the partitions with an alarm, and Stuck those of them that are stuck.
	Alarms, Stuck int
	// Err says why the age of some oldest unread record is unknown.
	Err error
}

// Partition is the meaning of one partition's lag.
type Partition struct {
	// Findings come the gravest first.
	Findings []Finding
	// Trend is only worked out for a partition that was wanted.
	Trend Trend
	// Err says why the oldest unread record could not be read.
	Err error

	oldest time.Time
}

// Behind is the age of the oldest unread record by its timestamp, if there is such a record.
func (p Partition) Behind(now time.Time) (age time.Duration, known bool) {
	if p.oldest.IsZero() {
		return 0, false
	}
	return max(now.Sub(p.oldest), 0), true
}

// Alarming reports a finding that healthy groups do not have.
func (p Partition) Alarming() bool {
	return slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Alarm })
}

func (p Partition) finding(kind Kind) (Finding, bool) {
	i := slices.IndexFunc(p.Findings, func(f Finding) bool { return f.Kind == kind })
	if i < 0 {
		return Finding{}, false
	}
	return p.Findings[i], true
}

// Tracker follows one group's lag. It is safe for concurrent use.
type Tracker struct {
	client *kafka.Client

	mu     sync.Mutex
	tracks map[kafka.TopicPartition]*track
	total  series
}

// track is what is remembered of a partition.
type track struct {
	lags      series
	commitAge commitAge
	blocked   openTransaction
	head      *head
}

// NewTracker returns a tracker that has seen nothing yet.
func NewTracker(client *kafka.Client) *Tracker { return &Tracker{client: client} }

// Assess takes in the offsets as they were just read. It fetches the oldest
// unread record of the wanted partitions, unless it has it, until ctx ends.
func (t *Tracker) Assess(
	ctx context.Context, now time.Time, ownership cluster.Ownership, topology kafka.Topology, wanted func(kafka.TopicPartition) bool,
) Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.note(now, ownership)
	t.sample(now, ownership.Claims)
	return t.assess(ctx, now, ownership, topology, wanted)
}

// Glance is [Tracker.Assess] for a list of groups: it keeps no trends, and fetches only where a commit stands still.
func (t *Tracker) Glance(ctx context.Context, now time.Time, ownership cluster.Ownership, topology kafka.Topology) Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.note(now, ownership)
	return t.assess(ctx, now, ownership, topology, func(kafka.TopicPartition) bool { return false })
}

// assess reads the oldest unread record of the wanted partitions and of those that look stuck, and judges each partition.
func (t *Tracker) assess(ctx context.Context, now time.Time, ownership cluster.Ownership, topology kafka.Topology,
	wanted func(kafka.TopicPartition) bool,
) Report {
	var lagging []cluster.Claim
	suspects := 0
	for _, claim := range ownership.Claims {
		switch {
		case unread(claim) == 0:
		case wanted(claim.TopicPartition):
			lagging = append(lagging, claim)
		case t.tracks[claim.TopicPartition].commitAge.suspect(now) && suspects < maxSuspects:
			lagging, suspects = append(lagging, claim), suspects+1
		}
	}
	report := Report{Partitions: map[kafka.TopicPartition]Partition{}, Trend: t.total.trend()}
	t.readHeads(ctx, now, lagging, topology)
	for _, claim := range ownership.Claims {
		track := t.tracks[claim.TopicPartition]
		track.blocked.note(now, track.head)
		p := Partition{Findings: track.findings(now, ownership.Group, claim)}
		if track.head != nil {
			p.oldest, p.Err = track.head.written, track.head.err
		}
		if wanted(claim.TopicPartition) {
			p.Trend = track.lags.trend()
		}
		stuck, isStuck := p.finding(Stuck)
		if isStuck || track.stalling() {
			p.Trend, report.Trend = p.Trend.stalled(), report.Trend.stalled()
		}
		if stuck.Alarm {
			report.Stuck++
		}
		if p.Alarming() {
			report.Alarms++
		}
		if p.Err != nil && (report.Err == nil || errors.Is(report.Err, kafka.ErrDenied)) {
			report.Err = p.Err
		}
		report.Partitions[claim.TopicPartition] = p
	}
	return report
}

// stalling reports a partition that is left behind by its owner, though perhaps not yet for long enough to be called stuck.
func (t *track) stalling() bool {
	return t.commitAge.bypassed() && t.head != nil && t.head.decided()
}

// sample adds to the trends.
func (t *Tracker) sample(now time.Time, claims []cluster.Claim) {
	var total, counted int64
	for _, claim := range claims {
		if lag, known := claim.Lag(); known {
			t.tracks[claim.TopicPartition].lags.add(now, max(lag, 0), 1)
			total, counted = total+max(lag, 0), counted+1
		}
	}
	t.total.add(now, total, counted)
}

// note updates how long each commit has stood, and forgets the partitions that the group no longer has.
func (t *Tracker) note(now time.Time, ownership cluster.Ownership) {
	claims := ownership.Claims
	tracks := make(map[kafka.TopicPartition]*track, len(claims))
	committing := map[string]bool{} // by member id
	for _, claim := range claims {
		current := t.tracks[claim.TopicPartition]
		if current == nil {
			current = &track{}
		}
		tracks[claim.TopicPartition] = current
		current.commitAge.shared = ownership.Type == kafka.ShareGroup
		if current.commitAge.note(now, claim) {
			committing[current.commitAge.owner] = true
		}
		if current.head != nil && !current.head.describes(claim) {
			current.head = nil
		}
	}
	for _, current := range tracks {
		if still := &current.commitAge; committing[still.owner] && still.since.Before(now) {
			still.skippedCommits++
		}
	}
	t.tracks = tracks
}

// unread counts the offsets that are still there to be read; 0 if that is unknown.
func unread(claim cluster.Claim) int64 {
	if lag, known := claim.Lag(); !known || lag == 0 {
		return 0
	}
	return max(claim.End-nextOffset(claim), 0)
}

func nextOffset(claim cluster.Claim) int64 { return max(claim.Next(), claim.Start) }
