// Package clusters switches between clusters, and saves new ones.
package clusters

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("0", "clusters", "switch to another cluster, or add one"), open).Needing(func(*kit.Session) string { return "" }),
}
