// Package checks lists what is wrong with the cluster now.
package checks

import "kwhere/views/kit"

// Links lead to the screen of this package.
var Links = []kit.Link{kit.Offer(kit.Keyed("8", "check", "list what is wrong with the cluster now"), open)}
