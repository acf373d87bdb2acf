// Package groups has the feeds that follow consumer groups, and the plans that reset and delete them.
package groups

import (
	"maps"
	"sync"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/live"
)

// Monitor makes the feeds of one cluster's groups. They share one lag tracker
// for each group, so that a group's screen knows at once what the list has seen.
type Monitor struct {
	cluster *live.Cluster

	mu       sync.Mutex
	trackers map[cluster.GroupKey]*lag.Tracker
}

// NewMonitor reads nothing yet.
func NewMonitor(c *live.Cluster) *Monitor {
	return &Monitor{cluster: c, trackers: map[cluster.GroupKey]*lag.Tracker{}}
}

func (m *Monitor) tracker(key cluster.GroupKey) *lag.Tracker {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.trackers[key] == nil {
		m.trackers[key] = lag.NewTracker(m.cluster.Kafka)
	}
	return m.trackers[key]
}

// keepOnly drops the trackers of the groups that have gone.
func (m *Monitor) keepOnly(groups []Summary) {
	listed := make(map[cluster.GroupKey]bool, len(groups))
	for _, group := range groups {
		listed[group.Key()] = true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.trackers, func(key cluster.GroupKey, _ *lag.Tracker) bool { return !listed[key] })
}
