package journeys

import (
	"context"
	"errors"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/journey"
	"kwhere/internal/live"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// search is a watch that the user can stop, and start afresh.
type search[T any] struct {
	*kit.Watch[T]
	session *kit.Session
	// prepare returns what fills the feed of a new search.
	prepare func(*journey.Walker) func(context.Context, *live.Feed[T])

	inView  context.Context
	cancel  context.CancelFunc
	stopped bool
}

func newSearch[T any](s *kit.Session, prepare func(*journey.Walker) func(context.Context, *live.Feed[T])) *search[T] {
	x := &search[T]{session: s, prepare: prepare}
	x.reset()
	return x
}

func (x *search[T]) reset() {
	options := optionsOf(x.session).Options
	options.Decoder = x.session.TopicsDecoder()
	x.Watch, x.stopped = kit.Fill(x.session, x.prepare(journey.NewWalker(x.session.Cluster, options))), false
}

// Open implements [kit.Watcher].
func (x *search[T]) Open(ctx context.Context) {
	x.inView = ctx
	if !x.stopped {
		ctx, x.cancel = context.WithCancel(ctx)
		x.Watch.Open(ctx)
	}
}

func (x *search[T]) again() {
	x.cancel()
	x.reset()
	x.Open(x.inView)
}

// actions are the keys that control the search. It can be stopped for as long as it is unfinished.
func (x *search[T]) actions(finished bool) []ui.Action {
	again := kit.Do("r", "again", "search again from the beginning", x.again)
	again.Quiet = !x.stopped
	if finished || x.stopped {
		return []ui.Action{again, optionsAction(x.session, x.again)}
	}
	return []ui.Action{kit.Do("s", "stop", "stop the search, and keep what it has found", func() {
		x.stopped = true
		x.cancel()
	}), again, optionsAction(x.session, x.again)}
}

// caveats say what the result lacks.
func (x *search[T]) caveats(width int, c journey.Coverage) []ui.Text {
	const mostLines = 3
	lines := kit.ErrorAlert(width, themes.Warning, "incomplete: ", c.Err)
	lines = lines[:min(len(lines), mostLines)]
	if errors.Is(c.Err, journey.ErrLimit) {
		lines = append(lines, ui.Cat(ui.Space(2), ui.Hint("o", "raise max-mb")))
	}
	if x.stopped {
		lines = append(lines, ui.Alert(width, themes.Warning, "the search was stopped, so this is not all")...)
	}
	return append(lines, x.Notice(width)...)
}

// coverageAction is the key that says in full what was read and what was not.
func coverageAction(s *kit.Session, c journey.Coverage) ui.Action {
	return kit.Quiet(kit.Do("i", "coverage", "what the search has read, and what it has left out", func() {
		body := []ui.Text{ui.Plain("The search " + c.Summary() + ".")}
		if c.Err != nil {
			body = append(body, nil, ui.Warning("Not read: "+c.Err.Error()))
		}
		if len(c.Unsearched) > 0 {
			const named = 30
			body = append(body, nil, ui.Plain("A missing link may be in "+evidence.Named("topic", c.Unsearched, named)+"."))
		}
		for _, limit := range c.Limits() {
			body = append(body, nil, ui.Plain(limit))
		}
		s.Shell.Ask(&ui.Dialog{Title: "Coverage", Body: body})
	}))
}

// coverageText is the line under the verdict.
func coverageText(width int, state string, c journey.Coverage) ui.Text {
	line := ui.Cat(ui.Space(2), ui.Facts(ui.Dim(state), ui.Dim(c.Summary())))
	if len(c.Limits()) == 0 && len(c.Unsearched) == 0 {
		return line.Clip(width)
	}
	more := ui.Hint("i", "left out")
	return ui.Spread(width, line.Clip(width-more.Width()-2), more)
}

// viaAction is the key that opens a group or a connector.
func viaAction(s *kit.Session, key string, via journey.Via, topic string, partition *int32) ui.Action {
	if via.Connector != "" {
		return kit.Do(key, "connector", "open the connector", func() { s.Show(kit.Connector{Name: via.Connector}) })
	}
	action := kit.Do(key, "group", "open the group", func() { s.Show(kit.Group{Key: via.Group, Topic: topic, Partition: partition}) })
	if via == (journey.Via{}) {
		action.Unavailable = "no group is known here"
	}
	return action
}

// elsewhere turns off an action on something of another cluster.
func elsewhere(action ui.Action, cluster string) ui.Action {
	if cluster != "" {
		action.Unavailable = "this is on the cluster " + cluster + ": switch to that to open it"
	}
	return action
}
