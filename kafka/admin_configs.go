package kafka

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// ConfigEdit changes the settings that it names and no others. It needs [FeatureConfigEdits].
type ConfigEdit struct {
	Set map[string]string
	// Unset lists overrides to remove.
	Unset []string
}

// EditTopicConfig changes a topic's overrides.
func (c *Client) EditTopicConfig(ctx context.Context, topic string, edit ConfigEdit) error {
	return c.atController(ctx, c.editCall(ctx, kmsg.ConfigResourceTypeTopic, topic, edit, false))
}

// ValidateTopicConfig asks whether [Client.EditTopicConfig] would succeed. Read-only mode refuses it.
func (c *Client) ValidateTopicConfig(ctx context.Context, topic string, edit ConfigEdit) error {
	return c.atController(ctx, c.editCall(ctx, kmsg.ConfigResourceTypeTopic, topic, edit, true))
}

func (c *Client) editCall(ctx context.Context, kind kmsg.ConfigResourceType, name string, edit ConfigEdit, onlyValidate bool) adminCall {
	resource := kmsg.NewIncrementalAlterConfigsRequestResource()
	resource.ResourceType, resource.ResourceName = kind, name
	add := func(op kmsg.IncrementalAlterConfigOp, name string, value *string) {
		config := kmsg.NewIncrementalAlterConfigsRequestResourceConfig()
		config.Op, config.Name, config.Value = op, name, value
		resource.Configs = append(resource.Configs, config)
	}
	for _, name := range slices.Sorted(maps.Keys(edit.Set)) {
		add(kmsg.IncrementalAlterConfigOpSet, name, new(edit.Set[name]))
	}
	for _, name := range edit.Unset {
		add(kmsg.IncrementalAlterConfigOpDelete, name, nil)
	}
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.Resources, req.ValidateOnly = append(req.Resources, resource), onlyValidate

	aclResource := "the cluster"
	if kind == kmsg.ConfigResourceTypeTopic {
		aclResource = "topic " + name
	}
	return adminCall{key: kmsg.IncrementalAlterConfigs, onlyReads: onlyValidate, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.IncrementalAlterConfigsResponse](ctx, c.pool, addr, req)
		if err != nil || len(reply.Resources) == 0 {
			return err
		}
		return codeError(reply.Resources[0].ErrorCode, "AlterConfigs", aclResource, reply.Resources[0].ErrorMessage)
	}}
}

// TopicDefaults returns the values that a topic's settings would have without its overrides. It leaves out those that
// the brokers do not report.
func (c *Client) TopicDefaults(ctx context.Context, topic string) (map[string]string, error) {
	req := &kafkago.DescribeConfigsRequest{
		Resources:       []kafkago.DescribeConfigRequestResource{{ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic}},
		IncludeSynonyms: true,
	}
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kafkago.DescribeConfigsResponse, error) {
		return c.pool.Client(addr).DescribeConfigs(ctx, req)
	})
	if err != nil || len(reply.Resources) == 0 {
		return nil, err
	}
	defaults := map[string]string{}
	for _, entry := range reply.Resources[0].ConfigEntries {
		for _, synonym := range entry.ConfigSynonyms {
			if kmsg.ConfigSource(synonym.ConfigSource) != kmsg.ConfigSourceDynamicTopicConfig && !entry.IsSensitive {
				defaults[entry.ConfigName] = inMilliseconds(synonym.ConfigName, synonym.ConfigValue)
				break
			}
		}
	}
	if _, told := defaults["retention.ms"]; !told {
		if retention := c.defaultRetention(ctx); retention != "" {
			defaults["retention.ms"] = retention
		}
	}
	return defaults, fromKafkaGo(reply.Resources[0].Error, "DescribeConfigs", "topic "+topic)
}

// defaultRetention reads the default of retention.ms from a broker, for when the topic's synonyms lack it. It returns
// "" without DescribeConfigs on the cluster.
func (c *Client) defaultRetention(ctx context.Context) string {
	topology, err := c.Brokers(ctx)
	if err != nil {
		return ""
	}
	byPrecedence := []string{"log.retention.ms", "log.retention.minutes", "log.retention.hours"}
	settings, _ := c.BrokerConfig(ctx, topology.Brokers[0].ID, byPrecedence...)
	for _, name := range byPrecedence {
		if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name && s.Value != "" }); i >= 0 {
			return inMilliseconds(name, settings[i].Value)
		}
	}
	return ""
}

// inMilliseconds converts the broker settings that have coarser units than their topic settings.
func inMilliseconds(name, value string) string {
	units := map[string]time.Duration{"hours": time.Hour, "minutes": time.Minute}
	unit, coarse := units[name[strings.LastIndex(name, ".")+1:]]
	if n, err := strconv.ParseInt(value, 10, 64); coarse && err == nil && n > 0 {
		return strconv.FormatInt(n*unit.Milliseconds(), 10)
	}
	return value
}
