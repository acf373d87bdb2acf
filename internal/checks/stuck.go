package checks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// watch follows the commits that look stuck until each has moved or is certainly stuck, or Options.Wait is over.
// No single look can tell: a group that is catching up has records just as old. tell gets what is known meanwhile.
func (r *run) watch(ctx context.Context, looks []look, tell func(stuck []Finding, watched []string)) (stuck []Finding, err error) {
	const pollInterval = time.Second
	looks = slices.Clone(looks)
	for began, over := time.Now(), r.options.Wait == 0; ; {
		looks = slices.DeleteFunc(looks, func(l look) bool { return len(l.suspects) == 0 && l.report.Stuck == 0 })
		stuck = nil
		var doubtful, unjudged []string
		for _, l := range looks {
			found := l.stuck()
			stuck = append(stuck, found...)
			if l.report.Stuck == 0 {
				doubtful = append(doubtful, l.Name)
			}
			if len(found) == 0 {
				unjudged = append(unjudged, l.Name)
			}
		}
		if over || len(doubtful) == 0 {
			tell(stuck, nil)
			if len(unjudged) > 0 && r.options.Wait < lag.WatchFor {
				err = kafka.Partial(err, fmt.Errorf("%s may be stuck, which takes a wait of %s to tell",
					named("group", unjudged), human.Duration(lag.WatchFor)))
			}
			return stuck, err
		}
		tell(stuck, doubtful)
		if !wait.Sleep(ctx, pollInterval) {
			return stuck, ctx.Err()
		}
		over = time.Since(began) >= r.options.Wait
		looks, err = r.lookAgain(ctx, looks)
	}
}

// lookAgain drops the suspects whose commit has moved, or that have lost their owner. One that cannot be read stays as it was.
func (r *run) lookAgain(ctx context.Context, looks []look) ([]look, error) {
	listed := make([]kafka.Group, len(looks))
	for i, l := range looks {
		listed[i] = l.Group.Group
	}
	groups, groupsErr := r.cluster.Describe(ctx, listed...)
	groups = slices.DeleteFunc(groups, func(g cluster.Group) bool { return g.Err != nil || g.Commits == nil })
	fresh, err := r.lookAt(ctx, groups, false)
	for i, last := range looks {
		at := slices.IndexFunc(fresh, func(l look) bool { return l.Key() == last.Key() })
		switch {
		case at >= 0:
			looks[i] = fresh[at]
			looks[i].suspects = slices.DeleteFunc(slices.Clone(last.suspects), func(was cluster.Claim) bool {
				claim, _ := fresh[at].Claim(was.TopicPartition)
				return claim.Committed != was.Committed || len(claim.Owners) == 0
			})
		case groupsErr == nil: // deleted
			looks[i] = look{}
		}
	}
	return looks, kafka.Partial(groupsErr, err, unreadErr(fresh))
}

// hiddenOwners is an error for a group that has old records to read and names no owners: its rebalance may never end.
func (l look) hiddenOwners() error {
	if l.AssignmentsHidden() && slices.ContainsFunc(l.Claims, func(c cluster.Claim) bool { return l.behind(c) > time.Minute }) {
		return fmt.Errorf("group %s is behind and in a rebalance, so whether it is stuck is unknown", l.Name)
	}
	return nil
}

// stuck is only a warning while a healthy consumer that commits seldom would look the same.
func (l look) stuck() []Finding {
	isAlarm := func(c cluster.Claim) bool {
		said, _ := l.said(c, lag.Stuck)
		return said.Alarm
	}
	severity, claims := Error, l.claimsWhere(isAlarm)
	if len(claims) == 0 {
		severity, claims = Warning, slices.DeleteFunc(l.claimsWith(lag.Stuck), func(c cluster.Claim) bool {
			return !slices.ContainsFunc(l.suspects, func(s cluster.Claim) bool { return s.TopicPartition == c.TopicPartition })
		})
	}
	if len(claims) == 0 {
		return nil
	}
	said, _ := l.said(claims[0], lag.Stuck)
	f := l.finding(severity, Stuck, claims, fmt.Sprintf("in %s, %s", claims[0].TopicPartition, said.Sentence)+alsoIn(claims))
	f.Hurts, f.Next = waitHurts, command("groups", "stuck", l.Name)+" shows the record that it stands at"
	if age := l.behind(claims[0]); age > 0 {
		f.Hurts, f.weight = fmt.Sprintf("%s: the oldest unread record is %s old", waitHurts, human.Duration(age)), int64(age)
	}
	return []Finding{f}
}
