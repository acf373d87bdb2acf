package acls

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Add plans to add the rules that a selection names.
func Add(ctx context.Context, c *cluster.Cluster, selection Selection) (*change.Plan, error) {
	rules, err := selection.Rules()
	if err != nil {
		return nil, change.InputErrorf("%w", err)
	}
	existing, err := c.Kafka.ACLs(ctx)
	if err != nil {
		return nil, fmt.Errorf("no rule was added: %w", err)
	}
	added := slices.DeleteFunc(rules, func(acl kafka.ACL) bool { return slices.Contains(existing, acl) })
	plan := change.New(c, "Add %s", human.Plural(len(added), "rule"))
	if len(added) == 0 {
		plan.Needless = "Those rules exist already."
		return plan, nil
	}
	for _, acl := range added {
		plan.AddStep(Describe(acl), change.None, "added")
	}
	if selection.Deny {
		plan.Destructive = true
		plan.Warnf("A denial wins over every rule that allows, and stops running clients at once.")
	}
	first := scopes(added, func(acl kafka.ACL) bool { return Uncovered(existing, acl) })
	if len(first) > 0 && ReadPolicy(ctx, c).MayAllowEveryone() {
		plan.Destructive = true
		plan.Warnf("No rule covers %s yet. If allow.everyone.if.no.acl.found is true, the first one shuts everyone else out.",
			change.Some(first))
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := c.Kafka.CreateACLs(ctx, added); err != nil {
			return "", change.MaybePartial(err, len(added))
		}
		return fmt.Sprintf("Added %s.", human.Plural(len(added), "rule")), awaitACLs(ctx, c, added, true)
	})
	return plan, nil
}

// Delete plans to delete the rules that match now. Applying it deletes those and no others.
func Delete(ctx context.Context, c *cluster.Cluster, matches func(kafka.ACL) bool) (*change.Plan, error) {
	existing, err := c.Kafka.ACLs(ctx)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(slices.Clone(existing), func(acl kafka.ACL) bool { return !matches(acl) })
	if len(matching) == 0 {
		return nil, errors.New("no rule matches: a prefix or a wildcard is matched only by naming it")
	}
	plan := change.New(c, "Delete %s", human.Plural(len(matching), "rule"))
	plan.Destructive, plan.TypedName = true, matching[0].Principal
	for _, acl := range matching {
		plan.AddStep(Describe(acl), "exists", "deleted")
		if acl.Principal != matching[0].Principal {
			plan.TypedName = fmt.Sprintf("%d rules", len(matching))
		}
	}
	if slices.ContainsFunc(matching, func(acl kafka.ACL) bool { return acl.Deny }) {
		plan.Warnf("Without a denial, other rules may allow what it forbade.")
	}
	kept := slices.DeleteFunc(existing, matches)
	last := scopes(matching, func(acl kafka.ACL) bool { return Uncovered(kept, acl) })
	if len(last) > 0 && ReadPolicy(ctx, c).MayAllowEveryone() {
		plan.Warnf("No rule will cover %s. If allow.everyone.if.no.acl.found is true, that lets everyone in.", change.Some(last))
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := c.Kafka.DeleteACLs(ctx, matching); err != nil {
			return "", change.MaybePartial(err, len(matching))
		}
		return fmt.Sprintf("Deleted %s.", human.Plural(len(matching), "rule")), awaitACLs(ctx, c, matching, false)
	})
	return plan, nil
}

// scopes returns the distinct [Scope] of each wanted rule. The rules must be sorted.
func scopes(acls []kafka.ACL, wanted func(kafka.ACL) bool) (words []string) {
	for _, acl := range acls {
		if wanted(acl) {
			words = append(words, Scope(acl))
		}
	}
	return slices.Compact(words)
}

func awaitACLs(ctx context.Context, c *cluster.Cluster, acls []kafka.ACL, present bool) error {
	return change.ReadBack(ctx, c, func() error {
		now, err := c.Kafka.ACLs(ctx)
		for _, acl := range acls {
			if _, found := slices.BinarySearchFunc(now, acl, kafka.ACL.Compare); err == nil && found != present {
				return fmt.Errorf("the list of rules is as before for: %s", Describe(acl))
			}
		}
		return err
	})
}
