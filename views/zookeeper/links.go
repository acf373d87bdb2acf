// Package zookeeper browses the znodes.
package zookeeper

import (
	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(ui.Action{Keys: []string{"4"}, Label: "zookeeper", Short: "zk"}, openZooKeeper).Needing(needsZooKeeper),
}
