package doctor

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/retention"
	"kwhere/internal/text/human"
	"kwhere/internal/transactions"
	"kwhere/kafka"
)

// reportRetention says what the topic keeps, and why that differs from what its settings suggest. None of it is a failure.
func (d *diagnosis) reportRetention(ctx context.Context, entry *endpoint, topic kafka.Topic) {
	kept, err := retention.ReadTopic(ctx, entry.client, topic, entry.cluster)
	if err != nil {
		d.report(stageRetention.unknown("How long it keeps records is not known.").withError(err))
		return
	}
	checks := []Check{stageRetention.passed("%s", kept.Summary())}
	for _, reason := range kept.Reasons() {
		checks = append(checks, stageRetention.explained(reason))
	}
	if kept.Held() {
		checks = append(checks, heldBack(ctx, entry.client, topic.Name, kept.Policy)...)
	}
	if kept.Compacts {
		checks = append(checks, stageCompaction.explained(kept.Compaction()))
	}
	if kept.Err != nil {
		checks = append(checks, stageRetention.unknown("What some partitions keep is not known.").withError(kept.Err))
	}
	for _, check := range checks {
		d.report(check)
	}
}

// heldBack names the transaction that is most in the way of cleaning. One that is as young as a healthy one is only mentioned.
func heldBack(ctx context.Context, client *kafka.Client, topic string, policy retention.Policy) []Check {
	const longTransaction = time.Minute
	stage, what := stageCompaction, "compaction"
	if !policy.Compacts {
		stage, what = stageRetention, "the copy to remote storage, and so deletion,"
	}
	open, err := transactions.Read(ctx, &cluster.Cluster{Kafka: client}, transactions.Query{Topics: []string{topic}})
	for _, t := range open {
		i := slices.IndexFunc(t.Holds, func(h transactions.Hold) bool { return h.Topic == topic && h.Held() != 0 })
		if i < 0 {
			continue
		}
		h, now := t.Holds[i], time.Now()
		check := stage.passed("The open transaction %s holds %s back at offset %d of %s.", t.Name(), what,
			max(h.From, h.Stable), h.TopicPartition)
		if age := t.Age(now); age > 0 {
			check = check.because("It has been open for %s.", human.Duration(age))
		}
		check = check.because("%s", t.Outlook(now))
		if t.Hanging || t.Age(now) > longTransaction {
			check = check.as(Noted).then("'kwhere transactions --topic %s' lists all, and can abort one.", topic)
		}
		return []Check{check}
	}
	if err != nil {
		return []Check{stage.unknown("An open transaction holds %s back, and nothing more is known of it.", what).withError(err)}
	}
	return nil // it has ended since
}

func (s Stage) explained(reason retention.Reason) Check {
	check := Check{Stage: s, Verdict: reason.Verdict, Evidence: reason.Evidence, Next: reason.Next}
	if reason.Surprising {
		check.Status = Noted
	}
	return check
}
