package ui

import (
	"context"
	"io"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"kwhere/themes"
)

// Shell holds the screens and runs them as a Bubble Tea model.
type Shell struct {
	app           App
	theme         *themes.Theme
	terminal      io.Writer
	width, height int

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	wake    chan struct{}
	mu      sync.Mutex
	posted  []func()

	stack     []Screen
	cancelTop context.CancelFunc // ends the top screen's context
	dialog    *Dialog
	prompt    *prompt
	notice    notice
	pending   []tea.Cmd
}

// NewShell returns a shell with no screen yet. terminal is where the program draws.
func NewShell(ctx context.Context, app App, theme *themes.Theme, terminal io.Writer) *Shell {
	ctx, stop := context.WithCancel(ctx)
	return &Shell{app: app, theme: theme, terminal: terminal, ctx: ctx, stop: stop, wake: make(chan struct{}, 1), cancelTop: func() {}}
}

// Close ends all work that was started through the shell, and waits for it.
func (s *Shell) Close() {
	s.stop()
	s.workers.Wait()
}

// Context ends when the shell closes. It is for work that must outlast its screen.
func (s *Shell) Context() context.Context { return s.ctx }

// SetTheme changes the look.
func (s *Shell) SetTheme(theme *themes.Theme) { s.theme = theme }

// Top is the screen in view.
func (s *Shell) Top() Screen { return s.stack[len(s.stack)-1] }

// Push shows a screen above the present one.
func (s *Shell) Push(screen Screen) { s.show(append(s.stack, screen)) }

// Replace shows a screen in place of the present one.
func (s *Shell) Replace(screen Screen) { s.show(append(s.stack[:len(s.stack)-1], screen)) }

// Reset makes these the only screens, the last in view.
func (s *Shell) Reset(screens ...Screen) { s.show(screens) }

// Back returns to the screen below, if there is one.
func (s *Shell) Back() {
	if len(s.stack) > 1 {
		s.stack[len(s.stack)-1] = nil
		s.show(s.stack[:len(s.stack)-1])
	}
}

func (s *Shell) show(stack []Screen) {
	s.cancelTop()
	var ctx context.Context
	ctx, s.cancelTop = context.WithCancel(s.ctx)
	s.stack, s.prompt = stack, nil
	s.Top().Open(ctx)
	s.Top().Update(time.Now())
}

// Quit ends the program once the app agrees.
func (s *Shell) Quit() {
	s.app.Leave(func() { s.pending = append(s.pending, tea.Quit) })
}

// Observer is an [App] that follows what the user does. Drawing must not change state, so this is the place for that.
type Observer interface {
	// Observe is called with the screen in view after each key and each refresh.
	Observe(Screen)
}

// Refresh is the message that has the shell take in new data.
type Refresh struct{}

// Init implements [tea.Model].
func (s *Shell) Init() tea.Cmd { return s.nextRefresh }

// Update implements [tea.Model].
func (s *Shell) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		s.width, s.height = msg.Width, msg.Height
	case Key:
		s.press(msg)
	case func():
		msg()
	case Refresh:
		s.runPosted()
		s.Top().Update(time.Now())
		s.pending = append(s.pending, s.nextRefresh)
	}
	if observer, ok := s.app.(Observer); ok {
		observer.Observe(s.Top())
	}
	cmd := tea.Batch(s.pending...)
	s.pending = nil
	return s, cmd
}
