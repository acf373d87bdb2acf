package sim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	configEntry  = kmsg.DescribeConfigsResponseResourceConfig
	configSource = kmsg.DescribeConfigsResponseResourceConfigConfigSynonym
)

// layer is one place that a setting can come from.
type layer struct {
	source kmsg.ConfigSource
	values map[string]string
}

// brokerLayers lists the strongest layer first.
func (c *Cluster) brokerLayers(broker int32) []layer {
	return []layer{
		{kmsg.ConfigSourceDynamicBrokerConfig, c.brokerConfigs[strconv.Itoa(int(broker))]},
		{kmsg.ConfigSourceDynamicDefaultBrokerConfig, c.brokerConfigs[""]},
		{kmsg.ConfigSourceStaticBrokerConfig, c.serverProperties(broker)},
	}
}

// sources lists every value that a setting has, the one in force first.
func (s setting) sources(overrides map[string]string, layers []layer) []configSource {
	var found []configSource
	if value, ok := overrides[s.topic]; ok {
		found = append(found, configSource{Name: s.topic, Value: &value, Source: kmsg.ConfigSourceDynamicTopicConfig})
	}
	for _, l := range layers {
		if value, ok := l.values[s.broker]; ok {
			found = append(found, configSource{Name: s.broker, Value: &value, Source: l.source})
		}
	}
	if len(found) == 0 || s.fallback != "" {
		found = append(found, configSource{Name: cmp.Or(s.broker, s.topic), Value: &s.fallback, Source: kmsg.ConfigSourceDefaultConfig})
	}
	return found
}

func topicSetting(name string) setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.topic == name }); i >= 0 {
		return settings[i]
	}
	return setting{topic: name, kind: kmsg.ConfigTypeString}
}

func brokerSetting(name string) setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.broker == name }); i >= 0 {
		return settings[i]
	}
	return setting{broker: name, kind: kmsg.ConfigTypeString}
}

// topicNumber is the value in force of a numeric config, or 0 if it is no number.
func (c *Cluster) topicNumber(t *topic, name string) int {
	n, _ := strconv.Atoi(*topicSetting(name).sources(t.configs, c.brokerLayers(Controller))[0].Value)
	return n
}

// amendConfigs replaces kfake's short list, which has the wrong sources.
func (c *Cluster) amendConfigs(x exchange, req *kmsg.DescribeConfigsRequest, resp *kmsg.DescribeConfigsResponse) {
	layers := c.brokerLayers(x.broker)
	for i := range min(len(resp.Resources), len(req.Resources)) {
		r, wanted := &resp.Resources[i], req.Resources[i].ConfigNames
		switch t := c.topics[r.ResourceName]; {
		case r.ErrorCode != 0:
		case r.ResourceType == kmsg.ConfigResourceTypeTopic && t != nil:
			r.Configs = topicEntries(t, layers)
		case r.ResourceType == kmsg.ConfigResourceTypeBroker && r.ResourceName == "":
			r.Configs = brokerEntries(nil, layers[1:2])
		case r.ResourceType == kmsg.ConfigResourceTypeBroker:
			r.Configs = brokerEntries(settings, layers)
		}
		r.Configs = slices.DeleteFunc(r.Configs, func(e configEntry) bool {
			return e.Name == "" || len(wanted) > 0 && !slices.Contains(wanted, e.Name)
		})
		for j := range r.Configs {
			if !req.IncludeSynonyms {
				r.Configs[j].ConfigSynonyms = nil
			}
		}
	}
}

func topicEntries(t *topic, layers []layer) []configEntry {
	names := slices.Collect(maps.Keys(t.configs))
	for _, s := range settings {
		names = append(names, s.topic)
	}
	return entries(names, topicSetting, t.configs, layers)
}

func brokerEntries(defaults []setting, layers []layer) []configEntry {
	var names []string
	for _, s := range defaults {
		names = append(names, s.broker)
	}
	for _, l := range layers {
		names = slices.AppendSeq(names, maps.Keys(l.values))
	}
	return entries(names, brokerSetting, nil, layers)
}

func entries(names []string, lookUp func(string) setting, overrides map[string]string, layers []layer) []configEntry {
	slices.Sort(names)
	var list []configEntry
	for _, name := range slices.Compact(names) {
		s := lookUp(name)
		sources := s.sources(overrides, layers)
		e := kmsg.NewDescribeConfigsResponseResourceConfig()
		e.Name, e.Value, e.Source, e.ConfigType, e.ConfigSynonyms = name, sources[0].Value, sources[0].Source, s.kind, sources
		e.IsDefault = e.Source == kmsg.ConfigSourceDefaultConfig
		if strings.HasSuffix(name, "password") || strings.HasSuffix(name, "sasl.jaas.config") {
			e.IsSensitive, e.Value, e.ConfigSynonyms, e.ConfigType = true, nil, nil, kmsg.ConfigTypePassword
		}
		list = append(list, e)
	}
	return list
}

func (c *Cluster) configsReplaced(_ exchange, req *kmsg.AlterConfigsRequest, resp *kmsg.AlterConfigsResponse) {
	for i, r := range req.Resources[:min(len(req.Resources), len(resp.Resources))] {
		if req.ValidateOnly || resp.Resources[i].ErrorCode != 0 {
			continue
		}
		configs := map[string]string{}
		for _, config := range r.Configs {
			if config.Value != nil {
				configs[config.Name] = *config.Value
			}
		}
		c.configsChanged(r.ResourceType, r.ResourceName, configs)
	}
}

func (c *Cluster) configsAltered(_ exchange, req *kmsg.IncrementalAlterConfigsRequest, resp *kmsg.IncrementalAlterConfigsResponse) {
	for i, r := range req.Resources[:min(len(req.Resources), len(resp.Resources))] {
		if req.ValidateOnly || resp.Resources[i].ErrorCode != 0 {
			continue
		}
		configs := map[string]string{}
		maps.Copy(configs, c.brokerConfigs[r.ResourceName])
		for _, config := range r.Configs {
			switch {
			case config.Op == kmsg.IncrementalAlterConfigOpDelete:
				delete(configs, config.Name)
			case config.Op == kmsg.IncrementalAlterConfigOpSet && config.Value != nil:
				configs[config.Name] = *config.Value
			}
		}
		c.configsChanged(r.ResourceType, r.ResourceName, configs)
	}
}

// configsChanged reads a topic's configs back from kfake. A broker's are kept
// here, since kfake has one set for all brokers.
func (c *Cluster) configsChanged(kind kmsg.ConfigResourceType, name string, brokerConfigs map[string]string) {
	switch kind {
	case kmsg.ConfigResourceTypeTopic:
		c.refresh(name, nil)
	case kmsg.ConfigResourceTypeBroker:
		c.brokerConfigs[name] = brokerConfigs
		c.PublishConfig("brokers/"+cmp.Or(name, "<default>"), brokerConfigs)
		for _, t := range c.topics {
			for _, p := range t.partitions {
				c.updateFault(t, p)
			}
		}
	}
}
