package ui_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"kwhere/themes"
	"kwhere/ui"
	"kwhere/ui/uitest"
)

// list is both a small app and its screen.
type list struct {
	shell    *ui.Shell
	table    ui.Table[string]
	shown    context.Context
	readOnly bool
	deleted  []string
}

// app hides the actions of the screen from the shell, which would list them twice.
type app struct{ *list }

func (app) Actions() []ui.Action { return nil }

func (l *list) Status() ui.Text           { return nil }
func (l *list) Banner(int) []ui.Text      { return nil }
func (l *list) Tabs() []ui.Action         { return nil }
func (l *list) Destinations() []ui.Action { return nil }
func (l *list) ReadOnly() bool            { return l.readOnly }
func (l *list) Leave(quit func())         { quit() }
func (l *list) Title() string             { return "list" }
func (l *list) Open(ctx context.Context)  { l.shown = ctx }
func (l *list) Update(time.Time)          {}
func (l *list) Render(w, h int) []ui.Text { return l.table.Render(w, h) }

func (l *list) Actions() []ui.Action {
	remove := ui.Action{Keys: []string{"D"}, Label: "delete", Writes: true, Run: func() {
		row, _ := l.table.Selected()
		l.deleted = append(l.deleted, row)
	}}
	return append(l.table.Actions(l.shell), remove)
}

func open(t testing.TB, rows ...string) (*uitest.Driver, *list) {
	l := &list{table: ui.Table[string]{
		ID:      func(r string) string { return r },
		Problem: func(r string) bool { return strings.HasSuffix(r, "!") },
		Columns: []ui.Column[string]{
			{Title: "NAME", Shrink: 8, Cell: ui.Plain},
			{Title: "BYTES", Numeric: true, Compare: ui.By(func(r string) int { return len(r) }),
				Cell: func(r string) ui.Text { return ui.Plain(fmt.Sprint(len(r))) }},
		},
	}}
	theme, err := themes.Load(themes.Dark, "")
	if err != nil {
		t.Fatal(err)
	}
	l.table.SetRows(rows)
	l.shell = ui.NewShell(t.Context(), app{l}, theme, io.Discard)
	t.Cleanup(l.shell.Close)
	l.shell.Reset(l)
	return uitest.New(t, l.shell), l
}

func TestRefreshKeepsCursorFilterAndSort(t *testing.T) {
	screen, l := open(t, "a", "ab", "abc", "x")
	screen.Type("/a")
	screen.Press("enter", ">", "j")
	screen.WaitFor("abc 3 ▸ ab 2 a 1 /a · 3 of 4")
	l.table.SetRows([]string{"a", "ab", "abc", "abcd", "x", "y"})
	screen.WaitFor("abcd 4 abc 3 ▸ ab 2 a 1 /a · 4 of 6")
	screen.Press("esc")
	screen.WaitFor("▸ ab 2 a 1 x 1 y 1")
}

func TestCenteringWaitsForTheFirstFrame(t *testing.T) {
	table := ui.Table[string]{ID: func(r string) string { return r }, Columns: []ui.Column[string]{{Cell: ui.Plain}}}
	table.SetRows(strings.Split("abcdefghij", ""))
	table.Select("f")
	table.Center()
	table.InView()
	table.Render(20, 5)
	if got := strings.Join(table.InView(), ""); got != "efg" {
		t.Errorf("rows %s are in view", got)
	}
}

func TestOneKeyShowsOnlyProblems(t *testing.T) {
	screen, _ := open(t, "fine", "broken!")
	screen.Press("!")
	screen.WaitFor("BYTES ▸ broken! 7 only problems · 1 of 2")
}

func TestFastTypingIsKeysButAPasteIsNot(t *testing.T) {
	screen, l := open(t, "a", "b", "c", "d")
	screen.Type("jjj")
	screen.WaitFor("▸ d")
	screen.Paste("D")
	if len(l.deleted) > 0 {
		t.Error("pasted text ran an action")
	}
}

func TestReadOnlyRefusesWritingActionsAndSaysWhy(t *testing.T) {
	screen, l := open(t, "a")
	screen.WaitFor("D delete")
	l.readOnly = true
	screen.WaitGone("D delete")
	screen.Press("D")
	screen.WaitFor("delete is unavailable: read-only mode is on")
	screen.Type(":delete")
	screen.Press("enter")
	if len(l.deleted) > 0 {
		t.Error("the action ran")
	}
}

func TestColumnsLineUpAtEverySize(t *testing.T) {
	screen, l := open(t, "注文-🚀", "plain", strings.Repeat("long ", 40), "\x1b[2J")
	for _, size := range [][2]int{{80, 24}, {40, 10}, {1, 1}, {0, 0}, {50, 12}, {160, 48}} {
		screen.Resize(size[0], size[1])
		for _, key := range []string{"?", "esc", ":", "esc"} {
			screen.Press(key)
			for line := range strings.SplitSeq(l.shell.View(), "\n") {
				if ansi.StringWidth(line) > size[0] || strings.Contains(line, "\x1b[2J") {
					t.Fatalf("at %v: %q", size, line)
				}
			}
		}
	}
	screen.Resize(80, 24)
	lines := strings.Split(screen.Screen(), "\n")[2:7]
	for _, line := range lines {
		if ansi.StringWidth(line) != ansi.StringWidth(lines[0]) {
			t.Errorf("the numbers are not aligned:\n%s", strings.Join(lines, "\n"))
		}
	}
	screen.Resize(40, 10)
	screen.WaitFor("Too small")
}

func TestFormStaysOpenOnAnError(t *testing.T) {
	screen, l := open(t)
	name, kind := ui.NewField("name", ""), ui.NewField("kind", "one", "one", "two")
	var got string
	l.shell.Ask(&ui.Dialog{Title: "New", Fields: []*ui.Field{name, kind}, Submit: func() error {
		if name.Value() == "" {
			return errors.New("the name is missing")
		}
		got = name.Value() + " " + kind.Value()
		return nil
	}})
	screen.Press("enter")
	screen.WaitFor("! the name is missing")
	screen.Type("q?")
	screen.Press("tab", "right", "enter")
	screen.WaitGone("New")
	if got != "q? two" {
		t.Errorf("got %q", got)
	}
}

func TestAnswerForACoveredScreenIsDropped(t *testing.T) {
	screen, l := open(t)
	answered := make(chan struct{})
	ui.Await(l.shown, l.shell, func(ctx context.Context) (int, error) {
		defer close(answered)
		<-ctx.Done()
		return 0, nil
	}, func(int, error) { t.Error("the late answer was delivered") })
	l.shell.Push(&list{shell: l.shell})
	<-answered
	l.shell.Close()
	screen.WaitFor("list › list")
}

func BenchmarkKeyToFrame(b *testing.B) {
	rows := make([]string, 100_000)
	for i := range rows {
		rows[i] = fmt.Sprint("topic-", i)
	}
	screen, l := open(b, rows...)
	screen.Resize(160, 48)
	for b.Loop() {
		l.shell.Update(ui.Key{Type: tea.KeyDown})
		l.shell.View()
	}
}
