// Package views has the screens, one a file, and the list of them. It is the
// application's own: its names may change in any release.
package views

import "kwhere/ui"

// screens lists every link, in the order of the hints. The explorer starts on the first top-level one that is available.
func screens() []link {
	changing := func(key, label, help string) ui.Action { return quiet(writing(keyed(key, label, help))) }
	return []link{
		{scope: topLevel, open: openTopics, Action: keyed("1", "topics", "")},
		{scope: topLevel, open: openGroups, Action: keyed("2", "groups", "")},
		{scope: topLevel, open: openBrokers, Action: keyed("3", "brokers", "")},
		{scope: topLevel, open: openZooKeeper, needs: needsZooKeeper, Action: keyed("4", "zookeeper", "")},
		{scope: topLevel, open: openDisk, needs: needsLogDir, Action: keyed("5", "disk", "read the log directories")},
		{scope: topLevel, open: openACLs, Action: keyed("6", "acls", "")},
		{scope: topLevel, open: openDoctor, Action: keyed("7", "doctor", "check the way to the cluster, stage by stage")},
		{scope: topLevel, open: openClusters, needs: needsNothing, Action: keyed("0", "clusters", "switch to another cluster, or add one")},

		{scope: onTopic, open: openRecords, Action: keyed("m", "records", "read, follow and search the topic's records")},
		{scope: onTopic, open: openPartitionRecords, Action: quiet(keyed("M", "partition's records", "show only the partition under the cursor"))},
		{scope: onTopic, open: openProduce, Action: writing(keyed("P", "produce", "send records by hand, and watch their batches"))},
		{scope: onTopic, open: openOwners, Action: keyed("o", "owners", "open the group that reads the topic, or list those that do")},
		{scope: onTopic, open: openTopicConfig, Action: keyed("c", "configs", "show the topic's settings")},
		{scope: onTopic, open: openSegments, needs: needsLogDir, Action: keyed("L", "segments", "show the partition's files on disk")},
		{scope: onTopic, open: askTraceKey, Action: keyed(traceKey, "trace", "find the newest record with a key, and follow it")},
		{scope: onTopic, open: openAudit, Action: keyed(auditKey, "audit", "explain how the keys are routed and the records batched")},
		{scope: onTopic, open: openTopicDoctor, Action: keyed("d", "diagnose", "check that the topic can be reached, read and written")},
		{scope: onTopic, open: openTopicACLs, Action: quiet(keyed("a", "topic's acls", "show the access rules that bear on the topic"))},

		{scope: onTopicList, open: askToCreate, Action: writing(keyed("N", "new topic", "create a topic"))},
		{scope: onConfig, open: askToConfigure, Action: writing(keyed("e", "edit", "set or unset one of the topic's overrides"))},
		{scope: onTopic, open: askToConfigure, Action: changing("C", "set a config", "set or unset one of the topic's overrides")},
		{scope: onTopic, open: askToGrow, refuses: refusesInternal("grown"), Action: changing("+", "grow", "add partitions, after showing the share of keys that move")},
		{scope: onTopic, open: proposeElection, Action: changing("E", "elect leaders", "hand the partitions to their preferred leaders")},
		{scope: onTopic, open: askToReassign, Action: changing("R", "reassign", "move the topic's replicas to other brokers")},
		{scope: onTopic, open: openMoves, Action: quiet(keyed("W", "watch moves", "watch or cancel the topic's reassignment"))},
		{scope: onTopic, open: askToPurge, refuses: refusesInternal("purged"), Action: changing("X", "purge", "delete records and keep the topic")},
		{scope: onTopic, open: proposeTopicDeletion, refuses: refusesInternal("deleted"), Action: changing("D", "delete topic", "delete the topic, once its name is typed")},

		{scope: onGroup, open: openRebalances, Action: keyed("r", "rebalances", "show who owned each partition when, and every rebalance")},
		{scope: onGroup, open: openGroupACLs, Action: quiet(keyed("a", "group's acls", "show the access rules that bear on the group"))},
		{scope: onGroup, open: openReset, Action: writing(keyed("R", "reset offsets", "move the commits of a group whose consumers are stopped"))},
		{scope: onGroup, open: proposeGroupDeletion, Action: changing("D", "delete group", "delete the group, once its name is typed")},

		{scope: onRecord, open: traceRecord, Action: keyed(traceKey, "trace", "follow this record to its bytes on disk and its groups")},
		{scope: onRecord, open: openProduce, Action: writing(keyed("e", "send again", "edit the record in the producer console, and send it again"))},
		{scope: onRecord, open: openWalk, needs: needsLogDir, Action: keyed("w", "walk", "find the record on disk through the indexes, step by step")},
	}
}
