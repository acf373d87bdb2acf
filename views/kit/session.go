// Package kit has what the screens of several features share: the session, links between
// subjects, watched data, lists, the dialogs of a change, and cells.
package kit

import (
	"context"
	"reflect"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/live"
	"kwhere/ui"
)

// App is what a session may ask of the program around it.
type App interface {
	// Flags are those that hold on every cluster, such as --read-only.
	Flags() config.Flags
	// SwitchTo leaves the present cluster for another, once its guards agree.
	SwitchTo(config.Settings)
	// SwitchToDemo does the same for the simulated cluster.
	SwitchToDemo()
	// FailAtExit has the program end with an error. Any goroutine may call it.
	FailAtExit(error)
}

// Session is the explorer's connection to one cluster. Screens hold on to their
// session, so work under way cannot reach another cluster after a switch.
type Session struct {
	// Ctx ends with the session. It is for work that must outlast its screen.
	Ctx      context.Context
	App      App
	Shell    *ui.Shell
	Settings config.Settings
	// Cluster and Live are nil if there are only log directories, or nothing at all.
	Cluster *cluster.Cluster
	Live    *live.Cluster

	offered  []Link
	guards   []func(proceed func())
	cleanups []func()
	cancel   context.CancelFunc
	kept     map[keptKey]any // each is of its key's type
	// unfinished says why leaving now would cut a change short.
	unfinished []string
}

type keptKey struct {
	kind reflect.Type
	name string
}

// NewSession connects in the background. links are those of all features.
func NewSession(owner App, shell *ui.Shell, settings config.Settings, links []Link) (*Session, error) {
	s := &Session{App: owner, Shell: shell, Settings: settings, offered: links, kept: map[keptKey]any{}}
	s.AddGuard(s.guardChanges)
	if settings.HasCluster() {
		var err error
		s.Cluster, err = cluster.Open(settings)
		if err != nil {
			return nil, err
		}
		s.Live = live.New(s.Cluster, shell.Wake)
		s.OnClose(s.Cluster.Close)
	}
	s.Ctx, s.cancel = context.WithCancel(shell.Context())
	if s.Live != nil {
		shell.Go(s.Ctx, s.Live.Run)
	}
	return s, nil
}

// AddGuard has guard asked before the session ends. It calls proceed when that is fine.
func (s *Session) AddGuard(guard func(proceed func())) { s.guards = append(s.guards, guard) }

// OnClose has cleanup run off the shell's goroutine once the session has ended. The last one added runs first.
func (s *Session) OnClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// AfterClose has cleanup run after all others.
func (s *Session) AfterClose(cleanup func()) { s.cleanups = slices.Insert(s.cleanups, 0, cleanup) }

// Leave asks each guard in turn.
func (s *Session) Leave(proceed func()) {
	for _, guard := range s.guards {
		next := proceed
		proceed = func() { guard(next) }
	}
	proceed()
}

// Close ends the session without asking.
func (s *Session) Close() {
	s.cancel()
	cleanups := s.cleanups
	s.Shell.Go(s.Ctx, func(context.Context) {
		for _, cleanup := range slices.Backward(cleanups) {
			cleanup()
		}
	})
}

// Keep returns the session's one value of a type and name, made on first use. That is how
// a feature has state that outlasts its screens, and how a screen keeps its cursor and filter.
func Keep[T any](s *Session, name string, create func() *T) *T {
	key := keptKey{reflect.TypeFor[T](), name}
	if s.kept[key] == nil {
		s.kept[key] = create()
	}
	return s.kept[key].(*T)
}
