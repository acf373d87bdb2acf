package lag

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/wait"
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
	const pollInterval = time.Second
	s := survey{cluster: c, name: name, behind: options.Behind, trackers: map[cluster.GroupKey]*Tracker{}}
	groups, err := s.look(ctx)
	firstLook := time.Now()
	suspects := s.leftBehind(ctx, groups)
	if len(suspects) > 0 {
		options.Watching(suspects[0].TopicPartition)
	}
	for over := false; len(suspects) > 0 && !over; {
		if !wait.Sleep(ctx, pollInterval) {
			return groups, ctx.Err()
		}
		over = time.Since(firstLook) >= WatchFor
		groups, err = s.look(ctx)
		suspects = slices.DeleteFunc(suspects, func(d suspect) bool { return d.cleared(groups) })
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
		report := s.trackers[group.Key()].Assess(ctx, time.Now(), ownership, bounds.Topology,
			func(kafka.TopicPartition) bool { return s.behind })
		surveyed[i] = Surveyed{ownership, report}
	}
	return surveyed, kafka.Partial(groupsErr, boundsErr)
}

// suspect is a commit that may be stuck.
type suspect struct {
	group cluster.GroupKey
	cluster.Claim
}

func (s survey) leftBehind(ctx context.Context, groups []Surveyed) (suspects []suspect) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for _, group := range groups {
		for _, claim := range s.trackers[group.Key()].leftBehind(ctx, time.Now(), group.Ownership, group.Report) {
			suspects = append(suspects, suspect{group.Key(), claim})
		}
	}
	return suspects
}

// cleared reports that the commit has moved, or that the partition has lost its owner.
func (d suspect) cleared(groups []Surveyed) bool {
	return slices.ContainsFunc(groups, func(group Surveyed) bool {
		claim, found := group.Claim(d.TopicPartition)
		return group.Key() == d.group && found && !claim.CommitUnread && (claim.Committed != d.Committed || len(claim.Owners) == 0)
	})
}
