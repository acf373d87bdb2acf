package kafka

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Sources of a setting's value, as [Setting.Source] names them.
const (
	SourceTopic   = "topic"
	SourceBroker  = "broker"  // set dynamically for the broker that answered
	SourceCluster = "cluster" // set dynamically for all brokers
	SourceStatic  = "static"  // server.properties
	SourceDefault = "default"
)

// Setting is one entry of a topic's or a broker's configuration.
type Setting struct {
	Name string
	// Value is empty if Sensitive: the brokers do not tell it.
	Value     string
	Source    string
	Sensitive bool
}

// TopicConfigs returns the topics' settings, each sorted by name: those named, or all.
func (c *Client) TopicConfigs(ctx context.Context, topics []string, names ...string) (map[string][]Setting, error) {
	req := &kafkago.DescribeConfigsRequest{}
	for _, topic := range topics {
		req.Resources = append(req.Resources, kafkago.DescribeConfigRequestResource{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic, ConfigNames: names,
		})
	}
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kafkago.DescribeConfigsResponse, error) {
		return c.pool.Client(addr).DescribeConfigs(ctx, req)
	})
	if err != nil {
		return nil, err
	}
	configs := make(map[string][]Setting, len(topics))
	var failures []error
	for _, resource := range reply.Resources {
		if resource.Error != nil {
			failures = append(failures, fromKafkaGo(resource.Error, "DescribeConfigs", "topic "+resource.ResourceName))
		} else {
			configs[resource.ResourceName] = settingsOf(resource)
		}
	}
	return configs, Partial(failures...)
}

// BrokerConfig returns a broker's settings, sorted by name: those named, or all.
func (c *Client) BrokerConfig(ctx context.Context, id int32, names ...string) ([]Setting, error) {
	broker, err := c.broker(ctx, id)
	if err != nil {
		return nil, err
	}
	reply, err := c.pool.Client(broker.Addr()).DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{
		Resources: []kafkago.DescribeConfigRequestResource{
			{ResourceType: kafkago.ResourceTypeBroker, ResourceName: strconv.Itoa(int(id)), ConfigNames: names},
		},
	})
	if err != nil || len(reply.Resources) == 0 {
		return nil, broker.wrapError(err)
	}
	return settingsOf(reply.Resources[0]), fromKafkaGo(reply.Resources[0].Error, "DescribeConfigs", "the cluster")
}

var sourceNames = map[kmsg.ConfigSource]string{
	kmsg.ConfigSourceDynamicTopicConfig:         SourceTopic,
	kmsg.ConfigSourceDynamicBrokerConfig:        SourceBroker,
	kmsg.ConfigSourceDynamicDefaultBrokerConfig: SourceCluster,
	kmsg.ConfigSourceStaticBrokerConfig:         SourceStatic,
}

func settingsOf(resource kafkago.DescribeConfigResponseResource) []Setting {
	settings := make([]Setting, len(resource.ConfigEntries))
	for i, entry := range resource.ConfigEntries {
		// kafka-go's IsDefault is always false, so the source decides.
		source := cmp.Or(sourceNames[kmsg.ConfigSource(entry.ConfigSource)], SourceDefault)
		settings[i] = Setting{Name: entry.ConfigName, Value: entry.ConfigValue, Source: source, Sensitive: entry.IsSensitive}
	}
	slices.SortFunc(settings, func(a, b Setting) int { return cmp.Compare(a.Name, b.Name) })
	return settings
}

// MinISR returns the topics' min.insync.replicas.
func (c *Client) MinISR(ctx context.Context, topics ...string) (map[string]int, error) {
	const name = "min.insync.replicas"
	configs, err := c.TopicConfigs(ctx, topics, name)
	minimums := make(map[string]int, len(configs))
	for topic, settings := range configs {
		for _, setting := range settings {
			if minimum, parseErr := strconv.Atoi(setting.Value); setting.Name == name && parseErr == nil {
				minimums[topic] = minimum
			}
		}
	}
	return minimums, err
}
