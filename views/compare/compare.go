// Package compare shows how a topic differs from its copy.
package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/compare"
	"kwhere/internal/groups"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Offer(kit.Quiet(kit.Keyed("=", "compare", "compare the topic with its copy, or two marked topics, by content")), open),
}

func open(s *kit.Session, about kit.SomeTopics) {
	names := about.TopicNames()
	if len(names) > 2 {
		s.Shell.Fail(errors.New("mark two topics, or none"))
		return
	}
	request := compare.Request{A: names[0], Options: compare.Options{Wait: compare.DefaultWait}}
	if len(names) == 2 {
		request.B = names[1]
	}
	ask(s, request, s.Shell.Push)
}

func ask(s *kit.Session, r compare.Request, show func(ui.Screen)) {
	choice := func(label string, second bool, hint string, options ...string) *ui.Field {
		field := kit.Hinted(label, hint, options...)
		if second {
			field.Set(options[1])
		}
		return field
	}
	copied := kit.Prefilled("copy", r.B, "The topic that should have the same records.")
	with := kit.Prefilled("on cluster", r.With, "A saved cluster's name, or host:port of one that needs no login.")
	group := kit.Prefilled("group", r.Group, "A group whose commits are to be translated to offsets in the copy.")
	end := choice("its end", r.Complete, "Whether the last records may still be on their way.", "may be behind", "must be complete")
	headers := choice("headers", r.IgnoreHeaders, "Some mirrors add headers of their own.", "compared", "ignored")
	partitions := choice("partitions", r.AnyPartition, "With different counts, a record may always lie in any.", "the same", "any")
	copied.Placeholder, with.Placeholder, group.Placeholder = "the same name", "this one", "none"
	copied.History, with.History = "compare topic", "compare cluster"
	fields := []*ui.Field{copied, with, group, end, headers, partitions}
	s.Shell.Ask(&ui.Dialog{Title: "Compare " + r.A, Verb: "compare", Fields: fields, Submit: func() error {
		r.B, r.With, r.Group = kit.Typed(copied), kit.Typed(with), kit.Typed(group)
		r.Complete, r.IgnoreHeaders = end.Value() == end.Options[1], headers.Value() == headers.Options[1]
		r.AnyPartition = partitions.Value() == partitions.Options[1]
		if r.B == "" {
			r.B = r.A
		}
		if r.B == r.A && r.With == "" {
			return errors.New("name the copy, or the cluster that it is on")
		}
		show(&screen{Session: s, request: r})
		return nil
	}})
}

// screen lists the runs of one comparison, which starts again if the screen is covered before its end.
type screen struct {
	*kit.Session
	request compare.Request

	ctx    context.Context // lasts while the screen is in view
	job    *kit.Job[compare.Report]
	report compare.Report
	table  ui.Table[compare.Run]
}

func (v *screen) Title() string { return "compare" }

func (v *screen) Open(ctx context.Context) {
	v.ctx = ctx
	if !v.report.Done {
		v.start()
	}
}

func (v *screen) start() {
	if v.job != nil {
		v.job.Stop()
	}
	v.report = compare.Report{}
	v.table = ui.Table[compare.Run]{Columns: columns(), Command: v.command, Caveats: v.notices, ID: func(r compare.Run) string {
		return fmt.Sprint(r.Kind, " ", r.A, r.B)
	}}
	v.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[compare.Report]) {
		v.request.Survey(ctx, v.Cluster, func(report compare.Report) {
			if ctx.Err() == nil {
				feed.Publish(report, nil)
			}
		})
	})
}

func (v *screen) Update(time.Time) {
	if v.job.Update() && v.job.Loaded() {
		v.report = v.job.Value
		v.table.SetRows(v.report.Runs)
	}
}

func (v *screen) Actions() (actions []ui.Action) {
	if run, ok := v.table.Selected(); ok {
		inA := v.toRecords("enter", "records", "open the run's first record", v.request.A, run.A)
		inB := v.toRecords("b", "in the copy", "open the run's first record in the copy", v.request.B, run.B)
		if v.request.With != "" && run.B != nil {
			inB.Unavailable = "it is on " + v.request.With + ": 0 switches clusters"
		}
		if run.A == nil {
			inA.Run, inA.Unavailable = inB.Run, inB.Unavailable
		}
		actions = append(actions, inA, inB)
	}
	if len(v.report.Tails) > 0 {
		first := &v.report.Tails[0].Position
		actions = append(actions, v.toRecords("t", "not copied", "open the first record that is not copied yet", v.request.A, first))
	}
	if len(v.report.Offsets) > 0 {
		actions = append(actions, kit.Do("c", "copy offsets", "copy the group's offsets, for groups reset --from-file", v.copyOffsets))
	}
	return slices.Concat(actions, []ui.Action{
		kit.Do("r", "again", "compare again, up to the present ends", v.start),
		kit.Do("=", "change", "change what is compared, and how", func() { ask(v.Session, v.request, v.Shell.Replace) }),
	}, v.table.Actions(v.Shell))
}

func (v *screen) toRecords(key, label, help, topic string, at *compare.Position) ui.Action {
	action := kit.Do(key, label, help, func() {
		v.Show(kit.Offset{TopicPartition: kafka.TopicPartition{Topic: topic, Partition: at.Partition}, Offset: at.Offset})
	})
	if at == nil {
		action.Unavailable = topic + " does not have these records"
	}
	return action
}

func (v *screen) copyOffsets() {
	saved := groups.Saved{Group: v.request.Group, Offsets: kafka.Offsets{}}
	for _, at := range v.report.Offsets {
		saved.Offsets[kafka.TopicPartition{Topic: v.request.B, Partition: at.Partition}] = at.Offset
	}
	v.Shell.Copy(saved.String())
}

func (v *screen) command() []string {
	args, r := []string{"compare"}, v.request
	add := func(wanted bool, words ...string) {
		if wanted {
			args = append(args, words...)
		}
	}
	add(r.With != "", "--with", r.With)
	add(r.Group != "", "--group", r.Group)
	add(r.Complete, "--complete")
	add(r.IgnoreHeaders, "--ignore-headers")
	add(r.AnyPartition, "--any-partition")
	return append(args, "--", r.A, r.B)
}
