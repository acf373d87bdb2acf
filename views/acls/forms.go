package acls

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/acls"
	"kwhere/internal/change"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// aclForm has the fields from which the ACL screen's four forms choose.
type aclForm struct {
	principal, topic, group, transactionalID, cluster *ui.Field
	role, operations, names, permission, host         *ui.Field
}

const noRole = "none"

func newACLForm(start acls.Selection) aclForm {
	f := aclForm{
		principal: kit.Prefilled("principal", start.Principal,
			"Such as User:alice. A bare name is a user's, and User:* is everyone."),
		topic:           kit.Prefilled("topic", start.Topic, "A name, or * for every topic."),
		group:           kit.Prefilled("group", start.Group, "A name, or * for every group."),
		transactionalID: kit.Prefilled("transactional id", start.TransactionalID, "For a producer that uses transactions."),
		cluster: kit.Prefilled("the cluster", map[bool]string{false: "no", true: "yes"}[start.Cluster],
			"The cluster as a resource of its own.", "no", "yes"),
		role: kit.Hinted("preset", "Consumer: Read and Describe on the topic, Read on the group. Producer: Write, Describe and Create.",
			noRole, "consumer", "producer", "producer and consumer"),
		operations: kit.Hinted("operations",
			"Besides the preset's: Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs or All."),
		names:      kit.Hinted("names are", "A prefix covers every name that starts with it.", "literal", "prefixes"),
		permission: kit.Hinted("rule", "A denial wins over every rule that allows.", "allow", "deny"),
		host:       kit.Hinted("host", "A client's IP address."),
	}
	f.host.Placeholder = "any"
	return f
}

func (f aclForm) subjects() []*ui.Field {
	return []*ui.Field{f.principal, f.topic, f.group, f.transactionalID, f.cluster}
}

func (f aclForm) selection() acls.Selection {
	return acls.Selection{
		Principal: kit.Typed(f.principal), Host: kit.Typed(f.host),
		Topic: kit.Typed(f.topic), Group: kit.Typed(f.group), TransactionalID: kit.Typed(f.transactionalID),
		Cluster:    kit.Typed(f.cluster) == "yes",
		Prefixed:   kit.Typed(f.names) == "prefixes",
		Operations: strings.FieldsFunc(kit.Typed(f.operations), func(r rune) bool { return r == ',' || r == ' ' }),
		Producer:   strings.Contains(kit.Typed(f.role), "producer"), Consumer: strings.Contains(kit.Typed(f.role), "consumer"),
		Deny: kit.Typed(f.permission) == "deny",
	}
}

func (v *aclScreen) askToNarrow() {
	f := newACLForm(v.only)
	v.Shell.Ask(&ui.Dialog{Title: "Show the rules that apply to", Fields: f.subjects(), Verb: "show", Submit: func() error {
		v.only = f.selection()
		v.rules.Invalidate()
		v.Update(time.Now())
		return nil
	}})
}

func (v *aclScreen) askToAdd() {
	f := newACLForm(v.only)
	fields := slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.names, f.permission, f.host})
	v.AskFor("Add rules", fields, func() (kit.Proposal, error) {
		selection := f.selection()
		_, err := selection.Rules()
		return v.changing("", func(ctx context.Context) (*change.Plan, error) { return acls.Add(ctx, v.Cluster, selection) }), err
	})
}

func (v *aclScreen) askToDelete() {
	f := newACLForm(v.only)
	f.operations.Placeholder = "any"
	fields := slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.names, f.host})
	v.AskFor("Delete the rules that match", fields, func() (kit.Proposal, error) {
		matches, err := f.selection().Matcher()
		return v.changing("", func(ctx context.Context) (*change.Plan, error) { return acls.Delete(ctx, v.Cluster, matches) }), err
	})
}

func (v *aclScreen) askToCheck() {
	f := newACLForm(v.only)
	f.operations.Placeholder = "each"
	f.topic.Hint, f.group.Hint = "", ""
	form := &ui.Dialog{Title: "May this principal do this?", Width: kit.PlanWidth, Verb: "check",
		Fields: slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.host})}
	form.Submit = func() error {
		questions, err := f.selection().Questions()
		if err == nil {
			v.check(form, questions)
		}
		return err
	}
	v.Shell.Ask(form)
}

func (v *aclScreen) check(form *ui.Dialog, questions []acls.Question) {
	title := "What " + questions[0].Principal + " may do"
	kit.ReadWithDialog(v.Session, title, func(ctx context.Context) ([]acls.Verdict, error) {
		rules, err := acls.Read(ctx, v.Cluster)
		return acls.Check(rules, acls.ReadPolicy(ctx, v.Cluster), questions...), err
	}, func(verdicts []acls.Verdict, err error) {
		if err != nil {
			v.Refuse(title, err)
			return
		}
		v.Shell.Ask(&ui.Dialog{Title: title, Width: kit.PlanWidth, Body: verdictLines(verdicts), Choices: []ui.Action{
			kit.Closing,
			kit.Do("c", "ask again", "", func() { v.Shell.Ask(form) }),
		}})
	})
}

func verdictLines(verdicts []acls.Verdict) (lines []ui.Text) {
	widest := 0
	for _, verdict := range verdicts {
		widest = max(widest, len(verdict.Operation))
	}
	for i, verdict := range verdicts {
		if i == 0 || verdict.Resource != verdicts[i-1].Resource {
			lines = append(lines, ui.Strong(verdict.Resource.String()))
		}
		answer := ui.Bad(verdict.Answer())
		if verdict.Allowed {
			answer = ui.Good(verdict.Answer())
		}
		label := ui.Cat(ui.Space(2), ui.Plain(verdict.Operation).Fit(widest+2), answer.Fit(len("allowed")+2))
		lines = append(lines, ui.Hang(kit.PlanWidth, label, ui.Dim(verdict.Reason))...)
	}
	for i, caveat := range acls.Caveats(verdicts) {
		if i == 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, ui.Alert(kit.PlanWidth, themes.Warning, caveat)...)
	}
	return lines
}
