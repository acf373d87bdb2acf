// Package acls reads a cluster's ACLs, plans changes to them, and decides as Kafka's authorizers do
// what they let a principal do.
package acls

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Rules are all of a cluster's ACLs.
type Rules struct {
	// ACLs are sorted.
	ACLs []kafka.ACL
	// BrokersErr, if set, is why the brokers gave none. Any ACLs then come from ZooKeeper.
	BrokersErr error
	// Missing names the znodes that could not be read, or says that ZooKeeper is no longer kept up to date.
	Missing error
}

// Read asks the brokers, and ZooKeeper if they cannot or will not tell.
func Read(ctx context.Context, c *cluster.Cluster) (Rules, error) {
	acls, err := c.Kafka.ACLs(ctx)
	if err == nil {
		return Rules{ACLs: acls}, nil
	}
	rules := Rules{BrokersErr: err}
	if c.ZooKeeper != nil && ctx.Err() == nil {
		stored, zkErr := c.ZooKeeper.ACLs(ctx)
		for _, acl := range stored {
			rules.ACLs = append(rules.ACLs, kafka.ACL{
				Principal: acl.Principal, Host: acl.Host, Operation: acl.Operation, Deny: acl.Deny,
				ResourceType: acl.ResourceType, ResourceName: acl.ResourceName, Prefixed: acl.Prefixed,
			})
		}
		slices.SortFunc(rules.ACLs, kafka.ACL.Compare)
		if zkErr == nil || len(stored) > 0 {
			rules.Missing = errors.Join(zkErr, outdated(ctx, c))
			return rules, nil
		}
		err = fmt.Errorf("%w; and ZooKeeper: %w", err, zkErr)
	}
	if rules.Unenforced() {
		return rules, nil
	}
	return Rules{}, err
}

// outdated says that the cluster keeps its rules elsewhere by now, or is nil.
func outdated(ctx context.Context, c *cluster.Cluster) error {
	// An identity that cannot be read in full still tells this if the controller's znode could be.
	if identity, _ := c.ZooKeeper.Identity(ctx); identity.KRaft {
		return errors.New("the cluster has moved to KRaft, so ZooKeeper's rules may be out of date")
	}
	return nil
}

// Unenforced reports that the brokers have no authorizer.
func (r Rules) Unenforced() bool { return errors.Is(r.BrokersErr, kafka.ErrNoAuthorizer) }

// Source is "brokers" or "zookeeper".
func (r Rules) Source() string {
	if r.BrokersErr == nil || r.Unenforced() && len(r.ACLs) == 0 {
		return "brokers"
	}
	return "zookeeper"
}

// Caveat says why the rules are not the brokers' own, or is empty.
func (r Rules) Caveat() string {
	switch {
	case r.BrokersErr == nil:
		return ""
	case r.Source() == "brokers":
		return r.BrokersErr.Error()
	case r.Unenforced():
		return "these rules from ZooKeeper have no effect: " + r.BrokersErr.Error()
	}
	return fmt.Sprintf("the rules come from ZooKeeper, since the brokers gave none (%v)", r.BrokersErr)
}

// Permission is "Allow" or "Deny".
func Permission(acl kafka.ACL) string {
	if acl.Deny {
		return "Deny"
	}
	return "Allow"
}

// Pattern is "literal", "prefixed" or "wildcard".
func Pattern(acl kafka.ACL) string {
	switch {
	case acl.Prefixed:
		return "prefixed"
	case acl.ResourceName == wildcard:
		return "wildcard"
	}
	return "literal"
}

// Scope words what a rule is about: "topic orders", "topics that start with pay".
func Scope(acl kafka.ACL) string {
	noun := nounOf(acl.ResourceType)
	switch {
	case acl.Prefixed:
		return fmt.Sprintf("%ss that start with %s", noun, acl.ResourceName)
	case acl.ResourceName == wildcard:
		return "every " + noun
	}
	return Resource{acl.ResourceType, acl.ResourceName}.String()
}

// Describe words a rule: "allow User:alice Read on topic orders from 10.0.0.7".
func Describe(acl kafka.ACL) string {
	verb := "allow"
	if acl.Deny {
		verb = "deny"
	}
	text := fmt.Sprintf("%s %s %s on %s", verb, acl.Principal, acl.Operation, Scope(acl))
	if acl.Host != wildcard {
		text += " from " + acl.Host
	}
	return text
}
