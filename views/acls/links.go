// Package acls lists, checks and changes access rules.
package acls

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("6", "acls", ""), openACLs),
	kit.Offer(kit.Quiet(kit.Keyed("a", "topic's acls", "show the access rules that apply to the topic")), openTopicACLs),
	kit.Offer(kit.Quiet(kit.Keyed("a", "group's acls", "show the access rules that apply to the group")), openGroupACLs),
}
