package doctor

import (
	"context"
	"errors"

	"kwhere/internal/explain/retention"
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
	if kept.Compacts {
		checks = append(checks, stageCompaction.explained(kept.Compaction()))
	}
	if kept.Err != nil && !errors.Is(kept.Err, context.Canceled) {
		checks = append(checks, stageRetention.unknown("What some partitions keep is not known.").withError(kept.Err))
	}
	for _, check := range checks {
		d.report(check)
	}
}

func (s Stage) explained(reason retention.Reason) Check {
	check := Check{Stage: s, Verdict: reason.Verdict, Evidence: reason.Evidence, Next: reason.Next}
	if reason.Surprising {
		check.Status = Noted
	}
	return check
}
