package acls

import (
	"context"
	"strings"
	"time"

	"kwhere/internal/acls"
	"kwhere/internal/change"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openACLs(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "acls", func() *aclScreen { return newACLScreen(s, acls.Selection{}) }))
}

func openTopicACLs(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newACLScreen(s, acls.Selection{Topic: about.Name}))
}

func openGroupACLs(s *kit.Session, about kit.Group) {
	s.Shell.Push(newACLScreen(s, acls.Selection{Group: about.Key.Name}))
}

type aclScreen struct {
	kit.List[kafka.ACL]
	rules *kit.Watch[acls.Rules]
	// only narrows the list to the rules that apply to a principal or a resource. A search by words would miss prefixes and wildcards.
	only acls.Selection
}

func newACLScreen(s *kit.Session, only acls.Selection) *aclScreen {
	// One more second for each thousand rules, which all come in every answer.
	pace := func(last acls.Rules) time.Duration { return time.Duration(5+len(last.ACLs)/1000) * time.Second }
	v := &aclScreen{only: only, rules: kit.Poll(s, pace, func(ctx context.Context, _ acls.Rules) (acls.Rules, error) {
		rules, err := acls.Read(ctx, s.Cluster)
		if err != nil {
			return rules, err
		}
		return rules, kafka.Partial(rules.Missing)
	})}
	v.List = kit.List[kafka.ACL]{
		Session: s, Name: "acls", Table: newTable(), Watches: kit.Watches{v.rules},
		Rows: func() []kafka.ACL { return v.only.Applicable(v.rules.Value.ACLs) },
		Head: v.head, Note: inWords, Offers: v.offers,
	}
	v.Table.Command, v.Table.NamedBelow = v.command, true
	return v
}

func newTable() ui.Table[kafka.ACL] {
	column := func(title string, shrink int, text func(kafka.ACL) string) ui.Column[kafka.ACL] {
		return ui.Column[kafka.ACL]{Title: title, Shrink: shrink, Names: true, Compare: ui.By(text),
			Cell: func(acl kafka.ACL) ui.Text { return ui.Plain(text(acl)) }}
	}
	permission := column("RULE", 0, acls.Permission)
	permission.Cell = func(acl kafka.ACL) ui.Text {
		if acl.Deny {
			return ui.Bad("deny")
		}
		return ui.Good("allow")
	}
	host := column("HOST", 9, func(acl kafka.ACL) string { return acl.Host })
	pattern := column("PATTERN", 0, acls.Pattern)
	return ui.Table[kafka.ACL]{
		ID: acls.Describe,
		Words: func(acl kafka.ACL) string {
			return acls.Describe(acl) + " " + acls.Pattern(acl) + " " + acl.ResourceName
		},
		Empty: ui.Dim("No rules. Press N to add some."),
		Columns: []ui.Column[kafka.ACL]{
			column("PRINCIPAL", 14, func(acl kafka.ACL) string { return acl.Principal }),
			permission,
			column("OPERATION", 9, func(acl kafka.ACL) string { return acl.Operation }),
			column("TYPE", 7, func(acl kafka.ACL) string { return acl.ResourceType }),
			column("NAME", 14, func(acl kafka.ACL) string { return acl.ResourceName }),
			pattern, host,
		},
	}
}

func (v *aclScreen) offers(acl kafka.ACL, selected bool) []ui.Action {
	add := kit.Writing(kit.Do("N", "new rules", "add rules, such as a producer's or a consumer's", v.askToAdd))
	remove := kit.Writing(kit.Do("D", "delete", "delete the rule under the cursor", v.proposeDeletion))
	removeAll := kit.Changing("X", "delete matching", "list the rules of a principal or a resource, and delete those")
	removeAll.Run = v.askToDelete
	if !selected {
		remove.Unavailable = "there is no rule"
	}
	if err := v.rules.Value.BrokersErr; err != nil {
		add.Unavailable, remove.Unavailable, removeAll.Unavailable = err.Error(), err.Error(), err.Error()
	}
	return []ui.Action{
		kit.Do("c", "check", "ask whether a principal may do something, and which rule decides", v.askToCheck),
		kit.Do("f", "find rules", "show the rules that apply to a principal or a resource, prefixes and wildcards included",
			v.askToNarrow),
		add, remove, removeAll, v.toResource(acl),
	}
}

func (v *aclScreen) proposeDeletion() {
	chosen, _ := v.Table.Selected()
	v.Propose(v.changing("Delete 1 rule", func(ctx context.Context) (*change.Plan, error) {
		return acls.Delete(ctx, v.Cluster, func(acl kafka.ACL) bool { return acl == chosen })
	}))
}

func (v *aclScreen) changing(title string, plan func(context.Context) (*change.Plan, error)) kit.Proposal {
	return kit.Proposal{Title: title, Plan: plan, Applied: func() bool { v.rules.Refresh(); return false }}
}

func (v *aclScreen) Render(width, height int) []ui.Text {
	if rules := v.rules.Value; rules.Unenforced() && len(rules.ACLs) == 0 {
		return v.notices(width) // an empty table would invite adding rules
	}
	return v.List.Render(width, height)
}

func (v *aclScreen) notices(width int) []ui.Text {
	lines := v.rules.Notice(width)
	if caveat := v.rules.Value.Caveat(); caveat != "" {
		lines = append(lines, ui.Alert(width, themes.Warning, caveat)...)
	}
	return lines
}

func (v *aclScreen) head(width int) []ui.Text {
	rules := v.rules.Value
	source := map[string]string{"brokers": "from the brokers", "zookeeper": "from ZooKeeper"}[rules.Source()]
	summary := ui.Facts(ui.Strong(human.Plural(len(rules.ACLs), "rule")), ui.Dim(source), v.narrowing())
	return append(summary.Wrap(width), v.notices(width)...)
}

func inWords(acl kafka.ACL, width int) []ui.Text {
	return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Plain(acls.Describe(acl)).Wrap(width)...)
}

func (v *aclScreen) narrowing() ui.Text {
	c := v.only
	var names []string
	for _, part := range [][2]string{
		{"", c.Principal}, {"topic ", c.Topic}, {"group ", c.Group}, {"transactional id ", c.TransactionalID},
	} {
		if part[1] != "" {
			names = append(names, part[0]+part[1])
		}
	}
	if c.Cluster {
		names = append(names, "the cluster")
	}
	if names == nil {
		return nil
	}
	return ui.Accent("showing those that apply to " + strings.Join(names, ", "))
}
