package groups

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/groups"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// maxFollowed is how many of the groups last opened are still polled, slowly, when out of view.
const maxFollowed = 5

// followedGroups keeps each opened group's history for the session.
type followedGroups struct {
	feeds  map[cluster.GroupKey]*groups.Group
	polled []polledGroup // the last opened comes last
}

type polledGroup struct {
	key  cluster.GroupKey
	stop context.CancelFunc
}

func followGroup(s *kit.Session, key cluster.GroupKey) *groups.Group {
	f := kit.Keep(s, "", func() *followedGroups { return &followedGroups{feeds: map[cluster.GroupKey]*groups.Group{}} })
	if f.feeds[key] == nil {
		f.feeds[key] = s.GroupMonitor().NewGroup(key, rebalance.DefaultScan)
	}
	if i := slices.IndexFunc(f.polled, func(p polledGroup) bool { return p.key == key }); i >= 0 {
		polled := f.polled[i]
		f.polled = append(slices.Delete(f.polled, i, i+1), polled)
		return f.feeds[key]
	}
	ctx, stop := context.WithCancel(s.Ctx)
	s.Shell.Go(ctx, f.feeds[key].RunMembers)
	f.polled = append(f.polled, polledGroup{key, stop})
	if len(f.polled) > maxFollowed {
		f.polled[0].stop()
		f.polled = f.polled[1:]
	}
	return f.feeds[key]
}

// groupView is what the group's screen and that of its history share.
type groupView struct {
	*kit.Session
	key   cluster.GroupKey
	feeds *groups.Group

	now     time.Time
	group   *kit.Watch[kafka.Group]
	journal *kit.Watch[rebalance.Reach]
	history rebalance.History
	churn   string
	// onlyTopic is set if all partitions are of one topic. That is then named once, and they go by their numbers.
	onlyTopic string
}

func newGroupView(s *kit.Session, key cluster.GroupKey) groupView {
	feeds := followGroup(s, key)
	return groupView{
		Session: s, key: key, feeds: feeds,
		group: kit.Follow(s, feeds.Members), journal: kit.Follow(s, feeds.Journal, feeds.RunJournal),
	}
}

func (v *groupView) Open(ctx context.Context) {
	followGroup(v.Session, v.key).PollFast(ctx)
	kit.Watches{v.group, v.journal}.Open(ctx)
}

// update reports whether the group has been described anew.
func (v *groupView) update(now time.Time) (described bool) {
	described = v.group.Update()
	v.journal.Update()
	v.now, v.history = now, v.feeds.History()
	v.churn = v.history.Churn(now)
	return described
}

func (v *groupView) state() ui.Text {
	switch group, since := v.group.Value, v.history.RebalancingSince; {
	case group.State == groups.Gone:
		return ui.Bad("does not exist")
	case group.Rebalancing() && !since.IsZero() && !v.group.Stale:
		return ui.Warning(group.State + " for " + human.Duration(max(v.now.Sub(since), 0).Truncate(100*time.Millisecond)))
	case group.Rebalancing():
		return ui.Warning(group.State)
	case group.Waiting():
		return ui.Warning("Member away")
	default:
		return ui.Plain(group.State)
	}
}

func (v *groupView) notices(width int) []ui.Text {
	lines := v.group.Notice(width)
	if v.churn != "" {
		lines = append(lines, ui.Alert(width, themes.Warning, v.churn)...)
	}
	return lines
}

func (v *groupView) noEvents() ui.Text {
	switch {
	case errors.Is(v.journal.Err, errors.ErrUnsupported):
		return ui.Dim("no rebalance seen yet; " + v.journal.Err.Error())
	case v.journal.Err != nil:
		return ui.Dim("no rebalance seen yet")
	case !v.journal.Loaded():
		return ui.Dim("reading the past from " + kafka.OffsetsTopic + "…")
	case len(v.journal.Value.Caveats()) > 0:
		return ui.Dim("no rebalance seen yet; " + v.journal.Value.Caveats()[0])
	}
	return ui.Dim("no rebalance seen yet, and none on record")
}

// letter is a member's letter, in its colour.
func (v *groupView) letter(m kafka.Member) (string, themes.Role) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	n, known := v.history.Letter(m.ID)
	if !known {
		return " ", themes.Dim
	}
	return alphabet[n%len(alphabet):][:1], themes.Owner(n)
}

func (v *groupView) letterText(m kafka.Member) ui.Text {
	letter, role := v.letter(m)
	return ui.Styled(role, letter)
}

// memberText is a member's letter and name.
func (v *groupView) memberText(m kafka.Member) ui.Text {
	letter, role := v.letter(m)
	return ui.Styled(role, letter+" "+cluster.MemberName(m))
}
