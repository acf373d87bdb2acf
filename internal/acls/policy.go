package acls

import (
	"context"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

const (
	superUsers    = "super.users"
	allowEveryone = "allow.everyone.if.no.acl.found"
	authorizer    = "authorizer.class.name"
)

// Policy is what a broker's config adds to the rules. In the zero value every setting is unknown.
type Policy struct {
	read     bool
	settings []kafka.Setting
}

// ReadPolicy asks one broker. Without DescribeConfigs on the cluster, it returns the zero value.
func ReadPolicy(ctx context.Context, c *cluster.Cluster) Policy {
	topology, err := c.Kafka.Brokers(ctx)
	if err != nil || len(topology.Brokers) == 0 {
		return Policy{}
	}
	settings, err := c.Kafka.BrokerConfig(ctx, topology.Brokers[0].ID, superUsers, allowEveryone, authorizer)
	return Policy{read: err == nil, settings: settings}
}

// value is empty for a setting that is not set. Apache Kafka tells that the
// authorizer's own settings are there, but hides their values.
func (p Policy) value(name string) (value string, known bool) {
	for _, setting := range p.settings {
		if setting.Name == name {
			return strings.TrimSpace(setting.Value), !setting.Sensitive
		}
	}
	return "", p.read
}

// whyUnknown says why a setting is unknown.
func (p Policy) whyUnknown() string {
	if p.read {
		return "the brokers set it but hide its value"
	}
	return "the brokers' config could not be read"
}

func (p Policy) isSuperUser(principal string) bool {
	listed, _ := p.value(superUsers)
	return slices.ContainsFunc(strings.Split(listed, ";"), func(user string) bool { return strings.TrimSpace(user) == principal })
}

// MayAllowEveryone reports that a resource without any rule is, or may be, open to all.
func (p Policy) MayAllowEveryone() bool {
	value, known := p.value(allowEveryone)
	return !known || strings.EqualFold(value, "true")
}

// customAuthorizer returns the class of an authorizer that is not one of Kafka's own.
func (p Policy) customAuthorizer() string {
	class, _ := p.value(authorizer)
	if strings.HasPrefix(class, "kafka.security.") || strings.HasPrefix(class, "org.apache.kafka.") {
		return ""
	}
	return class
}
