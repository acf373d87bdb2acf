package acls

import (
	"strings"
	"testing"

	"kwhere/kafka"
)

func rulesOf(t *testing.T, selections ...Selection) (rules Rules) {
	t.Helper()
	for _, s := range selections {
		acls, err := s.Rules()
		if err != nil {
			t.Fatal(err)
		}
		rules.ACLs = append(rules.ACLs, acls...)
	}
	return rules
}

func ops(names ...string) []string { return names }

func TestVerdictsNameTheDecidingRuleAndWhatCouldChangeThem(t *testing.T) {
	rules := rulesOf(t,
		Selection{Principal: "alice", Topic: "pay", Prefixed: true, Operations: ops("Read", "Write")},
		Selection{Principal: "*", Topic: "payroll", Operations: ops("read"), Deny: true},
		Selection{Principal: "alice", Topic: "payments", Operations: ops("Write"), Deny: true, Host: "::1"},
		Selection{Principal: "bob", Group: "*", Operations: ops("ALTER_CONFIGS"), Host: "10.0.0.0/8"})
	strict := Policy{read: true}
	told := func(name, value string) Policy { return Policy{true, []kafka.Setting{{Name: name, Value: value}}} }
	hidden := func(name string) Policy { return Policy{true, []kafka.Setting{{Name: name, Sensitive: true}}} }
	ask := func(operation, topic, host string) Selection {
		return Selection{Principal: "user:alice", Operations: ops(operation), Topic: topic, Host: host}
	}
	for _, c := range []struct {
		asked        Selection
		policy       Policy
		want, caveat string
	}{
		{ask("Read", "payments", ""), Policy{}, "allowed: allow User:alice Read on topics that start with pay", ""},
		{ask("Read", "payroll", ""), strict, "denied: deny User:* Read on topic payroll", ""},
		{ask("Describe", "payroll", ""), strict, "allowed: implied by: allow User:alice Read on topics that start with pay", ""},
		{ask("Write", "payments", "::1"), strict, "denied: deny User:alice Write on topic payments from 0:0:0:0:0:0:0:1", ""},
		{ask("Write", "payments", ""), strict, "allowed: allow User:alice Write on topics that start with pay",
			"from 0:0:0:0:0:0:0:1, Write on topic payments is denied"},
		{ask("Delete", "payments", ""), told(allowEveryone, "true"), "denied: no rule allows it", ""},
		{ask("Read", "other", ""), strict, "denied: topic other has no rule", ""},
		{ask("Read", "other", ""), told(allowEveryone, "TRUE"),
			"allowed: topic other has no rule, and allow.everyone.if.no.acl.found is true", ""},
		{ask("Read", "other", ""), hidden(allowEveryone), "denied: topic other has no rule", "open to all if"},
		{ask("Read", "payroll", ""), hidden(superUsers), "denied: deny User:* Read on topic payroll", "hide its value"},
		{ask("Read", "payroll", ""), Policy{}, "denied: deny User:* Read on topic payroll", "could not be read"},
		{ask("Read", "payroll", ""), told(superUsers, "User:x; User:alice"),
			"allowed: User:alice is in super.users, so no rule applies", ""},
		{ask("Delete", "payroll", ""), told(authorizer, "com.example.Roles"), "denied: no rule allows it", "com.example.Roles"},
		{Selection{Principal: "bob", Group: "g", Operations: ops("describe-configs"), Host: "10.1.2.3"}, strict,
			"allowed: implied by: allow User:bob AlterConfigs on every group from 10.0.0.0/8", "address ranges"},
	} {
		questions, err := c.asked.Questions()
		if err != nil || len(questions) != 1 {
			t.Fatalf("%+v asks %v, %v", c.asked, questions, err)
		}
		v := Check(rules, c.policy, questions...)[0]
		caveats := strings.Join(v.Caveats, "\n")
		if got := v.Answer() + ": " + v.Reason; got != c.want || !strings.Contains(caveats, c.caveat) || c.caveat == "" && caveats != "" {
			t.Errorf("%+v\n got %s (%s)\nwant %s (%s)", v.Question, got, caveats, c.want, c.caveat)
		}
	}
}

func TestRulesThatCouldNeverMatchAreRefused(t *testing.T) {
	for want, s := range map[string]Selection{
		"name a principal":      {Topic: "t", Producer: true},
		"name a topic, a group": {Principal: "a", Operations: ops("Read")},
		"name an operation":     {Principal: "a", Topic: "t"},
		"a topic and a group":   {Principal: "a", Topic: "t", Consumer: true},
		"not an IP address":     {Principal: "a", Topic: "t", Producer: true, Host: "app.invalid"},
		"not be a wildcard":     {Principal: "a", Topic: "pay*", Producer: true},
		"does not apply here":   {Principal: "a", Group: "g", Operations: ops("Write")},
		"applies to group g":    {Principal: "a", Topic: "t", Group: "g", Producer: true},
	} {
		if _, err := s.Rules(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", s, err, want)
		}
	}
}

func TestListingLooksThroughPatternsAndDeletingDoesNot(t *testing.T) {
	acls := rulesOf(t,
		Selection{Principal: "a", Topic: "orders", Producer: true},
		Selection{Principal: "a", Topic: "orders", Operations: ops("Write"), Deny: true},
		Selection{Principal: "a", Topic: "orders", Prefixed: true, Operations: ops("Read")},
		Selection{Principal: "*", Topic: "*", Operations: ops("Read")},
		Selection{Principal: "b", Group: "orders", Operations: ops("Read")}).ACLs
	for _, c := range []struct {
		Selection
		listed, deleted int
	}{
		{Selection{Principal: "a"}, 6, 5},
		{Selection{Topic: "orders"}, 6, 4},
		{Selection{Topic: "orders", Prefixed: true}, 6, 1},
		{Selection{Topic: "orders", Producer: true}, 6, 3},
		{Selection{Topic: "orders", Deny: true}, 6, 1},
		{Selection{Topic: "*"}, 1, 1},
		{Selection{Principal: "a", Operations: ops("Write"), Allow: true}, 6, 1},
		{Selection{Principal: "a", Host: "nowhere"}, 6, 0},
	} {
		matches, err := c.Matcher()
		deleted := 0
		for _, acl := range acls {
			if matches(acl) {
				deleted++
			}
		}
		if listed := len(c.Applicable(acls)); err != nil || listed != c.listed || deleted != c.deleted {
			t.Errorf("%+v lists %d and deletes %d: %v", c, listed, deleted, err)
		}
	}
	if _, err := (Selection{Operations: ops("Read")}).Matcher(); err == nil {
		t.Error("a deletion needs neither a principal nor a resource")
	}
}
