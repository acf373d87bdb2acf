package views

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	tea "github.com/charmbracelet/bubbletea"

	"kwhere/internal/config"
	"kwhere/internal/demo"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/ui/rescue"
	"kwhere/views/kit"
)

// Explorer is the whole interactive program.
type Explorer struct {
	shell   *ui.Shell
	theme   *themes.Theme
	session *kit.Session
	tour    tour
	// flags hold on every cluster: --read-only outlasts a switch.
	flags config.Flags
	// failure is what Run returns, such as the records that the console could not deliver.
	failure atomic.Pointer[error]
}

// framesPerSecond is half of Bubble Tea's own. Its renderer wakes that often
// even with nothing to draw, which is the largest cost of an idle screen.
const framesPerSecond = 30

// Run shows the explorer on the terminal until the user quits or ctx ends.
func Run(ctx context.Context, settings config.Settings, theme *themes.Theme, terminal io.Writer) error {
	x, err := newExplorer(ctx, settings, theme, terminal)
	if err != nil {
		return err
	}
	x.tour.on = true
	defer rescue.Start(terminal)()
	_, err = tea.NewProgram(x.shell, append(ui.PasteOptions(), tea.WithContext(ctx), tea.WithOutput(terminal),
		tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))...).Run()
	x.close()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		err = nil
	}
	if failure := x.failure.Load(); failure != nil {
		err = errors.Join(err, *failure)
	}
	return err
}

func newExplorer(ctx context.Context, settings config.Settings, theme *themes.Theme, terminal io.Writer) (*Explorer, error) {
	x := &Explorer{flags: settings.Persistent, theme: theme}
	x.shell = ui.NewShell(ctx, x, theme, terminal)
	return x, x.enter(settings)
}

func (x *Explorer) close() {
	x.session.Close()
	x.shell.Close()
}

// Flags implements [kit.App].
func (x *Explorer) Flags() config.Flags { return x.flags }

// FailAtExit implements [kit.App].
func (x *Explorer) FailAtExit(err error) { x.failure.Store(&err) }

// SwitchTo implements [kit.App].
func (x *Explorer) SwitchTo(settings config.Settings) {
	x.session.Leave(func() {
		if err := x.enter(settings); err != nil {
			x.shell.Fail(err)
		}
	})
}

// SwitchToDemo implements [kit.App]. The simulated cluster lasts as long as its session.
func (x *Explorer) SwitchToDemo() {
	x.session.Leave(func() {
		x.shell.Notify(ui.Dim("starting the demo…"))
		base := config.Settings{ThemeDir: x.session.Settings.ThemeDir}
		base.Kafka.ReadOnly = x.flags.ReadOnly
		x.shell.Go(x.shell.Context(), func(ctx context.Context) {
			running, err := demo.Start(ctx, demo.Options{})
			if err != nil {
				x.shell.Post(func() { x.shell.Fail(err) })
				return
			}
			defer func() { _ = running.Close() }() // nobody is left to tell
			ctx, stop := context.WithCancel(ctx)
			x.shell.Post(func() {
				if err := x.enter(running.Settings(base)); err != nil {
					x.shell.Fail(err)
					stop()
					return
				}
				x.session.AfterClose(stop)
			})
			<-ctx.Done()
		})
	})
}

func (x *Explorer) enter(settings config.Settings) error {
	next, err := kit.NewSession(x, x.shell, settings, features)
	if err != nil {
		return err
	}
	if x.session != nil {
		x.session.Close()
	}
	x.session = next
	x.setTheme(x.theme)
	tabs := x.Tabs()
	if first := slices.IndexFunc(tabs, func(a ui.Action) bool { return a.Unavailable == "" }); first >= 0 {
		tabs[first].Run()
		if cause := settings.ReadOnlyCause(); cause != "" {
			x.shell.Notify(ui.Warning(cause))
		}
		return nil
	}
	return errors.New("no cluster given: use -b host:9092 or -z host:2181/kafka, or try 'kwhere demo'")
}

func (x *Explorer) setTheme(theme *themes.Theme) {
	x.theme = theme
	x.shell.SetTheme(theme.WithClusterColor(x.session.Settings.Color))
}

// Tabs implements [ui.App]. The first that is available is where the explorer starts.
func (x *Explorer) Tabs() []ui.Action {
	tabs := x.session.Links(kit.TopLevel{})
	// Digits come first, as on the keyboard.
	rank := func(a ui.Action) int { return -strings.Index("0987654321", a.Keys[0]) }
	slices.SortStableFunc(tabs, func(a, b ui.Action) int { return rank(a) - rank(b) })
	return tabs
}

// Actions implements [ui.App].
func (x *Explorer) Actions() []ui.Action { return x.tourActions() }

// ReadOnly implements [ui.App].
func (x *Explorer) ReadOnly() bool {
	return x.session.Settings.Kafka.ReadOnly || x.session.Settings.ReadOnlyCause() != ""
}

// Leave implements [ui.App].
func (x *Explorer) Leave(quit func()) { x.session.Leave(quit) }

// Destinations implements [ui.App].
func (x *Explorer) Destinations() (actions []ui.Action) {
	actions = x.session.NamedLinks()
	themeNames := themes.Names(x.session.Settings.ThemeDir)
	if s := x.session; s.Live != nil {
		topics, groups := s.Live.State.Latest().Value.Topics, s.Live.Readers.Latest().Value.Groups
		actions = slices.Grow(actions, len(topics)+len(groups)+len(themeNames))
		for i := range topics {
			name := topics[i].Name
			actions = append(actions, ui.Action{Label: name, Help: "topic", Run: func() { s.Show(kit.Topic{Name: name}) }})
		}
		for _, group := range groups {
			actions = append(actions, ui.Action{Label: kit.GroupName(group) + " (group)", Run: func() { s.Show(kit.Group{Key: group}) }})
		}
	}
	for _, name := range themeNames {
		actions = append(actions, ui.Action{Label: "theme " + name, Run: func() {
			if theme, err := themes.Load(name, x.session.Settings.ThemeDir); err != nil {
				x.shell.Fail(err)
			} else {
				x.setTheme(theme)
			}
		}})
	}
	return actions
}
