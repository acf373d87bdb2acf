package kit

import (
	"fmt"
	"slices"

	"kwhere/ui"
)

// Link leads from a subject to a screen or a dialog. A screen offers the links
// of the subjects that it shows, so it needs to know of no other screen.
type Link struct {
	// action has no keys if the link is the way to open or embed its subject.
	action ui.Action
	first  bool
	// needs says what the session lacks, or nothing.
	needs func(*Session) string

	// accepts tests the type of a subject. The others take only a subject that it accepts.
	accepts func(Subject) bool
	refuses func(Subject) error
	run     func(*Session, Subject)
	screen  func(*Session, Subject) ui.Screen
}

func linkFor[S Subject]() Link {
	return Link{needs: needsCluster, accepts: func(about Subject) bool {
		_, ok := about.(S)
		return ok
	}}
}

// Offer is a link that every screen with a subject of type S offers. It needs a cluster, unless [Link.Needing] says otherwise.
func Offer[S Subject](action ui.Action, run func(*Session, S)) Link {
	l := linkFor[S]()
	l.action, l.run = action, func(s *Session, about Subject) { run(s, about.(S)) }
	return l
}

// OfferUnless is [Offer] for a link that some subjects cannot take. refuses says why.
func OfferUnless[S Subject](refuses func(S) error, action ui.Action, run func(*Session, S)) Link {
	l := Offer(action, run)
	l.refuses = func(about Subject) error { return refuses(about.(S)) }
	return l
}

// Opens is what [Session.Show] does with a subject of type S.
func Opens[S Subject](run func(*Session, S)) Link { return Offer(ui.Action{}, run) }

// Named is a link with no key, for a rarely used screen. The : prompt finds it by its label.
func Named(label, help string, run func(*Session)) Link {
	return Offer(ui.Action{Label: label, Help: help}, func(s *Session, _ prompt) { run(s) })
}

// NamedChange is [Named] for a change to the cluster, which read-only mode refuses.
func NamedChange(label, help string, run func(*Session)) Link {
	l := Named(label, help, run)
	l.action = Writing(l.action)
	return l
}

// prompt is the subject of the named links.
type prompt struct{}

// NamedLinks returns the actions of the links that [Named] made.
func (s *Session) NamedLinks() (actions []ui.Action) {
	for _, l := range s.offered {
		if l.accepts(prompt{}) {
			action := l.action
			action.Unavailable, action.Run = l.needs(s), func() { l.run(s, prompt{}) }
			actions = append(actions, action)
		}
	}
	return actions
}

// Embeds makes the screen that [Session.Embed] returns for a subject of type S.
func Embeds[S Subject](screen func(*Session, S) ui.Screen) Link {
	l := linkFor[S]()
	l.screen = func(s *Session, about Subject) ui.Screen { return screen(s, about.(S)) }
	return l
}

// Needing replaces the need for a cluster. needs says what the session lacks, or nothing.
func (l Link) Needing(needs func(*Session) string) Link {
	l.needs = needs
	return l
}

// Leading puts the link before the others of its subject, which are in the order of the features.
func (l Link) Leading() Link {
	l.first = true
	return l
}

// Links returns the actions that the features offer for the subjects.
func (s *Session) Links(subjects ...Subject) (actions []ui.Action) {
	for _, l := range s.offered {
		i := slices.IndexFunc(subjects, l.accepts)
		if i < 0 || len(l.action.Keys) == 0 {
			continue
		}
		action := l.action
		action.Unavailable, action.Run = l.unavailable(s, subjects[i]), func() { l.run(s, subjects[i]) }
		if l.first {
			actions = slices.Insert(actions, 0, action)
		} else {
			actions = append(actions, action)
		}
	}
	return actions
}

// Show opens a subject.
func (s *Session) Show(about Subject) {
	s.find(about, func(l Link) bool { return l.run != nil && len(l.action.Keys) == 0 }).run(s, about)
}

// Embed returns a subject's screen, for another screen to draw in its own place.
func (s *Session) Embed(about Subject) ui.Screen {
	return s.find(about, func(l Link) bool { return l.screen != nil }).screen(s, about)
}

func (s *Session) find(about Subject, wanted func(Link) bool) Link {
	for _, l := range s.offered {
		if l.accepts(about) && wanted(l) {
			return l
		}
	}
	panic(fmt.Sprintf("no feature has such a link for a %T", about))
}

func (l Link) unavailable(s *Session, about Subject) string {
	if l.refuses != nil {
		if err := l.refuses(about); err != nil {
			return err.Error()
		}
	}
	return l.needs(s)
}

func needsCluster(s *Session) string {
	if s.Live == nil {
		return "no cluster is connected"
	}
	return ""
}
