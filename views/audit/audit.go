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
	"kwhere/ui"
	"kwhere/views/kit"
)

// The audit's tabs.
const (
	auditSummary = iota
	auditKeys
	auditPartitions
	auditBatching
)

// Screen shows one reading of a topic. It reads again only when asked, since that is a load on the brokers.
type Screen struct {
	*kit.Session
	topic                       string
	tabs                        kit.Tabs
	keys                        ui.Table[auditedKey]
	loads                       ui.Table[int]
	summaryPager, batchingPager ui.Pager
	now                         time.Time
	// ctx lasts while the screen is in view.
	ctx context.Context

	// progress is nil unless a reading is under way.
	progress *live.Feed[audit.Progress]
	stop     context.CancelFunc
	all      bool
	err      error

	auditResult
	growth *audit.Growth
}

type auditResult struct {
	report    *audit.Report
	estimates []audit.Estimate
	skew      audit.Skew
	readAt    time.Time
}

func openAudit(s *kit.Session, about kit.Topic) {
	v := &Screen{Session: s, topic: about.Name, tabs: kit.Tabs{Names: []string{"summary", "keys", "partitions", "batching"}}}
	v.keys, v.loads = v.keyTable(), v.loadTable()
	s.Shell.Push(v)
}

func (v *Screen) Title() string { return "audit " + v.topic }

func (v *Screen) Open(ctx context.Context) {
	v.ctx = ctx
	if v.report == nil || v.progress != nil {
		v.read(v.all)
	}
}

func (v *Screen) Update(now time.Time) { v.now = now }

func (v *Screen) read(all bool) {
	ctx, cancel := context.WithCancel(v.ctx)
	progress := live.NewFeed[audit.Progress](v.Shell.Wake)
	v.progress, v.all, v.err = progress, all, nil
	v.stop = func() {
		cancel()
		v.progress = nil
	}
	ui.Await(ctx, v.Shell, func(ctx context.Context) (auditResult, error) {
		report, err := audit.Run(ctx, v.Cluster, v.topic, audit.Options{All: all, Progress: func(p audit.Progress) { progress.Publish(p, nil) }})
		if err != nil {
			return auditResult{}, err
		}
		skew, _ := report.Skew()
		return auditResult{report, report.Estimates(audit.UsualSettings()...), skew, time.Now()}, nil
	}, func(result auditResult, err error) {
		v.stop()
		if err != nil {
			v.err = err
			return
		}
		v.auditResult, v.growth = result, nil
		v.setRows()
	})
}

func (v *Screen) Actions() (actions []ui.Action) {
	if v.report != nil && v.report.Sampled > 0 {
		actions = v.reportActions()
	}
	if v.progress != nil {
		actions = slices.Insert(actions, 0, kit.Do("s", "stop", "stop reading", v.stop))
	} else {
		if v.report != nil && !v.report.Whole {
			actions = append(actions, kit.Do("a", "read all", "read every record of the topic", func() { v.read(true) }))
		}
		actions = append(actions, kit.Do("r", "again", "take a new sample", func() { v.read(false) }))
	}
	switch v.tabs.Current {
	case auditKeys:
		return append(actions, v.keys.Actions(v.Shell)...)
	case auditPartitions:
		return append(actions, v.loads.Actions(v.Shell)...)
	case auditBatching:
		return append(actions, v.batchingPager.Actions()...)
	}
	return append(actions, v.summaryPager.Actions()...)
}

func (v *Screen) reportActions() (actions []ui.Action) {
	if key, ok := v.keys.Selected(); ok && v.tabs.Current == auditKeys {
		trace := kit.Do("enter", "trace", "trace the newest record with this key", func() { v.Session.Show(kit.Key{Topic: v.topic, Key: key.Bytes}) })
		trace.Keys = append(trace.Keys, kit.TraceKey)
		if key.Truncated {
			trace.Unavailable = "this key is too long for the audit to have kept"
		}
		actions = append(actions, trace)
	}
	return append(append(actions, v.tabs.Actions()...),
		kit.Do("+", "if it grew", "see how many keys more partitions would move; changes nothing", v.askGrowth),
		kit.Do("b", "try batching", "estimate another batch.size and linger.ms", v.askSetting))
}

func (v *Screen) askGrowth() {
	v.Shell.Prompt(ui.Prompt{Label: "partitions", Text: strconv.Itoa(2 * len(v.report.Loads)), Submit: func(text string) error {
		to, _ := strconv.Atoi(strings.TrimSpace(text)) // what is no number is no growth either
		if err := audit.CheckGrowth(len(v.report.Loads), to); err != nil {
			return err
		}
		v.growth = new(v.report.Grow(to))
		v.tabs.Current, v.summaryPager = auditSummary, ui.Pager{}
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
	report := v.report
	v.tabs.Current = auditBatching
	ui.Await(v.ctx, v.Shell, func(context.Context) ([]audit.Estimate, error) { return report.Estimates(setting), nil },
		func(estimates []audit.Estimate, _ error) {
			if v.report == report {
				v.estimates = append(slices.DeleteFunc(v.estimates, func(e audit.Estimate) bool { return e.Setting == setting }), estimates...)
			}
		})
}
