package live

// Large reports that an [Activity] reads only the topics in its focus.
func (s State) Large() bool { return s.Partitions > smallCluster }
