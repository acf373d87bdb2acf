package audit

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/explain/audit"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// The audit's tabs.
const (
	summaryTab = iota
	keysTab
	partitionsTab
	batchingTab
)

// Screen shows one audit of a topic. It reads again only when asked, since that is a load on the brokers.
type Screen struct {
	*kit.Session
	topic                       string
	tabs                        kit.Tabs
	keys                        ui.Table[audit.FlaggedKey]
	loads                       ui.Table[int]
	summaryPager, batchingPager ui.Pager
	now                         time.Time
	// ctx lasts while the screen is in view.
	ctx context.Context

	// job is nil unless an audit is under way. all says that it reads every record, and err why the last one failed.
	job *kit.Job[audit.State]
	all bool
	err error

	// result is that of the last audit that ended. Its Report is nil before the first.
	result audit.Result
	growth *audit.Growth
}

func open(s *kit.Session, about kit.Topic) {
	v := &Screen{Session: s, topic: about.Name, tabs: kit.Tabs{Names: []string{"summary", "keys", "partitions", "batching"}}}
	v.keys, v.loads = v.keyTable(), v.loadTable()
	command := func() []string { return []string{"audit", "--", about.Name} }
	v.keys.Command, v.loads.Command = command, command
	v.keys.Caveats, v.loads.Caveats = v.notices, v.notices
	s.Shell.Push(v)
}

func (v *Screen) Title() string { return "audit " + v.topic }

func (v *Screen) Open(ctx context.Context) {
	v.ctx = ctx
	if v.result.Report == nil || v.job != nil {
		v.read(v.all)
	}
}

func (v *Screen) Update(now time.Time) {
	v.now = now
	if v.job == nil || !v.job.Update() {
		return
	}
	switch state := v.job.Value; {
	case state.Err != nil:
		v.job, v.err = nil, state.Err
	case state.Result != nil:
		v.job, v.result, v.growth = nil, *state.Result, nil
		v.setRows()
	}
}

func (v *Screen) read(all bool) {
	v.all, v.err = all, nil
	v.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[audit.State]) {
		audit.Publish(ctx, v.Cluster, v.topic, all, feed)
	})
}

func (v *Screen) stop() {
	v.job.Stop()
	v.job = nil
}

func (v *Screen) Actions() (actions []ui.Action) {
	if v.result.Report != nil && v.result.Report.Sampled > 0 {
		actions = v.reportActions()
	}
	if v.job != nil {
		actions = slices.Insert(actions, 0, kit.Do("s", "stop", "stop reading", v.stop))
	} else {
		if v.result.Report != nil && !v.result.Report.Whole {
			actions = append(actions, kit.Do("a", "read all", "read every record of the topic", func() { v.read(true) }))
		}
		actions = append(actions, kit.Do("r", "again", "take a new sample", func() { v.read(false) }))
	}
	switch v.tabs.Current {
	case keysTab:
		return append(actions, v.keys.Actions(v.Shell)...)
	case partitionsTab:
		return append(actions, v.loads.Actions(v.Shell)...)
	case batchingTab:
		return append(actions, v.batchingPager.Actions()...)
	}
	return append(actions, v.summaryPager.Actions()...)
}

func (v *Screen) reportActions() (actions []ui.Action) {
	if key, ok := v.keys.Selected(); ok && v.tabs.Current == keysTab {
		trace := kit.Do("enter", "trace", "trace the newest record with this key", func() {
			v.Show(kit.Key{Topic: v.topic, Key: key.Bytes})
		})
		trace.Keys = append(trace.Keys, kit.TraceKey)
		if key.Truncated {
			trace.Unavailable = "this key is too long for the audit to have kept"
		}
		actions = append(actions, trace)
	}
	if partition, ok := v.loads.Selected(); ok && v.tabs.Current == partitionsTab {
		actions = append(actions, v.ToPartition("enter", kafka.TopicPartition{Topic: v.topic, Partition: int32(partition)}))
	}
	return append(append(actions, v.tabs.Actions()...),
		kit.Do("+", "if it grew", "see how many keys more partitions would move; changes nothing", v.askGrowth),
		kit.Do("b", "try batching", "estimate another batch.size and linger.ms", v.askSetting))
}

func (v *Screen) askGrowth() {
	v.Shell.Prompt(ui.Prompt{Label: "partitions", Text: strconv.Itoa(2 * len(v.result.Report.Loads)), Submit: func(text string) error {
		to, _ := strconv.Atoi(strings.TrimSpace(text)) // what is no number is no growth either
		if err := audit.CheckGrowth(len(v.result.Report.Loads), to); err != nil {
			return err
		}
		v.growth = new(v.result.Report.Grow(to))
		v.tabs.Current, v.summaryPager = summaryTab, ui.Pager{}
		return nil
	}})
}

func (v *Screen) askSetting() {
	size := kit.Prefilled("batch.size", strconv.Itoa(audit.DefaultBatchSize), "In bytes.")
	linger := kit.Prefilled("linger.ms", strconv.Itoa(audit.DefaultLingerMillis), "How long a batch waits for more records.")
	v.Shell.Ask(&ui.Dialog{Title: "Estimate a setting", Fields: []*ui.Field{size, linger}, Verb: "estimate", Submit: func() error {
		bytes, sizeErr := kit.WholeNumber(size, 0)
		millis, lingerErr := kit.WholeNumber(linger, 0)
		setting := audit.Setting{BatchSize: bytes, LingerMillis: millis}
		if err := cmp.Or(sizeErr, lingerErr, setting.Check()); err != nil {
			return err
		}
		v.estimate(setting)
		return nil
	}})
}

func (v *Screen) estimate(setting audit.Setting) {
	report := v.result.Report
	v.tabs.Current = batchingTab
	ui.Await(v.ctx, v.Shell, func(context.Context) ([]audit.Estimate, error) { return report.Estimates(setting), nil },
		func(estimates []audit.Estimate, _ error) {
			if v.result.Report == report {
				v.result.Estimates = append(slices.DeleteFunc(v.result.Estimates,
					func(e audit.Estimate) bool { return e.Setting == setting }), estimates...)
			}
		})
}
