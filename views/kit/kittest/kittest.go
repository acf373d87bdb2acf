// Package kittest runs one feature's screens without the explorer around them, for the tests that look inside a feature.
package kittest

import (
	"io"
	"testing"

	"kwhere/internal/config"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/ui/uitest"
	"kwhere/views/kit"
)

// Open starts a session with only these links, on the screen that open shows.
func Open(t testing.TB, settings config.Settings, links []kit.Link, open func(*kit.Session)) (*uitest.Driver, *kit.Session) {
	t.Helper()
	theme, err := themes.Load(themes.Dark, "")
	if err != nil {
		t.Fatal(err)
	}
	shell := ui.NewShell(t.Context(), app{}, theme, io.Discard)
	t.Cleanup(shell.Close)
	s, err := kit.NewSession(app{}, shell, settings, links)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	open(s)
	return uitest.New(t, shell), s
}

// app draws nothing around the screens, and has no other cluster.
type app struct{}

func (app) Status() ui.Text           { return nil }
func (app) Banner(int) []ui.Text      { return nil }
func (app) Tabs() []ui.Action         { return nil }
func (app) Actions() []ui.Action      { return nil }
func (app) Destinations() []ui.Action { return nil }
func (app) ReadOnly() bool            { return false }
func (app) Leave(quit func())         { quit() }
func (app) Flags() config.Flags       { return config.Flags{} }
func (app) SwitchTo(config.Settings)  {}
func (app) SwitchToDemo()             {}
func (app) FailAtExit(error)          {}
