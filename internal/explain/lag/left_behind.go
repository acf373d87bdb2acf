package lag

import (
	"context"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// WatchFor is how long a commit must be watched before it can be called stuck.
const WatchFor = stuckAfter

// commitSkew allows for records of several partitions that were written together, and fetched apart.
const commitSkew = 2 * time.Second

// leftBehind returns the partitions that look stuck at a single glance: the oldest unread record has waited for long,
// and the owner has committed newer records elsewhere. A consumer that is catching up looks the same, and timestamps
// are the producers' own, so only watching the commit for [WatchFor] can tell.
func (t *Tracker) leftBehind(ctx context.Context, now time.Time, ownership cluster.Ownership, report Report) []cluster.Claim {
	if ownership.Type == kafka.ShareGroup {
		return nil
	}
	var old []cluster.Claim
	owners := map[string]bool{}
	for _, claim := range ownership.Claims {
		p := report.Partitions[claim.TopicPartition]
		_, blocked := p.finding(OpenTransaction)
		if age, known := p.Behind(now); known && age >= stuckAfter && len(claim.Owners) == 1 && !blocked {
			old, owners[claim.Owners[0].ID] = append(old, claim), true
		}
	}
	if len(old) == 0 {
		return nil
	}
	progress := t.progressOf(ctx, ownership, owners)
	var behind []cluster.Claim
	for _, claim := range old {
		owner, oldest := progress[claim.Owners[0].ID], report.Partitions[claim.TopicPartition].oldest
		if owner.newest.Sub(oldest) > commitSkew || owner.caughtUp && now.Sub(oldest) >= maxCommitInterval {
			behind = append(behind, claim)
		}
	}
	return behind
}

// ownerProgress is how far a member has got in the best of its partitions.
type ownerProgress struct {
	// newest is the latest timestamp among the records just before its commits.
	newest   time.Time
	caughtUp bool
}

func (t *Tracker) progressOf(ctx context.Context, ownership cluster.Ownership, owners map[string]bool) map[string]ownerProgress {
	lastRead := kafka.Offsets{}
	progress := map[string]ownerProgress{}
	for _, claim := range ownership.Claims {
		lag, known := claim.Lag()
		if len(claim.Owners) != 1 || !owners[claim.Owners[0].ID] || !known || lag < 0 || claim.Committed <= claim.Start {
			continue
		}
		lastRead[claim.TopicPartition] = claim.Committed - 1
		if lag == 0 {
			progress[claim.Owners[0].ID] = ownerProgress{caughtUp: true}
		}
	}
	// A record that cannot be read gives no cause to watch, and the look at the oldest unread ones has reported why.
	records, _ := t.client.FirstRecords(ctx, lastRead, kafka.ReadOptions{Uncommitted: true, Markers: true, Patience: fetchWait})
	for which, r := range records {
		claim, _ := ownership.Claim(which)
		owner, written := progress[claim.Owners[0].ID], time.UnixMilli(r.Timestamp)
		if r.Offset < claim.Committed && written.After(owner.newest) {
			owner.newest = written
			progress[claim.Owners[0].ID] = owner
		}
	}
	return progress
}
