package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/access"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// AddACLs plans to add the rules that a selection names.
func AddACLs(ctx context.Context, c *cluster.Cluster, selection access.Selection) (*Plan, error) {
	rules, err := selection.Rules()
	if err != nil {
		return nil, InputError{err}
	}
	existing, err := c.Kafka.ACLs(ctx)
	if err != nil {
		return nil, fmt.Errorf("no rule was added: %w", err)
	}
	added := slices.DeleteFunc(rules, func(acl kafka.ACL) bool { return slices.Contains(existing, acl) })
	plan := newPlan(c, "Add %s", human.Plural(len(added), "rule"))
	if len(added) == 0 {
		plan.Needless = "Those rules exist already."
		return plan, nil
	}
	for _, acl := range added {
		plan.step(access.Describe(acl), none, "added")
	}
	if selection.Deny {
		plan.Destructive = true
		plan.warnf("A denial wins over every rule that allows, and stops running clients at once.")
	}
	first := scopes(added, func(acl kafka.ACL) bool { return access.Unguarded(existing, acl) })
	if len(first) > 0 && access.ReadPolicy(ctx, c).MayAllowEveryone() {
		plan.Destructive = true
		plan.warnf("No rule covers %s yet. If allow.everyone.if.no.acl.found is true, the first one shuts everyone else out.", some(first))
	}
	plan.apply = func(ctx context.Context) (string, error) {
		if err := c.Kafka.CreateACLs(ctx, added); err != nil {
			return "", perhapsInPart(err, len(added))
		}
		return fmt.Sprintf("Added %s.", human.Plural(len(added), "rule")), awaitACLs(ctx, c, added, true)
	}
	return plan, nil
}

// DeleteACLs plans to delete the rules that match now. Applying it deletes those and no others.
func DeleteACLs(ctx context.Context, c *cluster.Cluster, matches func(kafka.ACL) bool) (*Plan, error) {
	existing, err := c.Kafka.ACLs(ctx)
	if err != nil {
		return nil, err
	}
	doomed := slices.DeleteFunc(slices.Clone(existing), func(acl kafka.ACL) bool { return !matches(acl) })
	if len(doomed) == 0 {
		return nil, errors.New("no rule matches: a prefix or a wildcard is matched only by naming it")
	}
	plan := newPlan(c, "Delete %s", human.Plural(len(doomed), "rule"))
	plan.Destructive, plan.TypedName = true, doomed[0].Principal
	for _, acl := range doomed {
		plan.step(access.Describe(acl), "exists", "deleted")
		if acl.Principal != doomed[0].Principal {
			plan.TypedName = fmt.Sprintf("%d rules", len(doomed))
		}
	}
	if slices.ContainsFunc(doomed, func(acl kafka.ACL) bool { return acl.Deny }) {
		plan.warnf("Without a denial, other rules may allow what it forbade.")
	}
	kept := slices.DeleteFunc(existing, matches)
	last := scopes(doomed, func(acl kafka.ACL) bool { return access.Unguarded(kept, acl) })
	if len(last) > 0 && access.ReadPolicy(ctx, c).MayAllowEveryone() {
		plan.warnf("No rule will cover %s. If allow.everyone.if.no.acl.found is true, that lets everyone in.", some(last))
	}
	plan.apply = func(ctx context.Context) (string, error) {
		if err := c.Kafka.DeleteACLs(ctx, doomed); err != nil {
			return "", perhapsInPart(err, len(doomed))
		}
		return fmt.Sprintf("Deleted %s.", human.Plural(len(doomed), "rule")), awaitACLs(ctx, c, doomed, false)
	}
	return plan, nil
}

// scopes words what some of the sorted rules are about, each once.
func scopes(acls []kafka.ACL, wanted func(kafka.ACL) bool) (words []string) {
	for _, acl := range acls {
		if wanted(acl) {
			words = append(words, access.Scope(acl))
		}
	}
	return slices.Compact(words)
}

func awaitACLs(ctx context.Context, c *cluster.Cluster, acls []kafka.ACL, present bool) error {
	return readBack(ctx, c, func() error {
		now, err := c.Kafka.ACLs(ctx)
		for _, acl := range acls {
			if _, found := slices.BinarySearchFunc(now, acl, kafka.ACL.Compare); err == nil && found != present {
				return fmt.Errorf("the list of rules is as before for: %s", access.Describe(acl))
			}
		}
		return err
	})
}
