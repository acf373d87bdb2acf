// Package records browses, follows and searches records, from the brokers or from disk.
package records

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("m", "records", "read, follow and search the topic's records"), openTopic),
	kit.Offer(kit.Quiet(kit.Keyed("M", "partition's records", "show only the partition under the cursor")), openPartition),
	kit.Opens(openAtOffset),
	kit.Opens(openRecord),
	kit.Opens(func(s *kit.Session, about kit.Rows) { s.Shell.Push(newRowsScreen(s, about)) }),
	kit.Opens(func(s *kit.Session, about kit.Log) {
		s.Shell.Push(newDiskScreen(s, about.Log, about.Absent, about.Offset))
	}),
}
