package acls

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwhere/kafka"
)

const (
	wildcard = "*"
	everyone = "User:*"
	all      = "All"
)

// Resource is one thing that rules apply to.
type Resource struct{ Type, Name string }

var theCluster = Resource{"Cluster", "kafka-cluster"}

// operations lists the operations of each type of resource, besides All.
var operations = map[string][]string{
	"Topic":           {"Read", "Write", "Create", "Delete", "Alter", "Describe", "DescribeConfigs", "AlterConfigs"},
	"Group":           {"Read", "Delete", "Describe", "DescribeConfigs", "AlterConfigs"},
	"Cluster":         {"Create", "Alter", "Describe", "DescribeConfigs", "AlterConfigs", "ClusterAction", "IdempotentWrite"},
	"TransactionalId": {"Write", "Describe", "TwoPhaseCommit"},
	"DelegationToken": {"Describe"},
	"User":            {"CreateTokens", "DescribeTokens"},
}

func (r Resource) String() string {
	if r == theCluster {
		return "the cluster"
	}
	return nounOf(r.Type) + " " + r.Name
}

func nounOf(resourceType string) string {
	nouns := map[string]string{"TransactionalId": "transactional id", "DelegationToken": "delegation token"}
	return cmp.Or(nouns[resourceType], strings.ToLower(resourceType))
}

// matchedBy reports that a rule's pattern covers the resource.
func (r Resource) matchedBy(acl kafka.ACL) bool {
	if acl.Prefixed {
		return acl.ResourceType == r.Type && strings.HasPrefix(r.Name, acl.ResourceName)
	}
	return acl.ResourceType == r.Type && (acl.ResourceName == r.Name || acl.ResourceName == wildcard)
}

// parseOperation takes any of the usual spellings: DescribeConfigs, describe-configs, DESCRIBE_CONFIGS.
func parseOperation(text string, resources []Resource) (string, error) {
	known := []string{all}
	for resourceType, names := range operations {
		if len(resources) == 0 || slices.ContainsFunc(resources, func(r Resource) bool { return r.Type == resourceType }) {
			known = append(known, names...)
		}
	}
	bare := strings.NewReplacer("_", "", "-", "").Replace(strings.TrimSpace(text))
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, bare) }); i >= 0 {
		return known[i], nil
	}
	slices.Sort(known)
	return "", fmt.Errorf("the operation %q does not apply here: use one of %s", text, strings.Join(slices.Compact(known), ", "))
}

// parsePrincipal treats a bare name as a user's. The type is case-sensitive, so "user:" would never match.
func parsePrincipal(text string) string {
	kind, name, typed := strings.Cut(text, ":")
	switch {
	case text == "":
		return ""
	case !typed || strings.Contains(kind, "="): // a certificate's name may hold a colon
		return "User:" + text
	case strings.EqualFold(kind, "User"):
		return "User:" + name
	}
	return text
}
