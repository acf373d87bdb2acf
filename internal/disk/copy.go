// Package disk answers questions about a broker's files: what a path holds, whether it is sound, and which offsets
// the files lack. The disk screens and the log commands only draw its answers. Package logreader parses the files.
package disk

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/kafka"
	"kwhere/logreader"
)

// Copy is one broker's copy of a partition. Its Path may be that of a single segment.
type Copy struct {
	logreader.Replica
	Dir *logreader.Dir
	// Folder is the name of the partition's directory.
	Folder string
}

// FolderPath is the partition's directory, even if Path names a segment.
func (c Copy) FolderPath() string { return filepath.Join(c.Dir.Path, c.Folder) }

// compare orders copies for a list, with Kafka's own topics last.
func (c Copy) compare(other Copy) int {
	rank := func(c Copy) int {
		if strings.HasPrefix(c.Topic, "__") {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(c)-rank(other), cmp.Compare(c.Topic, other.Topic), cmp.Compare(c.Partition, other.Partition),
		cmp.Compare(c.State, other.State), cmp.Compare(c.Dir.BrokerID, other.Dir.BrokerID))
}

// Role is what a copy is to a cluster. A directory that is not current has its suffix as its role, such as "-delete".
type Role string

// The roles of a current directory.
const (
	UnknownRole  Role = ""
	Leader       Role = "leader"
	Follower     Role = "follower"
	OutOfSync    Role = "out of sync"
	NotAssigned  Role = "not assigned"
	OtherCluster Role = "another cluster's"
)

// Role compares the copy with what a cluster says now. The id is empty and the partition nil where they are not known.
func (c Copy) Role(clusterID string, p *kafka.Partition) Role {
	switch broker := c.Dir.BrokerID; {
	case c.State != logreader.Current:
		return Role("-" + c.State)
	case clusterID != "" && c.Dir.ClusterID != "" && clusterID != c.Dir.ClusterID:
		return OtherCluster
	case p == nil || broker < 0:
		return UnknownRole
	case p.Leader == broker:
		return Leader
	case slices.Contains(p.ISR, broker):
		return Follower
	case slices.Contains(p.Replicas, broker):
		return OutOfSync
	}
	return NotAssigned
}

// OfTopic returns a topic's copies by partition, each partition's most trusted first.
func (l Listing) OfTopic(topic string, role func(Copy) Role) []Copy {
	trust := func(c Copy) int { return slices.Index([]Role{OutOfSync, UnknownRole, Follower, Leader}, role(c)) }
	copies := slices.DeleteFunc(slices.Clone(l.Copies), func(c Copy) bool { return c.Topic != topic })
	slices.SortStableFunc(copies, func(a, b Copy) int { return cmp.Or(cmp.Compare(a.Partition, b.Partition), trust(b)-trust(a)) })
	return copies
}
