package topics

import (
	"cmp"

	"kwhere/internal/change"
	"kwhere/kafka"
)

var localRetentions = []string{"local.retention.ms", "local.retention.bytes"}

// warnOfLocalRetention says what a lower local retention does. It loses nothing: a broker
// removes a segment under it only once that is in remote storage.
func warnOfLocalRetention(p *change.Plan, edit kafka.ConfigEdit, current map[string]kafka.Setting) {
	const remoteStorage = "remote.storage.enable"
	tiered := sameValue(cmp.Or(edit.Set[remoteStorage], current[remoteStorage].Value), "true")
	for _, name := range localRetentions {
		value, set := edit.Set[name]
		switch {
		case !set:
		case !tiered:
			p.Warnf("%s has no effect while %s is false.", name, remoteStorage)
		case limitOf(value) < limitOf(current[name].Value):
			p.Warnf("With a lower %s only the local copy goes. The records stay in remote storage, where reads are slower.", name)
		}
	}
}
