// Package quotas shows the limits that the brokers put on clients, and changes them.
package quotas

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/live"
	"kwhere/internal/quotas"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Named("quotas", "the quotas of users, client ids and addresses", func(s *kit.Session) { open(s, "") }),
	kit.Offer(kit.Quiet(kit.Keyed("Q", "quotas", "show the quotas that could slow this client id down")),
		func(s *kit.Session, about kit.Client) { open(s, about.ID) }),
}

type screen struct {
	kit.List[kafka.Quota]
	// client has the client id that the list is confined to, if any.
	client kafka.QuotaEntity
	all    *kit.Watch[[]kafka.Quota]
}

func open(s *kit.Session, clientID string) {
	type row = kafka.Quota
	v := &screen{client: kafka.QuotaEntity{ClientID: clientID}}
	v.all = kit.Poll(s, live.Every[[]row](2*time.Second), func(ctx context.Context, _ []row) ([]row, error) {
		return s.Cluster.Kafka.Quotas(ctx)
	})
	v.List = kit.List[row]{
		Session: s, Name: "quotas", Watches: kit.Watches{v.all}, Rows: v.rows, Head: v.head, Note: v.note, Offers: v.offers,
	}
	v.Table = ui.Table[row]{
		ID:         func(r row) string { return r.String() + " " + r.Name },
		Command:    v.command,
		NamedBelow: true,
		Empty:      ui.Dim("No quota is set."),
		Columns: []ui.Column[row]{
			{Title: "USER", Shrink: 12, Names: true, Cell: func(r row) ui.Text { return nameCell(r.User) },
				Compare: ui.By(func(r row) string { return r.User })},
			{Title: "CLIENT ID OR IP", Shrink: 15, Names: true, Cell: func(r row) ui.Text { return nameCell(r.ClientID + r.IP) },
				Compare: ui.By(func(r row) string { return r.ClientID + r.IP })},
			{Title: "QUOTA", Cell: func(r row) ui.Text { return ui.Plain(r.Name) }, Compare: ui.By(func(r row) string { return r.Name })},
			{Title: "LIMIT", Numeric: true, Flash: true, Cell: func(r row) ui.Text { return ui.Plain(quotas.Meaning(r.Name, r.Value)) },
				Compare: ui.By(func(r row) float64 { return r.Value }), Export: func(r row) string { return quotas.Number(r.Value) }},
		},
	}
	if clientID != "" {
		v.Table.Empty = ui.Dim("No quota could apply to it.")
	}
	s.Shell.Push(v)
}

func nameCell(name string) ui.Text {
	if name == "" || name == kafka.DefaultEntity {
		return ui.Dim(cmp.Or(name, "-"))
	}
	return ui.Plain(name)
}

func (v *screen) command() []string {
	if v.client.ClientID == "" {
		return []string{"quotas"}
	}
	return []string{"quotas", "--client-id=" + v.client.ClientID}
}

func (v *screen) rows() []kafka.Quota {
	return slices.DeleteFunc(slices.Clone(v.all.Value), func(q kafka.Quota) bool { return !quotas.CouldApply(q.QuotaEntity, v.client) })
}

func (v *screen) head(width int) []ui.Text {
	title := ui.Dim("Each broker enforces each quota by itself.")
	if v.client.ClientID != "" {
		title = ui.Cat(ui.Plain("quotas that could apply to client id "), ui.Strong(v.client.ClientID))
	}
	return append(title.Wrap(width), v.all.Notice(width)...)
}

func (v *screen) note(q kafka.Quota, width int) []ui.Text {
	text := q.String() + ": " + q.Name + "=" + quotas.Number(q.Value)
	if stronger, _ := quotas.Rivals(q, v.all.Value); len(stronger) > 0 {
		text += ". These take precedence: " + quotas.Describe(stronger)
	}
	return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Plain, text)...)
}

func (v *screen) offers(q kafka.Quota, ok bool) []ui.Action {
	actions := []ui.Action{kit.Writing(kit.Do("N", "new quota", "set a quota of a user, a client id, both, or an address", v.askForNew))}
	if !ok {
		return actions
	}
	return append(actions,
		kit.Writing(kit.Do("e", "edit", "change the quota's value", func() { v.askForValue(q) })),
		kit.Writing(kit.Do("D", "unset", "remove the quota", func() {
			v.Propose(v.proposal(kafka.QuotaEdit{Entity: q.QuotaEntity, Unset: []string{q.Name}}))
		})))
}

const valueHint = "For each broker. A byte rate may have a unit, such as 10MB."

func (v *screen) askForNew() {
	const orDefault = " Leave it empty for none; " + kafka.DefaultEntity + " is each one without a quota of its own."
	user := kit.Hinted("user", "Without User:."+orDefault)
	client := kit.Prefilled("client id", v.client.ClientID, strings.TrimSpace(orDefault))
	name, value := kit.Hinted("quota", "", quotas.Names...), kit.Hinted("value", valueHint)
	ip := kit.Hinted("IP address", "Only for "+quotas.ConnectionRate+", and without a user or a client id.")
	v.AskFor("Set a quota", []*ui.Field{user, client, name, value, ip}, func() (kit.Proposal, error) {
		return v.setting(kafka.QuotaEntity{User: kit.Typed(user), ClientID: kit.Typed(client), IP: kit.Typed(ip)}, kit.Typed(name), value)
	})
}

func (v *screen) askForValue(q kafka.Quota) {
	value := kit.Hinted("value", valueHint)
	value.Placeholder = quotas.Number(q.Value)
	v.AskFor(q.Name+" of "+q.String(), []*ui.Field{value}, func() (kit.Proposal, error) {
		return v.setting(q.QuotaEntity, q.Name, value)
	})
}

func (v *screen) setting(entity kafka.QuotaEntity, name string, value *ui.Field) (kit.Proposal, error) {
	number, err := quotas.ParseValue(name, value.Value())
	return v.proposal(kafka.QuotaEdit{Entity: entity, Set: map[string]float64{name: number}}), err
}

func (v *screen) proposal(edit kafka.QuotaEdit) kit.Proposal {
	return kit.Proposal{
		Title:   "Change the quotas of " + edit.Entity.String(),
		Plan:    func(ctx context.Context) (*change.Plan, error) { return quotas.Edit(ctx, v.Cluster, edit) },
		Applied: func() bool { v.all.Refresh(); return false },
	}
}
