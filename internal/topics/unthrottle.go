package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
)

// clearable returns, for the topics that have some, the entries that are ours and whose partitions are not moving.
func (r *Reassignment) clearable(t throttles) map[string]replicaLists {
	ours, all := r.owner(t), map[string]replicaLists{}
	for topic, lists := range t.lists {
		ended := map[int32]bool{}
		for number, entries := range lists.byPartition() {
			which := kafka.TopicPartition{Topic: topic, Partition: number}
			_, moving := t.Moves[which]
			// If this run has set a throttle, it knows which entries were there before.
			ended[number] = !moving && (ours(which, entries) || r.standing != nil && r.targets.has(which))
		}
		left := lists.where(func(partition, _ int32) bool { return ended[partition] }).minus(r.standing[topic])
		if len(left.byPartition()) > 0 {
			all[topic] = left
		}
	}
	return all
}

// unthrottle clears the throttle of our partitions that are not moving.
// It says what it did, which is nothing if they had none.
func (r *Reassignment) unthrottle(ctx context.Context) (string, error) {
	now, err := currentThrottles(ctx, r.c, r.topics)
	if err != nil {
		return "", err
	}
	ended := r.clearable(now)
	switch {
	case len(ended)+len(r.rates) == 0 && now.denied != nil:
		return fmt.Sprintf("Any throttle stays (%v).", now.denied), nil
	case len(ended)+len(r.rates) == 0:
		return "", nil
	case r.c.Kafka.ReadOnly():
		return "Its throttle stays, since read-only mode is on.", nil
	}
	after, brokers, down := r.withoutEntries(now, ended)
	shared, err := r.releaseRates(ctx, brokers, ended)
	if err == nil {
		err = writeLists(ctx, r.c, after, now.lists)
	}
	if err == nil {
		// Two reassignments that end together would each leave the rates to the other.
		shared, err = r.releaseRates(ctx, slices.Sorted(maps.Keys(shared)), ended)
	}
	result := "The throttle is cleared."
	if len(shared) > 0 {
		result += fmt.Sprintf(" The rate stays on %s, for %s.", evidence.Named("broker", slices.Sorted(maps.Keys(shared)), change.MaxNamed),
			Named(slices.Compact(slices.Sorted(maps.Values(shared)))))
	}
	if len(down) > 0 {
		result += fmt.Sprintf(" The rate stays on %s while down: afterwards run %s.",
			evidence.Named("broker", down, change.MaxNamed), r.watchCommand())
	}
	return result, err
}

// withoutEntries returns the lists to store, and the brokers that may have our rate. The rate of a broker that is down cannot
// be cleared, so entries stay as its record: its own or, where their pattern must still show a move, all of the partition's.
func (r *Reassignment) withoutEntries(t throttles, ended map[string]replicaLists) (after map[string]replicaLists, alive, down []int32) {
	isDown := func(id int32) bool {
		_, found := t.Broker(id)
		return !found
	}
	after, named := map[string]replicaLists{}, slices.Collect(maps.Keys(r.rates))
	for topic, lists := range ended {
		entries := lists.byPartition()
		for _, of := range entries {
			named = append(named, of.brokers()...)
		}
		after[topic] = t.lists[topic].minus(lists.where(func(partition, broker int32) bool {
			return !isDown(broker) && (!r.byPartition || !slices.ContainsFunc(entries[partition].brokers(), isDown))
		}))
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if isDown(id) {
			down = append(down, id)
		} else {
			alive = append(alive, id)
		}
	}
	return after, alive, down
}

// releaseRates puts back the rates that this run has replaced, and clears the others, unless a topic relies on them once
// the ended entries are gone. It returns the brokers that keep theirs, each with such a topic.
func (r *Reassignment) releaseRates(ctx context.Context, brokers []int32, ended map[string]replicaLists) (map[int32]string, error) {
	if len(brokers) == 0 {
		return nil, nil
	}
	all, err := currentThrottles(ctx, r.c, nil)
	if err != nil {
		return nil, err
	}
	for topic, lists := range ended {
		if all.lists[topic] != nil {
			all.lists[topic] = all.lists[topic].minus(lists)
		}
	}
	users := all.rateUsers(func(kafka.TopicPartition, listed) bool { return false })
	shared, released := map[int32]string{}, map[int32]brokerRate{}
	for _, id := range brokers {
		before, replaced := r.rates[id]
		switch now, err := rateOf(ctx, r.c, id); {
		case before.hidden(): // it was left as it was
		case err == nil && maps.Equal(now, before): // nothing to do, and trying would fail for a user who may not alter brokers
		case users[id].need == needsNow, users[id].need > needsNone && !replaced:
			shared[id] = users[id].topic
		default:
			released[id] = before
		}
	}
	return shared, writeRates(ctx, r.c, released)
}

// unthrottleAfter clears the throttle after another change, and adds that to the sentence that describes the change.
func (r *Reassignment) unthrottleAfter(ctx context.Context, done string) (string, error) {
	cleared, err := r.unthrottle(ctx)
	if err != nil {
		return "", fmt.Errorf("%s But a throttle may be left, which %s clears: %w", done, r.watchCommand(), err)
	}
	return strings.TrimSpace(done + " " + cleared), nil
}

// command names a command that works on the same topics.
func (r *Reassignment) command(ofOneTopic, ofCluster string) string {
	switch {
	case !r.byPartition && len(r.topics) == 1:
		return "kwhere topics " + ofOneTopic + " " + r.topics[0]
	case len(r.topics) > 0 && len(r.topics) <= change.MaxNamed:
		return "kwhere brokers " + ofCluster + " --topic " + strings.Join(r.topics, ",")
	}
	return "kwhere brokers " + ofCluster
}

func (r *Reassignment) watchCommand() string {
	return "'" + r.command("reassign", "moves") + " --watch'"
}
