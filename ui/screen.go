// Package ui is the shell (a stack of screens, the prompt, help and dialogs)
// and the widgets. It knows no Kafka. It is the application's own: its names
// may change in any release.
//
// Everything here runs on one goroutine, except where a comment says otherwise.
package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Screen is one page.
type Screen interface {
	// Title is its part of the path at the top.
	Title() string
	// Open is called each time that it comes into view. ctx ends when it is
	// covered or closed, so only what is shown gets polled.
	Open(ctx context.Context)
	// Update takes in new data. It is called after Open, after a wake-up and once a second.
	Update(now time.Time)
	// Actions are those that apply now, the most useful first. They win over the shell's own keys.
	Actions() []Action
	// Render draws at most height lines. It starts no work and never blocks.
	Render(width, height int) []Text
}

// Typist is a screen with text fields.
type Typist interface {
	// Typing returns the field that has the focus, or nil. It gets printable
	// keys before any action does, and other keys if no action has them.
	Typing() *Input
}

// Key is a key press, or pasted text.
type Key = tea.KeyMsg

// Action is something the user can do. One record feeds dispatch, the hint line, help and the prompt.
type Action struct {
	// Keys are named as Bubble Tea does ("enter", "ctrl+e", " "). Hints show the
	// first. An action without keys is reached through the prompt.
	Keys  []string
	Label string
	// Short, if set, stands for the label of a tab when the tabs do not fit.
	Short string
	// Help is a longer description; the label by default.
	Help string
	Run  func()
	// Writes makes it unavailable in read-only mode.
	Writes bool
	// Unavailable, if set, is shown in place of running it.
	Unavailable string
	// Quiet keeps it out of the hint line.
	Quiet bool
}

func find(actions []Action, key string) (Action, bool) {
	i := slices.IndexFunc(actions, func(a Action) bool { return slices.Contains(a.Keys, key) })
	if i < 0 {
		return Action{}, false
	}
	return actions[i], true
}

// App is what the shell shows around the screens.
type App interface {
	// Status is the left of the top line.
	Status() Text
	// Banner is drawn above every screen.
	Banner(width int) []Text
	// Tabs are the top-level screens. One is current if its label is the first screen's title.
	Tabs() []Action
	// Actions apply on every screen.
	Actions() []Action
	// Destinations are further choices for the prompt.
	Destinations() []Action
	ReadOnly() bool
	// Leave is asked before quitting, and calls quit when that is fine.
	Leave(quit func())
}
