package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/themes"
)

const minWidth, minHeight = 50, 12

// View implements [tea.Model].
func (s *Shell) View() string {
	var frame strings.Builder
	for i, line := range s.Frame() {
		if i > 0 {
			frame.WriteByte('\n')
		}
		line.paint(&frame, s.theme)
	}
	return frame.String()
}

// Frame draws the whole terminal.
func (s *Shell) Frame() []Text {
	if s.width < minWidth || s.height < minHeight {
		lines := Fill(Plain(fmt.Sprintf("Too small: kwhere needs %dx%d.", minWidth, minHeight)).Wrap(s.width), s.height)
		for i := range lines {
			lines[i] = lines[i].Slice(0, s.width)
		}
		return lines
	}
	width := s.width - 2 // a margin on each side
	top := []Text{s.titleLine(width)}
	if len(s.stack) == 1 {
		top = append(top, s.tabsLine(width))
	}
	banner := s.app.Banner(width)
	top = append(top, banner[:min(len(banner), s.height/3)]...)
	body := s.height - len(top) - 1
	lines := slices.Concat(top, Fill(s.Top().Render(width, body), body), []Text{s.bottomLine(width)})

	// What comes and goes is drawn over the screen, so that nothing below it jumps.
	above := s.notice.render(width)
	if s.prompt != nil {
		above = s.prompt.choiceLines(width, s.height/2)
	}
	above = above[:min(len(above), s.height-2)]
	copy(lines[s.height-1-len(above):], above)
	if s.dialog != nil {
		s.dialog.drawOver(lines[1:s.height-1], width)
	}
	for i := range lines {
		lines[i] = Cat(Space(1), lines[i].Clip(width))
	}
	return lines
}

func (s *Shell) titleLine(width int) Text {
	status := Cat(Styled(themes.Badge, " kwhere "), Space(1), s.app.Status())
	if len(s.stack) == 1 {
		return status
	}
	path := Strong(s.Top().Title()).Abridge(max(width-status.Width()-2, width/4))
	for i := len(s.stack) - 2; i >= 0; i-- {
		longer := Cat(Dim(s.stack[i].Title()+" › "), path)
		if status.Width()+2+longer.Width() > width {
			break
		}
		path = longer
	}
	return Spread(width, status.Clip(width-path.Width()-2), path)
}

func (s *Shell) tabsLine(width int) Text {
	tabs := s.tabs(func(tab Action) string { return tab.Label })
	switch line := Join(Space(2), tabs...); {
	case line.Width() <= width-4:
		return Rule(width, line, nil)
	case line.Width() <= width:
		return line
	}
	if line := Join(Space(1), tabs...); line.Width() <= width {
		return line
	}
	return Join(Space(1), s.tabs(func(tab Action) string { return cmp.Or(tab.Short, tab.Label) })...)
}

func (s *Shell) tabs(label func(Action) string) (tabs []Text) {
	for _, tab := range s.app.Tabs() {
		switch {
		case len(tab.Keys) == 0:
		case tab.Label == s.Top().Title():
			tabs = append(tabs, Cat(Accent("["+tab.Keys[0]+" "), Strong(label(tab)), Accent("]")))
		case tab.Unavailable == "":
			tabs = append(tabs, Cat(Accent(tab.Keys[0]+" "), Dim(label(tab))))
		}
	}
	return tabs
}

func (s *Shell) bottomLine(width int) Text {
	switch {
	case s.dialog != nil:
		return s.hints(width, s.dialog.actions(s), s.dialog.typing() != nil)
	case s.prompt != nil:
		return s.prompt.render(width)
	}
	typing := s.typing() != nil
	help := Hint("?", "help")
	if typing {
		help = Hint("f1", "help")
	}
	return Spread(width, s.hints(width-help.Width()-2, s.actions(), typing), help)
}

// hints shows as many whole hints as fit.
func (s *Shell) hints(width int, actions []Action, typing bool) (line Text) {
	taken := map[string]bool{}
	for _, action := range actions {
		usable := slices.IndexFunc(action.Keys, func(key string) bool { return !taken[key] && (!typing || len(key) > 1) })
		for _, key := range action.Keys {
			taken[key] = true
		}
		if usable < 0 || action.Quiet || s.unavailable(action) != "" {
			continue
		}
		if longer := Join(Space(2), line, Hint(action.Keys[usable], action.Label)); longer.Width() <= width {
			line = longer
		}
	}
	return line
}

// Hint is a key and what it does, in short.
func Hint(key, label string) Text {
	return Cat(Accent(strings.Replace(KeyName(key), "ctrl+", "^", 1)), Dim(" "+label))
}

// notice is a message above the hints. The next key removes it.
type notice struct {
	text  Text
	until time.Time
	err   error
}

// Notify shows a message for a few seconds.
func (s *Shell) Notify(text Text) {
	s.notice = notice{text: text, until: time.Now().Add(6 * time.Second)}
}

// Fail shows an error until the next key.
func (s *Shell) Fail(err error) { s.notice = notice{err: err} }

func (n notice) render(width int) []Text {
	switch {
	case n.err != nil:
		return append([]Text{Rule(width, nil, nil)}, Alert(width, themes.Bad, n.err.Error())...)
	case time.Now().Before(n.until):
		return append([]Text{Rule(width, nil, nil)}, n.text.Wrap(width)...)
	}
	return nil
}
