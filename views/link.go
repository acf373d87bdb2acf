package views

import (
	"kwhere/internal/cluster"
	"kwhere/kafka/record"
	"kwhere/ui"
)

// scope is a set of places from which a link is offered.
type scope uint

const (
	// topLevel links are on every screen, and replace the stack.
	topLevel scope = 1 << iota
	onTopicList
	onTopic // a topic that is open, or under the cursor
	onConfig
	onGroupList
	onGroup // a group that is open, or under the cursor
	onRecord
)

// subject is what the user is looking at when following a link.
type subject struct {
	topic string
	// partition is the one under the cursor, if any. It is always set with record.
	partition *int32
	setting   string
	group     cluster.GroupKey
	// record owns its bytes. Its offset is negative if unknown.
	record *record.Record
}

// link leads to a screen or a dialog. Screens offer the links of their scope,
// so none needs to know of another.
type link struct {
	scope scope
	// Action has all but Run and Unavailable.
	ui.Action
	// needs, if set, says what is missing. Without it, the link needs a cluster.
	needs func(*session) string
	// refuses, if set, says why the link is not for this subject.
	refuses func(subject) error
	open    func(*session, subject)
}

// links returns the actions of a scope.
func (s *session) links(within scope, about subject) (actions []ui.Action) {
	for _, l := range screens() {
		if l.scope&within != 0 {
			action := l.Action
			action.Unavailable, action.Run = l.unavailable(s, about), func() { l.open(s, about) }
			actions = append(actions, action)
		}
	}
	return actions
}

func (l link) unavailable(s *session, about subject) string {
	if l.refuses != nil {
		if err := l.refuses(about); err != nil {
			return err.Error()
		}
	}
	if l.needs == nil {
		return needsCluster(s)
	}
	return l.needs(s)
}

func needsNothing(*session) string { return "" }

func needsCluster(s *session) string {
	if s.live == nil {
		return "no cluster is connected"
	}
	return ""
}

// keyed starts an action.
func keyed(key, label, help string) ui.Action {
	return ui.Action{Keys: []string{key}, Label: label, Help: help}
}

// do is an action of one screen.
func do(key, label, help string, run func()) ui.Action {
	action := keyed(key, label, help)
	action.Run = run
	return action
}

func quiet(action ui.Action) ui.Action {
	action.Quiet = true
	return action
}

func writing(action ui.Action) ui.Action {
	action.Writes = true
	return action
}
