// Package records browses, follows and searches records, from the brokers or from disk.
package records

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("m", "records", "read, follow and search the topic's records"), openTopic),
	kit.Offer(kit.Quiet(kit.Keyed("M", "partition's records", "show only the partition under the cursor")), openPartition),
	kit.Offer(kit.Keyed("F", "find", "search all topics, or the marked ones, for an id or any text"), findInTopics),
	kit.Offer(countAction, openChart),
	kit.Offer(latestAction, openLatest),
	kit.Named("find in all topics", "search for an id or any text", findInAll).Needing(needsRecords),
	kit.Named("find on disk", "search the topics in the log directories", findOnDisk).Needing(needsLogDirs),
	kit.Named("earlier searches", "run or change an earlier search", openSearches).Needing(needsRecords),
	kit.Opens(searchAllTopics),
	kit.Opens(openAtOffset),
	kit.Opens(openRecord),
	kit.Opens(func(s *kit.Session, about kit.Rows) { s.Shell.Push(newRowsScreen(s, about)) }),
	kit.Opens(func(s *kit.Session, about kit.Log) {
		s.Shell.Push(newDiskScreen(s, about.Log, about.Absent, about.Offset))
	}),
}
