package produce

import (
	"context"
	"slices"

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

// brokenJSON says what is wrong with a key or a value that goes out as text and was meant as JSON.
func (d draft) brokenJSON(key, value []byte) []string {
	return append(console.JSONDoubts("key", d.encoders[keyField], key), console.JSONDoubts("value", d.encoders[valueField], value)...)
}

// formDoubts are those that show without asking the cluster.
func (v *Screen) formDoubts(record producer.Record, route producer.Route) []string {
	return slices.Concat(v.form.broken, v.form.original.MoveDoubts(record, route.Choice))
}
