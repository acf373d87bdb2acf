package kit

import "kwhere/internal/config/userstate"

// Histories has what was typed into the prompts and fields that have a history.
func (s *Session) Histories() *userstate.Typed {
	return Keep(s, "", func() *userstate.Typed { return userstate.NewTyped(s.Settings.State, s.Identity) })
}

// Identity is the cluster that answers now, for what is remembered of it. Until one has answered, it has no id.
func (s *Session) Identity() userstate.Cluster {
	cluster := userstate.Cluster{Name: s.Settings.Name}
	if s.Live != nil {
		cluster.ID = s.Live.State.Latest().Value.ClusterID
	}
	return cluster
}
