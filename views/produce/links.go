// Package produce is the producer console.
package produce

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Writing(kit.Keyed("P", "produce", "send records by hand, and watch their batches")), open),
	kit.Offer(kit.Writing(kit.Keyed("e", "send again", "edit the record in the producer console, and send it again")), sendAgain),
}
