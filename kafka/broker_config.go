package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// AllBrokers stands, in place of a broker's id, for the dynamic settings that all brokers inherit.
const AllBrokers int32 = -2

// BrokerSetting is a broker's setting, with what it takes to edit it.
type BrokerSetting struct {
	Setting
	// ReadOnly is the broker's word that only a restart changes it. It says so of the settings of one listener, too.
	ReadOnly bool
	// Layers are the values that compete for it, the one in force first. They may have other names: log.retention.ms
	// has log.retention.hours among them, and the other way round.
	Layers []Setting
}

// BrokerSettings returns a live broker's settings or, for [AllBrokers], only those that are set for all. They are sorted by name.
func (c *Client) BrokerSettings(ctx context.Context, id int32) ([]BrokerSetting, error) {
	request := func() kmsg.Request {
		resource := kmsg.NewDescribeConfigsRequestResource()
		resource.ResourceType, resource.ResourceName = kmsg.ConfigResourceTypeBroker, brokerResource(id)
		req := kmsg.NewPtrDescribeConfigsRequest()
		req.Resources, req.IncludeSynonyms = append(req.Resources, resource), true
		return req
	}
	var reply *kmsg.DescribeConfigsResponse
	var err error
	if id == AllBrokers {
		reply, err = askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeConfigsResponse, error) {
			return wire.Do[*kmsg.DescribeConfigsResponse](ctx, c.pool, addr, request())
		})
	} else {
		reply, err = ask[*kmsg.DescribeConfigsResponse](ctx, c, id, request())
	}
	if err != nil {
		return nil, err
	}
	if len(reply.Resources) == 0 {
		return nil, errors.New("the broker's reply has no settings")
	}
	resource := reply.Resources[0]
	settings := make([]BrokerSetting, len(resource.Configs))
	for i, entry := range resource.Configs {
		layer := func(name string, value *string, source kmsg.ConfigSource) Setting {
			return Setting{name, stringOrEmpty(value), cmp.Or(sourceNames[source], SourceDefault), entry.IsSensitive}
		}
		settings[i] = BrokerSetting{Setting: layer(entry.Name, entry.Value, entry.Source), ReadOnly: entry.ReadOnly}
		for _, synonym := range entry.ConfigSynonyms {
			settings[i].Layers = append(settings[i].Layers, layer(synonym.Name, synonym.Value, synonym.Source))
		}
		if len(entry.ConfigSynonyms) == 0 {
			settings[i].Layers = []Setting{settings[i].Setting}
		}
	}
	slices.SortFunc(settings, func(a, b BrokerSetting) int { return cmp.Compare(a.Name, b.Name) })
	return settings, codeError(resource.ErrorCode, "DescribeConfigs", "the cluster", resource.ErrorMessage)
}

// EditBrokerConfig changes the dynamic settings of one live broker, or of [AllBrokers].
func (c *Client) EditBrokerConfig(ctx context.Context, id int32, edit ConfigEdit) error {
	return c.editBroker(ctx, id, edit, false)
}

// ValidateBrokerConfig asks whether [Client.EditBrokerConfig] would succeed. Read-only mode refuses it.
func (c *Client) ValidateBrokerConfig(ctx context.Context, id int32, edit ConfigEdit) error {
	return c.editBroker(ctx, id, edit, true)
}

func (c *Client) editBroker(ctx context.Context, id int32, edit ConfigEdit, onlyValidate bool) error {
	call := c.editCall(ctx, kmsg.ConfigResourceTypeBroker, brokerResource(id), edit, onlyValidate)
	if id == AllBrokers {
		return c.atController(ctx, call)
	}
	return c.atBroker(ctx, id, call)
}

func brokerResource(id int32) string {
	if id == AllBrokers {
		return ""
	}
	return strconv.Itoa(int(id))
}
