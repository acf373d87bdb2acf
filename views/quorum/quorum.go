// Package quorum shows what KRaft's controllers know: their quorum, the feature levels, the fenced brokers and the
// eligible leader replicas.
package quorum

import (
	"context"
	"slices"
	"time"

	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Named("quorum", "KRaft's controllers, and how far behind each is", func(s *kit.Session) { open(s, 0) }),
	kit.Named("features", "the feature levels, such as metadata.version", func(s *kit.Session) { open(s, 1) }),
	kit.Named("fenced", "the brokers that are registered but may not serve", func(s *kit.Session) { open(s, 2) }),
	kit.Named("eligible", "the eligible leader replicas outside an ISR", func(s *kit.Session) { open(s, 3) }),
	kit.Opens(func(s *kit.Session, _ kit.Quorum) { open(s, 0) }),
	kit.Offer(kit.Quiet(kit.Keyed("Q", "quorum", "show KRaft's quorum, feature levels and fenced brokers")),
		func(s *kit.Session, _ kit.Broker) { open(s, 0) }),
}

// screen has a list on each tab. Each has its own watch, so one that is refused leaves the others.
type screen struct {
	tabs  kit.Tabs
	pages []ui.Screen
}

func open(s *kit.Session, tab int) {
	v := &screen{tabs: kit.Tabs{Current: tab}, pages: []ui.Screen{nodeList(s), featureList(s), fencedList(s), eligibleList(s)}}
	for _, page := range v.pages {
		v.tabs.Names = append(v.tabs.Names, page.Title())
	}
	s.Shell.Push(v)
}

func (v *screen) Title() string { return v.pages[v.tabs.Current].Title() }

func (v *screen) Open(ctx context.Context) {
	for _, page := range v.pages {
		page.Open(ctx)
	}
}

func (v *screen) Update(now time.Time) {
	for _, page := range v.pages {
		page.Update(now)
	}
}

func (v *screen) Actions() []ui.Action {
	return slices.Concat(v.tabs.Actions(), v.pages[v.tabs.Current].Actions())
}

func (v *screen) Render(width, height int) []ui.Text {
	return kit.WithHeader([]ui.Text{v.tabs.Render(width, nil)}, width, height, v.pages[v.tabs.Current].Render)
}
