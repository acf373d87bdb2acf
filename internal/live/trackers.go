package live

import (
	"maps"
	"sync"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/kafka"
)

// trackers has one lag tracker for each group, so that a group's screen knows at once what the list has seen.
type trackers struct {
	mu    sync.Mutex
	byKey map[cluster.GroupKey]*lag.Tracker
}

func (t *trackers) of(key cluster.GroupKey, client *kafka.Client) *lag.Tracker {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byKey == nil {
		t.byKey = map[cluster.GroupKey]*lag.Tracker{}
	}
	if t.byKey[key] == nil {
		t.byKey[key] = lag.NewTracker(client)
	}
	return t.byKey[key]
}

// keepOnly forgets the groups that have gone.
func (t *trackers) keepOnly(groups []GroupSummary) {
	listed := make(map[cluster.GroupKey]bool, len(groups))
	for _, group := range groups {
		listed[group.Key()] = true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.byKey, func(key cluster.GroupKey, _ *lag.Tracker) bool { return !listed[key] })
}
