package topics

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openTopicConfig(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newConfigScreen(s, about.Name, "configs", func(ctx context.Context) ([]kafka.Setting, error) {
		return s.Cluster.TopicConfig(ctx, about.Name)
	}))
}

func openBrokerConfig(s *kit.Session, about kit.Broker) {
	id := about.ID
	s.Shell.Push(newConfigScreen(s, "", fmt.Sprintf("broker %d", id), func(ctx context.Context) ([]kafka.Setting, error) {
		return s.Cluster.Kafka.BrokerConfig(ctx, id)
	}))
}

// configScreen shows a topic's settings or, without a topic, a broker's.
type configScreen struct {
	*kit.Session
	topic, title string
	read         func(context.Context) ([]kafka.Setting, error)
	feed         *live.Feed[[]kafka.Setting]
	snapshot     live.Snapshot[[]kafka.Setting]
	table        ui.Table[kafka.Setting]
	versions     kit.Versions
	overrides    int
}

func newConfigScreen(s *kit.Session, topic, title string, read func(context.Context) ([]kafka.Setting, error)) *configScreen {
	type row = kafka.Setting
	v := &configScreen{Session: s, topic: topic, title: title, read: read, feed: live.NewFeed[[]row](s.Shell.Wake)}
	v.table = ui.Table[row]{
		ID:    func(r row) string { return r.Name },
		Words: func(r row) string { return r.Name + " " + r.Value + " " + r.Source },
		Copy:  func(r row) string { return r.Name + "=" + r.Value },
		Columns: []ui.Column[row]{
			{Title: "SETTING", Shrink: 36, Names: true, Compare: ui.By(func(r row) string { return r.Name }), Cell: func(r row) ui.Text {
				if v.overridden(r) {
					return ui.Accent("* " + r.Name)
				}
				return ui.Plain("  " + r.Name)
			}},
			{Title: "VALUE", Shrink: 20, Flash: true, Cell: func(r row) ui.Text { return settingValue(r).Clip(60) }},
			{Title: "FROM", Cell: func(r row) ui.Text { return ui.Dim(r.Source) }, Compare: ui.By(func(r row) string { return r.Source })},
		},
	}
	return v
}

func (v *configScreen) overridden(setting kafka.Setting) bool {
	return setting.Source == kafka.SourceTopic || v.topic == "" && setting.Source != kafka.SourceDefault
}

// settingValue adds what a large number of milliseconds or bytes means.
func settingValue(setting kafka.Setting) ui.Text {
	const forEver = 1 << 53
	number, err := strconv.ParseInt(setting.Value, 10, 64)
	var meaning string
	switch timed, sized := strings.HasSuffix(setting.Name, ".ms"), strings.HasSuffix(setting.Name, ".bytes"); {
	case setting.Sensitive:
		return ui.Dim("(hidden)")
	case setting.Value == "":
		return ui.Dim("(none)")
	case err != nil || !timed && !sized:
	case number > forEver || number == -1 && strings.Contains(setting.Name, "retention"):
		meaning = "no limit"
	case timed && number >= 1000 && number < forEver>>10:
		meaning = human.Duration(time.Duration(number) * time.Millisecond)
	case sized && number >= 1024:
		meaning = human.Bytes(number)
	}
	return ui.Join(ui.Space(2), ui.Plain(setting.Value), ui.Dim(meaning))
}

func (v *configScreen) Title() string { return v.title }

func (v *configScreen) Open(ctx context.Context) {
	v.Shell.Go(ctx, func(ctx context.Context) {
		v.feed.Poll(ctx, live.Every[[]kafka.Setting](2*time.Second), func(ctx context.Context, _ []kafka.Setting) ([]kafka.Setting, error) {
			return v.read(ctx)
		})
	})
}

func (v *configScreen) Update(time.Time) {
	v.snapshot = v.feed.Latest()
	if v.versions.Moved(v.snapshot.Version) {
		own := slices.DeleteFunc(slices.Clone(v.snapshot.Value), func(s kafka.Setting) bool { return !v.overridden(s) })
		v.overrides = len(own)
		v.table.SetRows(append(own, slices.DeleteFunc(slices.Clone(v.snapshot.Value), v.overridden)...))
	}
}

func (v *configScreen) Actions() []ui.Action {
	if v.topic == "" {
		return v.table.Actions(v.Shell)
	}
	setting, _ := v.table.Selected()
	return append(v.Links(settingSubject{topic: v.topic, name: setting.Name}), v.table.Actions(v.Shell)...)
}

func (v *configScreen) Render(width, height int) []ui.Text {
	notice := kit.FeedNotice(width, v.snapshot)
	if !v.snapshot.Loaded() {
		return notice
	}
	summary := ui.Facts(ui.Strong(v.topic), ui.Plain(human.Plural(len(v.snapshot.Value), "setting")), ui.Accent("* "+human.Plural(v.overrides, "override")))
	var whole []ui.Text
	if setting, ok := v.table.Selected(); ok && len(setting.Name)+len(setting.Value) > width-24 && !setting.Sensitive {
		whole = append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Plain, setting.Name+"="+setting.Value)...)
	}
	return kit.WithHeaderAndFooter(append([]ui.Text{summary}, notice...), width, height, v.table.Render, whole)
}
