package topics

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/quorum"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// watchEligible asks the brokers only while some replica is out of an ISR.
func watchEligible(s *kit.Session, layout *live.Feed[topics.Layout]) *kit.Watch[[]quorum.Eligible] {
	type rows = []quorum.Eligible
	return kit.Poll(s, live.Every[rows](2*time.Second), func(ctx context.Context, _ rows) (rows, error) {
		return quorum.EligibleIn(ctx, s.Cluster.Kafka, layout.Latest().Value.Topic)
	})
}

func (v *PartitionsScreen) eligibleFacts(p kafka.Partition) (facts []ui.Text) {
	i := slices.IndexFunc(v.eligible.Value, func(e quorum.Eligible) bool { return e.TopicPartition == p.TopicPartition })
	if i < 0 || v.eligible.Stale {
		return nil
	}
	safe := v.eligible.Value[i].Safe
	if len(safe) > 0 {
		facts = append(facts, ui.Plain("eligible to lead: "+human.IDs(safe)))
	}
	// An offline partition's last leader is listed as last known even while it is safe.
	last := slices.DeleteFunc(slices.Clone(v.eligible.Value[i].LastKnown), func(id int32) bool { return slices.Contains(safe, id) })
	if len(last) > 0 {
		facts = append(facts, ui.Plain("last known eligible: "+human.IDs(last)))
	}
	return facts
}
