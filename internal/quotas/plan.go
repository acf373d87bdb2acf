package quotas

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Edit plans to set and unset quotas of one entity. Its others stay as they are. The user must agree to a plan
// that can slow a client down.
func Edit(ctx context.Context, c *cluster.Cluster, edit kafka.QuotaEdit) (*change.Plan, error) {
	if err := checkEdit(edit); err != nil {
		return nil, err
	}
	all, err := readAll(ctx, c)
	if err != nil {
		return nil, err
	}
	before := valuesOf(edit.Entity, all)
	edit.Set = maps.Clone(edit.Set)
	// With ZooKeeper a quota can be 0, which is not the same as none.
	lacks := func(name string) bool {
		_, has := before[name]
		return !has
	}
	maps.DeleteFunc(edit.Set, func(name string, value float64) bool { return !lacks(name) && before[name] == value })
	edit.Unset = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(edit.Unset))), lacks)

	plan := change.New(c, "Change the quotas of %s", edit.Entity)
	if len(edit.Set)+len(edit.Unset) == 0 {
		plan.Needless = "The quotas are that way already."
		return plan, nil
	}
	after := maps.Clone(before)
	for _, name := range slices.Sorted(maps.Keys(edit.Set)) {
		after[name] = edit.Set[name]
		planSet(plan, kafka.Quota{QuotaEntity: edit.Entity, Name: name, Value: after[name]}, before, all)
	}
	for _, name := range edit.Unset {
		delete(after, name)
		planUnset(plan, kafka.Quota{QuotaEntity: edit.Entity, Name: name, Value: before[name]}, all)
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) { return apply(ctx, c, edit, before, after) })
	return plan, plan.Validated(c.Kafka.ValidateQuotas(ctx, edit))
}

func checkEdit(edit kafka.QuotaEdit) error {
	e := edit.Entity
	switch {
	case e == kafka.QuotaEntity{}:
		return change.InputErrorf("name a user, a client id, both, or an IP address")
	case e.IP != "" && e.User+e.ClientID != "":
		return change.InputErrorf("an IP address has its quota alone, without a user or a client id")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(edit.Set)), edit.Unset) {
		if err := checkName(name); err != nil {
			return err
		}
		if (name == ConnectionRate) != (e.IP != "") {
			return change.InputErrorf("%s cannot have %s: %s is for IP addresses, and the others are for users and client ids",
				e, name, ConnectionRate)
		}
	}
	return nil
}

// readAll ignores the entities that cannot be named, since no edit is about one.
func readAll(ctx context.Context, c *cluster.Cluster) ([]kafka.Quota, error) {
	all, err := c.Kafka.Quotas(ctx)
	if _, partial := errors.AsType[*kafka.PartialError](err); partial {
		err = nil
	}
	return all, err
}

func valuesOf(entity kafka.QuotaEntity, all []kafka.Quota) map[string]float64 {
	values := map[string]float64{}
	for _, q := range all {
		if q.QuotaEntity == entity {
			values[q.Name] = q.Value
		}
	}
	return values
}

func stepValue(name string, value float64) string {
	if isByteRate(name) {
		return Number(value) + " (" + Meaning(name, value) + ")"
	}
	return Meaning(name, value)
}

func planSet(plan *change.Plan, q kafka.Quota, before map[string]float64, all []kafka.Quota) {
	old, had := before[q.Name]
	shown := change.None
	if had {
		shown = stepValue(q.Name, old)
	}
	plan.AddStep(q.Name, shown, stepValue(q.Name, q.Value))
	if !had || q.Value < old {
		plan.Destructive = true
		whom := "these clients"
		if !slices.ContainsFunc([]string{q.User, q.ClientID, q.IP}, func(n string) bool { return n != "" && n != kafka.DefaultEntity }) {
			whom = "every client without a more specific quota"
		}
		plan.Warnf("Each broker slows %s down at once to %s.", whom, Meaning(q.Name, q.Value))
	}
	// The brokers measure over ten seconds or so, and a batch may have a megabyte by default.
	const smallestSafeRate = 1 << 20 / 10
	if q.Name == "consumer_byte_rate" && q.Value < smallestSafeRate {
		plan.Warnf("A consumer never gets past a batch that is larger than about ten seconds of this rate.")
	}
	if stronger, _ := Rivals(q, all); len(stronger) > 0 {
		plan.Warnf("These keep their own %s, which takes precedence: %s.", q.Name, Describe(stronger))
	}
}

func planUnset(plan *change.Plan, q kafka.Quota, all []kafka.Quota) {
	plan.AddStep(q.Name, stepValue(q.Name, q.Value), change.None)
	if _, weaker := Rivals(q, all); len(weaker) > 0 {
		plan.Warnf("A client then gets the first %s of these that fits it: %s.", q.Name, Describe(weaker))
		plan.Destructive = plan.Destructive || slices.ContainsFunc(weaker, func(other kafka.Quota) bool { return other.Value < q.Value })
	}
}

func apply(ctx context.Context, c *cluster.Cluster, edit kafka.QuotaEdit, before, after map[string]float64) (string, error) {
	all, err := readAll(ctx, c)
	if err != nil {
		return "", err
	}
	if !maps.Equal(valuesOf(edit.Entity, all), before) {
		return "", change.Stalef("the quotas of %s have changed", edit.Entity)
	}
	if err := c.Kafka.EditQuotas(ctx, edit); err != nil {
		return "", err
	}
	return fmt.Sprintf("Read back: %s has %s.", edit.Entity, listValues(after)), change.ReadBack(ctx, c, func() error {
		all, err := readAll(ctx, c)
		if now := valuesOf(edit.Entity, all); err == nil && !maps.Equal(now, after) {
			return fmt.Errorf("%s has %s", edit.Entity, listValues(now))
		}
		return err
	})
}

func listValues(values map[string]float64) string {
	if len(values) == 0 {
		return "no quota of its own"
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+Number(values[name]))
	}
	return strings.Join(pairs, ", ")
}
