package quorum

import (
	"fmt"

	"kwhere/kafka"
)

const eligibleFeature = "eligible.leader.replicas.version"

// metadataVersions has the level of each release's IV0, and how many levels the release has.
var metadataVersions = []struct {
	release      string
	first, count int16
}{
	{"3.0", 0, 2}, {"3.1", 2, 1}, {"3.2", 3, 1}, {"3.3", 4, 4}, {"3.4", 8, 1}, {"3.5", 9, 3}, {"3.6", 12, 3}, {"3.7", 15, 5},
	{"3.8", 20, 1}, {"3.9", 21, 1}, {"4.0", 22, 4}, {"4.1", 26, 2}, {"4.2", 28, 2}, {"4.3", 30, 1}, {"4.4", 31, 3},
}

// meanings has what each level of a feature turns on, from level 0.
var meanings = map[string][]string{
	eligibleFeature:       {"off", "eligible leader replicas"},
	"group.version":       {"classic groups only", "KIP-848 groups"},
	"kraft.version":       {"static voters", "voters can be changed"},
	"share.version":       {"off", "share groups", "share groups, dead letters"},
	"streams.version":     {"off", "Streams groups"},
	"transaction.version": {"original transactions", "flexible transaction records", "an epoch per transaction"},
}

// Meaning puts a feature's level into words, and is empty for one that is newer than kwhere.
func Meaning(f kafka.FeatureLevel) string {
	for _, v := range metadataVersions {
		if f.Name == "metadata.version" && f.Level >= v.first && f.Level < v.first+v.count {
			return fmt.Sprintf("%s-IV%d", v.release, f.Level-v.first)
		}
	}
	if levels := meanings[f.Name]; f.Level >= 0 && int(f.Level) < len(levels) {
		return levels[f.Level]
	}
	return ""
}
