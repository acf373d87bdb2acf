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
	// seldom is longer than Streams (30 s) and Connect (60 s) wait between commits by default.
	seldom = 75 * time.Second
	// oftenPassedOver allows for a record that came just before a commit, and a commit that a poll saw in part.
	oftenPassedOver = 3
)

// stillness is how long a commit has stood while its owner had something to read.
type stillness struct {
	owner     string
	committed int64
	// since is zero while it has not.
	since, seenAt time.Time
	// rhythm is the last wait that ended in a commit.
	rhythm time.Duration
	// passedOver counts the owner's commits of other partitions meanwhile.
	passedOver int
	// shared says that the commit is a share group's start offset. That stands for as
	// long as one record is being delivered again, while the members read on.
	shared bool
}

// note reports whether the partition's owner has committed it since the last time.
func (s *stillness) note(now time.Time, claim cluster.Claim) (committed bool) {
	var owner string
	if len(claim.Owners) > 0 {
		owner = claim.Owners[0].ID
	}
	moved, handedOver := claim.Committed != s.committed, owner != s.owner
	if moved && !s.since.IsZero() && now.Sub(s.seenAt) < longestPause {
		s.rhythm = now.Sub(s.since)
	}
	switch {
	case len(claim.Owners) == 0 || unread(claim) == 0:
		s.since = time.Time{}
	case moved || handedOver || s.since.IsZero():
		s.since, s.passedOver = now, 0
	}
	s.owner, s.committed, s.seenAt = owner, claim.Committed, now
	return moved && !handedOver
}

// suspect allows for a consumer that is known to commit seldom.
func (s *stillness) suspect(now time.Time) bool {
	return !s.since.IsZero() && now.Sub(s.since) >= max(stuckAfter, min(3*s.rhythm, 3*time.Minute))
}

// bypassed reports that the owner keeps committing other partitions, and not this one.
func (s *stillness) bypassed() bool {
	return !s.since.IsZero() && !s.shared && s.passedOver >= oftenPassedOver
}

// finding is no alarm as long as a healthy consumer that commits seldom would look the same.
func (s *stillness) finding(now time.Time, claim cluster.Claim) Finding {
	stood, passedOver := now.Sub(s.since), s.bypassed()
	if s.shared {
		return Finding{Stuck, fmt.Sprintf("records wait to be acknowledged, but for %s the start offset has stood at %s",
			human.Duration(stood), human.Count(claim.Committed)), stood >= seldom}
	}
	doubt := ", or commits seldom"
	if passedOver {
		doubt = ", and commits other partitions"
	}
	return Finding{Stuck, fmt.Sprintf("%s owns it and has lag, but its commit has not moved for %s: it is stuck at offset %s%s",
		cluster.MemberName(claim.Owners[0]), human.Duration(stood), human.Count(claim.Committed), doubt), passedOver || stood >= seldom}
}
