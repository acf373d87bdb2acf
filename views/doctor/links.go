// Package doctor shows the diagnosis of a cluster or a topic.
package doctor

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("7", "doctor", "check the way to the cluster, stage by stage"), open),
	kit.Offer(kit.Keyed("d", "diagnose", "check that the topic can be reached, read and written"), openTopic),
	kit.Embeds(newUnreachableScreen),
}
