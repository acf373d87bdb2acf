// Package groups shows consumer groups: their owners, lag and rebalances.
package groups

import (
	"kwhere/kafka"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("2", "groups", ""), openGroups),
	kit.Opens(openGroup),
	kit.Named("streams", "the Streams groups, with their tasks and subtopologies",
		func(s *kit.Session) { openType(s, kafka.StreamsGroup) }),
	kit.Named("shares", "the share groups", func(s *kit.Session) { openType(s, kafka.ShareGroup) }),
	kit.Offer(kit.Keyed("o", "owners", "open the group that reads the topic, or list those that do"), openOwners),
	kit.Offer(kit.Keyed("r", "rebalances", "show who owned each partition when, and every rebalance"), openRebalances),
}

// Changes lead to the changes of a group.
var Changes = []kit.Link{
	kit.Offer(kit.Writing(kit.Keyed("R", "reset offsets", "move the commits of a group whose consumers are stopped")), openReset),
	kit.Offer(kit.Changing("X", "forget topic", "remove the commits of a topic that the group no longer reads"), openForget),
	kit.Offer(kit.Changing("D", "delete group", "delete the group, once its name is typed"), proposeGroupDeletion),
}
