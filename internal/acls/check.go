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

// Question asks whether a principal may do one thing.
type Question struct {
	Principal string
	// Host is empty for a host that no rule names.
	Host      string
	Operation string
	Resource  Resource
}

// Questions returns what the selection asks: with no operation named, about every one.
func (s Selection) Questions() ([]Question, error) {
	needs, err := s.needs()
	if err := cmp.Or(s.requireSubjects(), err); err != nil {
		return nil, err
	}
	var host string
	if s.Host != "" && s.Host != wildcard {
		host, err = parseHost(s.Host)
		if err != nil {
			return nil, err
		}
		if strings.Contains(host, "/") {
			return nil, errors.New("ask about one address, not a range")
		}
	}
	var questions []Question
	for _, r := range s.resources() {
		for _, operation := range operations[r.Type] {
			if len(needs) == 0 || slices.Contains(needs, need{r, operation}) || slices.Contains(needs, need{r, all}) {
				questions = append(questions, Question{parsePrincipal(s.Principal), host, operation, r})
			}
		}
	}
	return questions, nil
}

// Verdict answers a question.
type Verdict struct {
	Question
	Allowed bool
	// Rule decided, or is nil if none did.
	Rule   *kafka.ACL
	Reason string
	// Caveats say what could change the answer.
	Caveats []string
	// Uncertain says that the brokers decide by something that kwhere cannot read.
	Uncertain bool
}

// Check decides in the brokers' order: super users, any denial, any allowance,
// and for a resource without rules the brokers' default.
func Check(rules Rules, policy Policy, questions ...Question) []Verdict {
	verdicts := make([]Verdict, len(questions))
	for i, q := range questions {
		verdicts[i] = check(rules, policy, q)
	}
	return verdicts
}

// check answers one question, and adds a caveat for each thing that kwhere cannot see and that could change the answer.
func check(rules Rules, policy Policy, q Question) Verdict {
	switch {
	case rules.Unenforced():
		return Verdict{Question: q, Allowed: true, Reason: kafka.ErrNoAuthorizer.Error()}
	case policy.isSuperUser(q.Principal):
		return Verdict{Question: q, Allowed: true, Reason: q.Principal + " is in " + superUsers + ", so no rule applies"}
	}
	v := decide(rules.ACLs, policy, q)
	if _, known := policy.value(superUsers); !known && !v.Allowed {
		v.Caveats = append(v.Caveats, fmt.Sprintf("a denial does not hold if %s is in %s; %s",
			q.Principal, superUsers, policy.whyUnknown()))
	}
	if q.Host == "" {
		v.Caveats = append(v.Caveats, hostCaveats(rules.ACLs, policy, v)...)
	}
	if v.Rule != nil && strings.Contains(v.Rule.Host, "/") {
		v.Caveats = append(v.Caveats, "brokers that know no address ranges ignore the rule for "+v.Rule.Host)
	}
	if class := policy.customAuthorizer(); class != "" {
		v.Caveats = append(v.Caveats, "the authorizer is "+class+", which may decide by more than these rules")
		v.Uncertain = true
	}
	if rules.Missing != nil {
		v.Caveats = append(v.Caveats, "some rules could not be read: "+rules.Missing.Error())
	}
	return v
}

func decide(acls []kafka.ACL, policy Policy, q Question) Verdict {
	v := decideOn(q.Resource, acls, policy, q)
	if !v.Allowed && q.Operation == "Create" && q.Resource.Type == "Topic" {
		// The brokers look at the topic's rules only for those who may not create every topic.
		wider := decideOn(theCluster, acls, policy, q)
		if wider.Allowed {
			wider.Reason += " (Create on the cluster covers every topic)"
			return wider
		}
		v.Caveats = append(v.Caveats, wider.Caveats...)
		v.Uncertain = v.Uncertain || wider.Uncertain
	}
	return v
}

// decideOn applies the rules of one resource: a denial wins, then a rule that allows. Without any rule, the brokers' default decides.
func decideOn(r Resource, acls []kafka.ACL, policy Policy, q Question) Verdict {
	var allow *kafka.ACL
	hasRule := false
	for i, acl := range acls {
		if !r.matchedBy(acl) {
			continue
		}
		hasRule = true
		switch direct := acl.Operation == q.Operation || acl.Operation == all; {
		case !matchesPrincipal(acl, q.Principal) || !matchesHost(acl, q.Host):
		case acl.Deny && direct:
			return Verdict{Question: q, Rule: &acls[i], Reason: Describe(acl)}
		case !acl.Deny && (direct || allow == nil && slices.Contains(impliedBy[q.Operation], acl.Operation)):
			allow = &acls[i]
		}
	}
	switch {
	case allow != nil && allow.Operation != q.Operation && allow.Operation != all:
		return Verdict{Question: q, Allowed: true, Rule: allow, Reason: "implied by: " + Describe(*allow)}
	case allow != nil:
		return Verdict{Question: q, Allowed: true, Rule: allow, Reason: Describe(*allow)}
	case hasRule:
		return Verdict{Question: q, Reason: "no rule allows it"}
	}
	v := Verdict{Question: q, Reason: r.String() + " has no rule"}
	if _, known := policy.value(allowEveryone); !known {
		v.Caveats = []string{fmt.Sprintf("%s has no rule, so it is open to all if %s is true; %s", r, allowEveryone, policy.whyUnknown())}
		v.Uncertain = true
	} else if policy.MayAllowEveryone() {
		v.Allowed = true
		v.Reason += ", and " + allowEveryone + " is true"
	}
	return v
}

// impliedBy holds only for rules that allow: denying Read does not deny Describe.
var impliedBy = map[string][]string{
	"Describe":        {"Read", "Write", "Delete", "Alter"},
	"DescribeConfigs": {"AlterConfigs"},
}

func matchesPrincipal(acl kafka.ACL, principal string) bool {
	return acl.Principal == principal || acl.Principal == everyone
}

func matchesHost(acl kafka.ACL, host string) bool {
	if acl.Host == wildcard || acl.Host == host {
		return true
	}
	addresses, rangeErr := netip.ParsePrefix(acl.Host)
	addr, addrErr := netip.ParseAddr(host)
	return rangeErr == nil && addrErr == nil && addresses.Contains(addr)
}

// hostCaveats names the hosts from which the answer is the opposite.
func hostCaveats(acls []kafka.ACL, policy Policy, v Verdict) (caveats []string) {
	tried := map[string]bool{wildcard: true}
	for _, acl := range acls {
		if tried[acl.Host] || !matchesPrincipal(acl, v.Principal) {
			continue
		}
		tried[acl.Host] = true
		q := v.Question
		q.Host = acl.Host
		if other := decide(acls, policy, q); other.Allowed != v.Allowed {
			caveats = append(caveats, fmt.Sprintf("from %s, %s on %s is %s: %s",
				q.Host, q.Operation, q.Resource, other.Answer(), other.Reason))
		}
	}
	return caveats
}

// Answer is "allowed" or "denied".
func (v Verdict) Answer() string {
	if v.Allowed {
		return "allowed"
	}
	return "denied"
}

// Caveats gathers the verdicts' caveats without repeats.
func Caveats(verdicts []Verdict) (caveats []string) {
	for _, v := range verdicts {
		for _, caveat := range v.Caveats {
			if !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	return caveats
}

// Uncovered reports that none of the rules covers the resources of another rule.
func Uncovered(acls []kafka.ACL, added kafka.ACL) bool {
	return !slices.ContainsFunc(acls, func(acl kafka.ACL) bool {
		wide := acl.Prefixed || acl.ResourceName == wildcard
		return Resource{added.ResourceType, added.ResourceName}.matchedBy(acl) && (wide || !added.Prefixed)
	})
}
