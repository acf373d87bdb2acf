package kit

import "kwhere/internal/groups"

// StuckKey is the key of the link that examines a group's commit, which a topic's partitions offer too.
const StuckKey = "i"

// GroupMonitor is the session's one monitor of groups, so that every screen knows which partitions have been seen to be stuck.
func (s *Session) GroupMonitor() *groups.Monitor {
	return Keep(s, "", func() *groups.Monitor { return groups.NewMonitor(s.Live) })
}
