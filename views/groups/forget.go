package groups

import (
	"cmp"
	"context"
	"fmt"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/ui"
	"kwhere/views/kit"
)

// openForget goes by the topic under the cursor, and otherwise by those that the group has commits in and does not read.
func openForget(s *kit.Session, about kit.Group) {
	title := "Forget a topic in group " + about.Key.Name
	forgetting := func(topic string) kit.Proposal {
		return undoable(s, title, func(ctx context.Context) (*groups.Plan, error) {
			return groups.Forget(ctx, s.Cluster, about.Key.Name, topic)
		})
	}
	read := func(ctx context.Context) (cluster.Group, error) { return s.Cluster.Group(ctx, about.Key) }
	kit.ReadWithDialog(s, title, read, func(group cluster.Group, err error) {
		err = cmp.Or(err, groups.RefuseForgetting(group))
		switch unread := groups.Unread(group); {
		case err != nil:
			s.Refuse(title, err)
		case about.Topic != "":
			s.Propose(forgetting(about.Topic))
		case len(unread) == 0:
			s.Refuse(title, fmt.Errorf("group %s has no commit in a topic that it no longer reads", group.Name))
		case len(unread) == 1:
			s.Propose(forgetting(unread[0]))
		default:
			topic := kit.Hinted("topic", "The group has commits in these, and no member is known to read them.", unread...)
			s.AskFor(title, []*ui.Field{topic}, func() (kit.Proposal, error) { return forgetting(kit.Typed(topic)), nil })
		}
	})
}
