package groups

import (
	"context"
	"errors"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// commitTimes are by the name of a group on the brokers.
type commitTimes = map[string]groups.LastCommit

// watchCommitTimes follows the last commits of the groups that wanted returns, which may be none at first.
func watchCommitTimes(s *kit.Session, wanted func() []cluster.Group) *kit.Watch[commitTimes] {
	times := groups.NewCommitTimes(s.Cluster.Kafka, groups.DefaultCommitScan)
	pace := func(last commitTimes) time.Duration {
		if len(last) == 0 {
			return time.Second + times.Pause()
		}
		return 3*time.Second + time.Duration(len(last))*20*time.Millisecond + times.Pause()
	}
	var denied error
	return kit.Poll(s, pace, func(ctx context.Context, _ commitTimes) (commitTimes, error) {
		if denied != nil { // each refusal is a line in the brokers' audit log
			return nil, denied
		}
		found, err := times.Read(ctx, wanted()...)
		if errors.Is(err, kafka.ErrDenied) {
			denied = err
		}
		if errors.Is(err, kafka.ErrNotFound) { // not every broker that speaks Kafka's protocol keeps commits in a topic
			err = nil
		}
		return found, err
	})
}

// commitAge is empty for a group whose last commit is not known, or is kept elsewhere.
func commitAge(times *kit.Watch[commitTimes], key cluster.GroupKey) string {
	last := times.Value[key.Name]
	if !last.Known() || key.InZooKeeper || times.Stale {
		return ""
	}
	// As of the reading, so that it does not seem to age between two polls.
	age := human.Duration(max(times.At.Sub(last.At).Round(time.Second), time.Second)) + " ago"
	if last.Earlier {
		return "≥ " + age
	}
	return age
}

func commitAgeCell(times *kit.Watch[commitTimes], g cluster.Group) ui.Text {
	age := commitAge(times, g.Key())
	if age == "" && times.Err != nil && len(g.Commits) > 0 && g.Type != kafka.ShareGroup && g.Type != cluster.OldGroup {
		return kit.Missing(times.Err)
	}
	return ui.Dim(age)
}
