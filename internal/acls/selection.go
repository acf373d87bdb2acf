package acls

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"kwhere/kafka"
)

// Selection is what a user names, as typed, in order to list, add, delete or check rules.
type Selection struct {
	Principal, Host               string
	Topic, Group, TransactionalID string
	Cluster                       bool
	// Prefixed makes the three names prefixes.
	Prefixed   bool
	Operations []string
	// Producer and Consumer stand for the operations that kafka-acls.sh grants under those names.
	Producer, Consumer bool
	Allow, Deny        bool
}

// need is one operation on one resource.
type need struct {
	Resource
	operation string
}

func (s Selection) resources() []Resource {
	named := []Resource{{"Topic", s.Topic}, {"Group", s.Group}, {"TransactionalId", s.TransactionalID}}
	if s.Cluster {
		named = append(named, theCluster)
	}
	return slices.DeleteFunc(named, func(r Resource) bool { return r.Name == "" })
}

var (
	producerNeeds = map[string][]string{
		"Topic": {"Write", "Describe", "Create"}, "TransactionalId": {"Write", "Describe"}, "Cluster": {"IdempotentWrite"},
	}
	consumerNeeds = map[string][]string{"Topic": {"Read", "Describe"}, "Group": {"Read"}}
)

// needs pairs each resource with the operations that apply to it. There are none if no operation was named.
func (s Selection) needs() ([]need, error) {
	switch {
	case s.Consumer && (s.Topic == "" || s.Group == ""):
		return nil, errors.New("a consumer needs a topic and a group")
	case s.Producer && s.Topic == "":
		return nil, errors.New("a producer needs a topic")
	}
	named, err := s.operations()
	if err != nil || len(named) == 0 && !s.Producer && !s.Consumer {
		return nil, err
	}
	var needs []need
	for _, r := range s.resources() {
		before := len(needs)
		for _, operation := range append([]string{all}, operations[r.Type]...) {
			if slices.Contains(named, operation) ||
				s.Producer && slices.Contains(producerNeeds[r.Type], operation) ||
				s.Consumer && slices.Contains(consumerNeeds[r.Type], operation) {
				needs = append(needs, need{r, operation})
			}
		}
		if len(needs) == before {
			return nil, fmt.Errorf("none of the operations applies to %s, whose operations are %s",
				r, strings.Join(operations[r.Type], ", "))
		}
	}
	return needs, nil
}

func (s Selection) operations() (names []string, err error) {
	names = make([]string, len(s.Operations))
	for i, text := range s.Operations {
		names[i], err = parseOperation(text, s.resources())
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (s Selection) requireSubjects() error {
	switch principal := parsePrincipal(s.Principal); {
	case principal == "" || strings.HasSuffix(principal, ":"):
		return errors.New("name a principal, such as User:alice")
	case len(s.resources()) == 0:
		return errors.New("name a topic, a group, a transactional id or the cluster")
	}
	return nil
}

// Rules returns the rules to add, sorted.
func (s Selection) Rules() ([]kafka.ACL, error) {
	host, hostErr := parseHost(cmp.Or(s.Host, wildcard))
	needs, needsErr := s.needs()
	if err := cmp.Or(s.requireSubjects(), hostErr, needsErr); err != nil {
		return nil, err
	}
	if len(needs) == 0 {
		return nil, errors.New("name an operation, or take those of a producer or a consumer")
	}
	var rules []kafka.ACL
	for _, n := range needs {
		if strings.Contains(n.Name, wildcard) && (n.Name != wildcard || s.Prefixed) {
			return nil, fmt.Errorf("the * in %s would not be a wildcard: give a prefix without it, or * alone for every name", n.Resource)
		}
		rules = append(rules, kafka.ACL{
			Principal: parsePrincipal(s.Principal), Host: host, Operation: n.operation, Deny: s.Deny,
			ResourceType: n.Type, ResourceName: n.Name, Prefixed: s.Prefixed && n.Resource != theCluster,
		})
	}
	slices.SortFunc(rules, kafka.ACL.Compare)
	return rules, nil
}

// Applicable returns the rules that apply to the principal and to any of the
// resources, through a wildcard or a prefix too.
func (s Selection) Applicable(acls []kafka.ACL) []kafka.ACL {
	principal, resources := parsePrincipal(s.Principal), s.resources()
	return slices.DeleteFunc(slices.Clone(acls), func(acl kafka.ACL) bool {
		return principal != "" && !matchesPrincipal(acl, principal) ||
			len(resources) > 0 && !slices.ContainsFunc(resources, func(r Resource) bool { return r.matchedBy(acl) })
	})
}

// Matcher returns the test for rules to delete. What the selection names must be
// equal, so a wildcard or a prefix is matched only by naming it.
func (s Selection) Matcher() (func(kafka.ACL) bool, error) {
	principal, resources := parsePrincipal(s.Principal), s.resources()
	if principal == "" && len(resources) == 0 {
		return nil, errors.New("name a principal or a resource: kwhere does not delete every rule at once")
	}
	needs, err := s.needs()
	named, _ := s.operations()   // needs has reported any error
	host, _ := parseHost(s.Host) // a rule with a host that is no address must be deletable too
	return func(acl kafka.ACL) bool {
		r := Resource{acl.ResourceType, acl.ResourceName}
		switch {
		case principal != "" && acl.Principal != principal && acl.Principal != s.Principal,
			s.Host != "" && acl.Host != s.Host && acl.Host != host,
			s.Allow != s.Deny && acl.Deny != s.Deny,
			(s.Producer || s.Consumer) && acl.Deny != s.Deny:
			return false
		case len(resources) == 0:
			return (len(named) == 0 || slices.Contains(named, acl.Operation)) && (acl.Prefixed || !s.Prefixed)
		}
		return slices.Contains(resources, r) && acl.Prefixed == (s.Prefixed && r != theCluster) &&
			(len(needs) == 0 || slices.Contains(needs, need{r, acl.Operation}))
	}, err
}

// parseHost spells an address as Java does, since the brokers compare the text.
func parseHost(text string) (string, error) {
	if _, err := netip.ParsePrefix(text); err == nil || text == wildcard {
		return text, nil
	}
	addr, err := netip.ParseAddr(text)
	if err != nil {
		return "", fmt.Errorf("the host %q is not an IP address, and the brokers match hosts only by address", text)
	}
	addr = addr.Unmap()
	if addr.Is4() {
		return addr.String(), nil
	}
	groups := strings.Split(addr.StringExpanded(), ":")
	for i, group := range groups {
		groups[i] = cmp.Or(strings.TrimLeft(group, "0"), "0")
	}
	return strings.Join(groups, ":"), nil
}
