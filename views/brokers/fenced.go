package brokers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func watchFenced(s *kit.Session) *kit.Watch[[]kafka.Broker] {
	return kit.Poll(s, live.Every[[]kafka.Broker](3*time.Second), func(ctx context.Context, _ []kafka.Broker) ([]kafka.Broker, error) {
		return s.Cluster.Kafka.FencedBrokers(ctx)
	})
}

func (v *brokersScreen) fencedFact(id int32) ui.Text {
	if slices.ContainsFunc(v.fenced.Value, func(b kafka.Broker) bool { return b.ID == id }) && !v.fenced.Stale {
		return ui.Bad("fenced")
	}
	return nil
}

// withFenced adds the fenced brokers that hold no replica, and the address of those that were down before we connected.
func (v *brokersScreen) withFenced(loads []cluster.Load) []cluster.Load {
	for _, broker := range v.fenced.Value {
		switch i := slices.IndexFunc(loads, func(l cluster.Load) bool { return l.ID == broker.ID }); {
		case i < 0:
			loads = append(loads, cluster.Load{Broker: broker})
			slices.SortStableFunc(loads, func(a, b cluster.Load) int { return cmp.Compare(a.ID, b.ID) })
		case !loads[i].Alive:
			loads[i].Broker = broker
		}
	}
	return loads
}
