package views

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/access"
	"kwhere/internal/change"
	"kwhere/themes"
	"kwhere/ui"
)

// aclForm has the fields from which the ACL screen's four forms choose.
type aclForm struct {
	principal, topic, group, transactionalID, cluster *ui.Field
	role, operations, names, permission, host         *ui.Field
}

const noRole = "none"

func newACLForm(start access.Selection) aclForm {
	f := aclForm{
		principal:       prefilled("principal", start.Principal, "Such as User:alice. A bare name is a user's, and User:* is everyone."),
		topic:           prefilled("topic", start.Topic, "A name, or * for every topic."),
		group:           prefilled("group", start.Group, "A name, or * for every group."),
		transactionalID: prefilled("transactional id", start.TransactionalID, "For a producer that uses transactions."),
		cluster:         prefilled("the cluster", map[bool]string{false: "no", true: "yes"}[start.Cluster], "The cluster as a resource of its own.", "no", "yes"),
		role: hinted("preset", "Consumer: Read and Describe on the topic, Read on the group. Producer: Write, Describe and Create.",
			noRole, "consumer", "producer", "producer and consumer"),
		operations: hinted("operations", "Besides the preset's: Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs or All."),
		names:      hinted("names are", "A prefix covers every name that starts with it.", "literal", "prefixes"),
		permission: hinted("rule", "A denial wins over every rule that allows.", "allow", "deny"),
		host:       hinted("host", "A client's IP address."),
	}
	f.host.Placeholder = "any"
	return f
}

func (f aclForm) subjects() []*ui.Field {
	return []*ui.Field{f.principal, f.topic, f.group, f.transactionalID, f.cluster}
}

func (f aclForm) selection() access.Selection {
	return access.Selection{
		Principal: typed(f.principal), Host: typed(f.host),
		Topic: typed(f.topic), Group: typed(f.group), TransactionalID: typed(f.transactionalID), Cluster: typed(f.cluster) == "yes",
		Prefixed:   typed(f.names) == "prefixes",
		Operations: strings.FieldsFunc(typed(f.operations), func(r rune) bool { return r == ',' || r == ' ' }),
		Producer:   strings.Contains(typed(f.role), "producer"), Consumer: strings.Contains(typed(f.role), "consumer"),
		Deny: typed(f.permission) == "deny",
	}
}

func (v *aclScreen) askToNarrow() {
	f := newACLForm(v.concerning)
	v.shell.Ask(&ui.Dialog{Title: "Show the rules that bear on", Fields: f.subjects(), Verb: "show", Submit: func() error {
		v.concerning, v.versions = f.selection(), versions{}
		v.Update(time.Now())
		return nil
	}})
}

func (v *aclScreen) askToAdd() {
	f := newACLForm(v.concerning)
	v.askFor("Add rules", slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.names, f.permission, f.host}), func() (proposal, error) {
		selection := f.selection()
		_, err := selection.Rules()
		return v.changing("", func(ctx context.Context) (*change.Plan, error) { return change.AddACLs(ctx, v.cluster, selection) }), err
	})
}

func (v *aclScreen) askToDelete() {
	f := newACLForm(v.concerning)
	f.operations.Placeholder = "any"
	v.askFor("Delete the rules that match", slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.names, f.host}), func() (proposal, error) {
		matches, err := f.selection().Matcher()
		return v.changing("", func(ctx context.Context) (*change.Plan, error) { return change.DeleteACLs(ctx, v.cluster, matches) }), err
	})
}

func (v *aclScreen) askToCheck() {
	f := newACLForm(v.concerning)
	f.operations.Placeholder = "each"
	f.topic.Hint, f.group.Hint = "", ""
	form := &ui.Dialog{Title: "May this principal do this?", Width: planWidth, Verb: "check",
		Fields: slices.Concat(f.subjects(), []*ui.Field{f.role, f.operations, f.host})}
	form.Submit = func() error {
		questions, err := f.selection().Questions()
		if err == nil {
			v.check(form, questions)
		}
		return err
	}
	v.shell.Ask(form)
}

func (v *aclScreen) check(form *ui.Dialog, questions []access.Question) {
	title := "What " + questions[0].Principal + " may do"
	consult(v.session, title, func(ctx context.Context) ([]access.Verdict, error) {
		rules, err := access.Read(ctx, v.cluster)
		return access.Check(rules, access.ReadPolicy(ctx, v.cluster), questions...), err
	}, func(verdicts []access.Verdict, err error) {
		if err != nil {
			v.refuse(title, err)
			return
		}
		v.shell.Ask(&ui.Dialog{Title: title, Width: planWidth, Body: verdictLines(verdicts), Choices: []ui.Action{
			closing,
			do("c", "ask again", "", func() { v.shell.Ask(form) }),
		}})
	})
}

func verdictLines(verdicts []access.Verdict) (lines []ui.Text) {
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
		lines = append(lines, ui.Hang(planWidth, label, ui.Dim(verdict.Reason))...)
	}
	for i, caveat := range access.Caveats(verdicts) {
		if i == 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, ui.Alert(planWidth, themes.Warning, caveat)...)
	}
	return lines
}
