package topics

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/text/secrets"
	"kwhere/kafka"
)

// dynamicOnly are the settings that server.properties cannot have. A broker lists them only while they are set, as read-only.
var dynamicOnly = []string{
	"leader.replication.throttled.rate", "follower.replication.throttled.rate", "replica.alter.log.dirs.io.max.bytes.per.second",
}

const listenerPrefix = "listener.name."

// BrokerSetting is a setting of one broker, or of all.
type BrokerSetting struct {
	kafka.BrokerSetting
	// Override says that it is set dynamically for what was asked about, so that it can be unset there.
	Override bool
}

// BrokersName words a broker's id, or [kafka.AllBrokers].
func BrokersName(id int32) string {
	if id == kafka.AllBrokers {
		return "all brokers"
	}
	return cluster.BrokerName(id)
}

// BrokerSettings is [kafka.Client.BrokerSettings] with the source of each value itself, where a broker gives that of
// its strongest synonym, and with ReadOnly only on what really cannot be edited.
func BrokerSettings(ctx context.Context, c *cluster.Cluster, id int32) ([]BrokerSetting, error) {
	reported, err := c.Kafka.BrokerSettings(ctx, id)
	settings := make([]BrokerSetting, len(reported))
	for i, s := range reported {
		if own := slices.IndexFunc(s.Layers, func(l kafka.Setting) bool { return l.Name == s.Name }); own >= 0 {
			s.Source = s.Layers[own].Source
		}
		s.Layers = withCoarserLayers(s, reported)
		_, override := layerAt(s, sourceOf(id))
		s.ReadOnly = s.ReadOnly && !override && !slices.Contains(dynamicOnly, s.Name) && !strings.HasPrefix(s.Name, listenerPrefix)
		settings[i] = BrokerSetting{s, override}
	}
	return settings, err
}

// withCoarserLayers completes the layers of a setting such as log.retention.ms. That has no default of its own, and
// brokers do not always name the one in hours that applies instead.
func withCoarserLayers(s kafka.BrokerSetting, all []kafka.BrokerSetting) []kafka.Setting {
	stem, inMillis := strings.CutSuffix(s.Name, ".ms")
	if !inMillis || topicNames[stem+".hours"] == "" {
		return s.Layers
	}
	layers := slices.Clone(s.Layers)
	for _, coarser := range []string{stem + ".minutes", stem + ".hours"} {
		if i := slices.IndexFunc(all, func(other kafka.BrokerSetting) bool { return other.Name == coarser }); i >= 0 {
			layers = append(layers, kafka.Setting{Name: coarser, Value: all[i].Value, Source: kafka.SourceDefault})
		}
	}
	return slices.DeleteFunc(layers, func(l kafka.Setting) bool { return l.Value == "" })
}

// sourceOf is the layer that an edit changes.
func sourceOf(id int32) string {
	if id == kafka.AllBrokers {
		return kafka.SourceCluster
	}
	return kafka.SourceBroker
}

func layerAt(s kafka.BrokerSetting, source string) (kafka.Setting, bool) {
	for _, layer := range s.Layers {
		if layer.Name == s.Name && layer.Source == source {
			return layer, true
		}
	}
	return kafka.Setting{}, false
}

// inForce returns the strongest layer but for one source's, in the setting's own unit. It has no name if there is none.
func inForce(s kafka.BrokerSetting, without string) kafka.Setting {
	for _, layer := range s.Layers {
		if layer.Name == s.Name && layer.Source == without {
			continue
		}
		unit, coarse := timeUnits[layer.Name[strings.LastIndexByte(layer.Name, '.')+1:]]
		if n, err := strconv.ParseInt(layer.Value, 10, 64); coarse && layer.Name != s.Name && err == nil && n > 0 {
			layer.Value = strconv.FormatInt(n*unit.Milliseconds(), 10)
		}
		return layer
	}
	return kafka.Setting{}
}

// IsSecret reports a setting whose value must not be shown, by the broker's word, by its name or by what it holds.
func IsSecret(s kafka.Setting) bool {
	return s.Sensitive || secrets.IsName(s.Name) || secrets.Within(s.Value)
}

// describeLayer words a value of the named setting, and where it comes from unless that is the layer being edited.
func describeLayer(name string, layer kafka.Setting, edited string) string {
	value := withUnit(name, layer.Value)
	switch {
	case layer.Name == "":
		return "not set"
	case IsSecret(layer):
		value = "hidden"
	}
	if layer.Source == edited {
		return value
	}
	return fmt.Sprintf("%s, %s", value, layer.Source)
}
