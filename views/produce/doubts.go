package produce

import (
	"context"

	"kwhere/internal/console"
	"kwhere/kafka/producer"
	"kwhere/ui"
)

// checkThen runs send with the record's doubts, after reading the topic's rules and keys if the record needs them.
func (v *Screen) checkThen(record producer.Record, send func(doubts []string)) {
	if !v.checks.Add(record, v.sender.Config().Partitioner, send) {
		return
	}
	ui.Await(v.Ctx, v.Shell, func(ctx context.Context) (console.Target, error) {
		return console.ReadTarget(ctx, v.Cluster.Kafka, v.topic), nil
	}, func(target console.Target, _ error) { v.checks.SetTarget(target) })
}
