package lag

import (
	"fmt"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
)

const (
	// stuckAfter is three of the usual auto.commit.interval.ms.
	stuckAfter = 15 * time.Second
	// maxCommitInterval is longer than Streams (30 s) and Connect (60 s) wait between commits by default.
	maxCommitInterval = 75 * time.Second
	// minSkippedCommits allows for a record that came just before a commit, and a commit that a poll saw in part.
	minSkippedCommits = 3
)

// commitAge is how long a commit has stood while its owner had something to read.
type commitAge struct {
	owner     string
	committed int64
	// since is zero while it has not.
	since, seenAt time.Time
	// commitInterval is the last wait that ended in a commit.
	commitInterval time.Duration
	// skippedCommits counts the owner's commits of other partitions meanwhile.
	skippedCommits int
	// shared says that the commit is a share group's start offset. That stands for as
	// long as one record is being delivered again, while the members read on.
	shared bool
}

// note reports whether the partition's owner has committed it since the last time.
func (s *commitAge) note(now time.Time, claim cluster.Claim) (committed bool) {
	var owner string
	if len(claim.Owners) > 0 {
		owner = claim.Owners[0].ID
	}
	moved, handedOver := claim.Committed != s.committed, owner != s.owner
	if moved && !s.since.IsZero() && now.Sub(s.seenAt) < maxSampleGap {
		s.commitInterval = now.Sub(s.since)
	}
	switch {
	case len(claim.Owners) == 0 || unread(claim) == 0:
		s.since = time.Time{}
	case moved || handedOver || s.since.IsZero():
		s.since, s.skippedCommits = now, 0
	}
	s.owner, s.committed, s.seenAt = owner, claim.Committed, now
	return moved && !handedOver
}

// suspect reports a commit that has stood for long, allowing for a consumer that is known to commit seldom.
func (s *commitAge) suspect(now time.Time) bool {
	return !s.since.IsZero() && now.Sub(s.since) >= max(stuckAfter, min(3*s.commitInterval, 3*time.Minute))
}

// bypassed reports that the owner keeps committing other partitions, and not this one.
func (s *commitAge) bypassed() bool {
	return !s.since.IsZero() && !s.shared && s.skippedCommits >= minSkippedCommits
}

// finding says that the commit is stuck. It is no alarm as long as a healthy consumer that commits seldom would look the same.
func (s *commitAge) finding(now time.Time, claim cluster.Claim) Finding {
	stood, bypassed := now.Sub(s.since), s.bypassed()
	if s.shared {
		return Finding{Stuck, fmt.Sprintf("records wait to be acknowledged, but for %s the start offset has stood at %s",
			human.Duration(stood), human.Count(claim.Committed)), stood >= maxCommitInterval}
	}
	doubt := ", or commits seldom"
	if bypassed {
		doubt = ", and commits other partitions"
	}
	sentence := fmt.Sprintf("%s owns it and has lag, but its commit has not moved for %s: it is stuck at offset %s%s",
		cluster.MemberName(claim.Owners[0]), human.Duration(stood), human.Count(claim.Committed), doubt)
	return Finding{Stuck, sentence, bypassed || stood >= maxCommitInterval}
}
