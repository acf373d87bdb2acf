// Package lag says what a group's lag means. The number counts offsets, and an
// offset may be a record, a transaction marker, an aborted record or nothing.
package lag

import (
	"context"
	"errors"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// mostSuspects bounds the partitions that are read only because their commit stands still.
const mostSuspects = 100

// Report is the meaning of a group's lag at one moment. It never changes.
type Report struct {
	Partitions map[kafka.TopicPartition]Partition
	// Trend is that of the sum.
	Trend Trend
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

// Tracker follows one group's lag. It is for one goroutine at a time.
type Tracker struct {
	client *kafka.Client
	tracks map[kafka.TopicPartition]*track
	total  series
}

// track is what is remembered of a partition.
type track struct {
	lags      series
	stillness stillness
	blocked   blockage
	head      *head
}

// NewTracker returns a tracker that has seen nothing yet.
func NewTracker(client *kafka.Client) *Tracker { return &Tracker{client: client} }

// Assess takes in the offsets as they were just read. It fetches the oldest
// unread record of the wanted partitions, unless it has it, until ctx ends.
func (t *Tracker) Assess(ctx context.Context, now time.Time, ownership cluster.Ownership, topology kafka.Topology, wanted func(kafka.TopicPartition) bool) Report {
	t.note(now, ownership.Claims)
	var lagging []cluster.Claim
	suspects := 0
	for _, claim := range ownership.Claims {
		switch {
		case unread(claim) == 0:
		case wanted(claim.TopicPartition):
			lagging = append(lagging, claim)
		case t.tracks[claim.TopicPartition].stillness.suspect(now) && suspects < mostSuspects:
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
		if p.Err != nil && (report.Err == nil || errors.Is(report.Err, kafka.ErrDenied)) {
			report.Err = p.Err
		}
		report.Partitions[claim.TopicPartition] = p
	}
	return report
}

func (t *Tracker) note(now time.Time, claims []cluster.Claim) {
	tracks := make(map[kafka.TopicPartition]*track, len(claims))
	var total, counted int64
	committing := map[string]bool{} // by member id
	for _, claim := range claims {
		current := t.tracks[claim.TopicPartition]
		if current == nil {
			current = &track{}
		}
		tracks[claim.TopicPartition] = current
		if lag, known := claim.Lag(); known {
			current.lags.add(now, max(lag, 0), 1)
			total, counted = total+max(lag, 0), counted+1
		}
		if current.stillness.note(now, claim) {
			committing[current.stillness.owner] = true
		}
		if current.head != nil && !current.head.describes(claim) {
			current.head = nil
		}
	}
	for _, current := range tracks {
		if still := &current.stillness; committing[still.owner] && still.since.Before(now) {
			still.passedOver++
		}
	}
	t.tracks = tracks
	t.total.add(now, total, counted)
}

// unread counts the offsets that are still there to be read; 0 if that is unknown.
func unread(claim cluster.Claim) int64 {
	if _, known := claim.Lag(); !known {
		return 0
	}
	return max(claim.End-nextOffset(claim), 0)
}

func nextOffset(claim cluster.Claim) int64 { return max(claim.Committed, claim.Start) }
