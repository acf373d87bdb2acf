package lag

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Surveyed is a group with the meaning of its lag.
type Surveyed struct {
	cluster.Ownership
	Report Report
}

// SurveyOptions says how closely [Survey] looks.
type SurveyOptions struct {
	// Behind has the oldest unread records fetched. Without it, nothing is found stuck.
	Behind bool
	// Watching is called before Survey starts to wait, with a partition that it waits for.
	Watching func(kafka.TopicPartition)
}

// Survey reads the groups of one name for a command that answers once. It returns at once, unless
// partitions look stuck: it then watches until their commits move, or for a little more than [WatchFor].
func Survey(ctx context.Context, c *cluster.Cluster, name string, options SurveyOptions) ([]Surveyed, error) {
	const pace = time.Second
	s := survey{cluster: c, name: name, behind: options.Behind, trackers: map[cluster.GroupKey]*Tracker{}}
	groups, err := s.look(ctx)
	firstLook := time.Now()
	doubts := s.leftBehind(ctx, groups)
	if len(doubts) > 0 {
		options.Watching(doubts[0].TopicPartition)
	}
	for over := false; len(doubts) > 0 && !over; {
		select {
		case <-ctx.Done():
			return groups, ctx.Err()
		case <-time.After(pace):
		}
		over = time.Since(firstLook) >= WatchFor
		groups, err = s.look(ctx)
		doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return d.cleared(groups) })
	}
	return groups, err
}

type survey struct {
	cluster  *cluster.Cluster
	name     string
	behind   bool
	trackers map[cluster.GroupKey]*Tracker
}

// fetchTimeout bounds one round of looking at records.
const fetchTimeout = 5 * time.Second

func (s survey) look(ctx context.Context) ([]Surveyed, error) {
	groups, groupsErr := s.cluster.GroupsNamed(ctx, s.name)
	bounds, boundsErr := s.cluster.Bounds(ctx, cluster.TopicsOf(groups...)...)
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	surveyed := make([]Surveyed, len(groups))
	for i, group := range groups {
		if s.trackers[group.Key()] == nil {
			s.trackers[group.Key()] = NewTracker(s.cluster.Kafka)
		}
		ownership := bounds.Ownership(group)
		report := s.trackers[group.Key()].Assess(ctx, time.Now(), ownership, bounds.Topology, func(kafka.TopicPartition) bool { return s.behind })
		surveyed[i] = Surveyed{ownership, report}
	}
	return surveyed, kafka.Partial(groupsErr, boundsErr)
}

// doubt is a commit that may be stuck.
type doubt struct {
	group cluster.GroupKey
	cluster.Claim
}

func (s survey) leftBehind(ctx context.Context, groups []Surveyed) (doubts []doubt) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for _, group := range groups {
		for _, claim := range s.trackers[group.Key()].leftBehind(ctx, time.Now(), group.Ownership, group.Report) {
			doubts = append(doubts, doubt{group.Key(), claim})
		}
	}
	return doubts
}

// cleared reports that the commit has moved, or that the partition has lost its owner.
func (d doubt) cleared(groups []Surveyed) bool {
	return slices.ContainsFunc(groups, func(group Surveyed) bool {
		claim, found := group.Claim(d.TopicPartition)
		return group.Key() == d.group && found && !claim.CommitUnread && (claim.Committed != d.Committed || len(claim.Owners) == 0)
	})
}
