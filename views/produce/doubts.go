package produce

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/console"
	"kwhere/internal/console/topicrules"
	"kwhere/internal/serde"
	"kwhere/kafka/producer"
	"kwhere/ui"
)

// targetCheck holds what was read of the topic to judge records by, and the sends that wait for it.
type targetCheck struct {
	target  *console.Target
	waiting []func()
}

// afterTarget runs send, after reading the topic's rules and keys if the record needs them. Sends keep their order.
func (v *Screen) afterTarget(record producer.Record, send func(doubts []string)) {
	check, kind := &v.check, v.sender.config.Partitioner
	run := func() {
		var doubts []string
		if check.target != nil {
			doubts = check.target.Doubts(record, kind)
		}
		send(doubts)
	}
	if len(check.waiting) == 0 && (check.target != nil || !console.NeedsTarget(record)) {
		run()
		return
	}
	check.waiting = append(check.waiting, run)
	if len(check.waiting) > 1 {
		return
	}
	client, topic := v.Cluster.Kafka, v.topic
	ui.Await(v.Ctx, v.Shell, func(ctx context.Context) (console.Target, error) {
		return console.Target{Rules: topicrules.Load(ctx, client, topic), Keys: topicrules.SampleKeys(ctx, client, topic)}, nil
	}, func(target console.Target, _ error) {
		waiting := check.waiting
		check.target, check.waiting = &target, nil
		for _, run := range waiting {
			run()
		}
	})
}

// brokenJSON says what is wrong with a key or a value that goes out as text and was meant as JSON.
func (d draft) brokenJSON(key, value []byte) (doubts []string) {
	for field, text := range [...][]byte{key, value} {
		if format := d.encoders[field].String(); format != string(serde.String) && format != "auto" {
			continue
		}
		if err := console.CheckJSON(text); err != nil {
			doubts = append(doubts, fmt.Sprintf("the %s is sent as text, since it is %v", fieldNames[field], err))
		}
	}
	return doubts
}

// formDoubts are those that show without asking the cluster.
func (v *Screen) formDoubts(record producer.Record, route producer.Route) []string {
	doubts := slices.Clone(v.form.broken)
	if from := v.form.original; from != nil && route.Choice.Rule != 0 && route.Choice.Partition != from.Partition {
		doubts = append(doubts, fmt.Sprintf("it moves from partition %d to %d", from.Partition, route.Choice.Partition))
		if record.Value == nil && record.Key != nil && from.HasKey(record.Key) {
			doubts[len(doubts)-1] += ", where a tombstone does not delete the original"
		}
	}
	return doubts
}
