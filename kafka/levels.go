package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// FeatureLevel is a versioned feature of a KRaft cluster, such as metadata.version or share.version.
type FeatureLevel struct {
	Name string
	// Level is the one in force in the whole cluster. 0 is off.
	Level int16
	// Min and Max are the levels that the broker which answered could run.
	Min, Max int16
}

// FeatureLevels returns the features by name. On a cluster that has none, the error matches [errors.ErrUnsupported].
func (c *Client) FeatureLevels(ctx context.Context) ([]FeatureLevel, error) {
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.ApiVersionsResponse, error) {
		req := kmsg.NewPtrApiVersionsRequest()
		req.ClientSoftwareName, req.ClientSoftwareVersion = "kwhere", "unknown"
		return wire.Do[*kmsg.ApiVersionsResponse](ctx, c.pool, addr, req)
	})
	if err != nil {
		return nil, err
	}
	if reply.ErrorCode != 0 {
		return nil, codeError(reply.ErrorCode, "Describe", "the cluster", nil)
	}
	// Brokers with ZooKeeper may name features that they support, but none is ever in force.
	if len(reply.FinalizedFeatures) == 0 {
		return nil, tooOldError("this cluster has no feature levels: they need KRaft, and Kafka 3.3 or later")
	}
	var levels []FeatureLevel
	for _, f := range reply.SupportedFeatures {
		levels = append(levels, FeatureLevel{Name: f.Name, Min: f.MinVersion, Max: f.MaxVersion})
	}
	for _, f := range reply.FinalizedFeatures {
		i := slices.IndexFunc(levels, func(l FeatureLevel) bool { return l.Name == f.Name })
		if i < 0 {
			i, levels = len(levels), append(levels, FeatureLevel{Name: f.Name, Min: f.MinVersionLevel, Max: f.MaxVersionLevel})
		}
		levels[i].Level = f.MaxVersionLevel
	}
	slices.SortFunc(levels, func(a, b FeatureLevel) int { return cmp.Compare(a.Name, b.Name) })
	return levels, nil
}

// FencedBrokers returns, by id, the brokers that are registered with the controller but may not serve: they are down,
// starting, or cut off from it. Before Kafka 4.0 and with ZooKeeper, the error matches [errors.ErrUnsupported].
func (c *Client) FencedBrokers(ctx context.Context) ([]Broker, error) {
	const namesFenced = 2
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeClusterResponse, error) {
		req := kmsg.NewPtrDescribeClusterRequest()
		req.IncludeFencedBrokers = true
		reply, err := wire.Do[*kmsg.DescribeClusterResponse](ctx, c.pool, addr, req)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil, nil // an answer, and no reason to ask the next broker
		}
		return reply, err
	})
	if err != nil {
		return nil, err
	}
	if reply == nil || reply.Version < namesFenced {
		return nil, tooOldError("the brokers are too old: listing fenced brokers needs Kafka 4.0 or later")
	}
	var fenced []Broker
	for _, b := range reply.Brokers {
		if b.IsFenced {
			fenced = append(fenced, Broker{ID: b.NodeID, Host: b.Host, Port: b.Port, Rack: stringOrEmpty(b.Rack)})
		}
	}
	slices.SortFunc(fenced, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	return fenced, codeError(reply.ErrorCode, "Describe", "the cluster", reply.ErrorMessage)
}
