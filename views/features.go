// Package views is the explorer: the list of its features, the status line and the tour. Each feature's screens
// are in a package below it, and kit has what they share. They are the application's own: their names may change in any release.
package views

import (
	"slices"

	"kwhere/views/acls"
	"kwhere/views/audit"
	"kwhere/views/brokers"
	"kwhere/views/checks"
	"kwhere/views/clusters"
	"kwhere/views/compare"
	"kwhere/views/configs"
	"kwhere/views/connectors"
	"kwhere/views/disk"
	"kwhere/views/doctor"
	"kwhere/views/groups"
	"kwhere/views/journeys"
	"kwhere/views/letters"
	"kwhere/views/produce"
	"kwhere/views/quorum"
	"kwhere/views/quotas"
	"kwhere/views/records"
	"kwhere/views/schemas"
	"kwhere/views/stuck"
	"kwhere/views/topics"
	"kwhere/views/trace"
	"kwhere/views/transactions"
	"kwhere/views/zookeeper"
)

// features has the links of every feature, in the order of the hints.
var features = slices.Concat(
	records.Links, produce.Links, groups.Links, topics.Links, configs.Links, brokers.Links, zookeeper.Links,
	disk.Links, journeys.Links, trace.Links, audit.Links, doctor.Links, checks.Links, acls.Links, clusters.Links,
	connectors.Links, schemas.Links, compare.Links,
	stuck.Links, letters.Links, transactions.Links,
	quorum.Links, quotas.Links,
	topics.Changes, groups.Changes,
)
