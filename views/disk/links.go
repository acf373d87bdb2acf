// Package disk shows a broker's log directories, down to the byte.
package disk

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("5", "disk", "read the log directories"), openDirs).Needing(needsLogDir),
	kit.Offer(kit.Keyed("L", "segments", "show the partition's files on disk"), openSegments).Needing(needsLogDir),
	kit.Offer(kit.Keyed("w", "walk", "find the record on disk through the indexes, step by step"), openWalk).Needing(needsLogDir),
}
