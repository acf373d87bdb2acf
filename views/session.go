package views

import (
	"context"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/live"
	"kwhere/ui"
)

// session is the explorer's stay on one cluster. Screens hold on to their
// session, so work under way cannot reach another cluster after a switch.
type session struct {
	// ctx ends with the session. It is for work that must outlast its screen.
	ctx      context.Context
	explorer *Explorer
	shell    *ui.Shell
	settings config.Settings
	// cluster and live are nil if there are only log directories, or nothing at all.
	cluster *cluster.Cluster
	live    *live.Cluster

	// guards are asked before the session ends; each calls proceed when that is fine.
	guards []func(proceed func())
	// cleanups run last first, off the shell's goroutine, once ctx has ended.
	cleanups []func()
	cancel   context.CancelFunc

	// The rest outlasts the screens that use it.
	screens  map[string]ui.Screen
	producer *sender
	decoders *recordDecoders
	followed followedGroups
	// unfinished says why leaving now would cut a change short.
	unfinished []string
	// keyFormats has, by topic, how the last traced key was encoded.
	keyFormats map[string]string
	chroot     string
}

func newSession(x *Explorer, settings config.Settings) (*session, error) {
	s := &session{explorer: x, shell: x.shell, settings: settings, screens: map[string]ui.Screen{}, keyFormats: map[string]string{}}
	s.followed.feeds, s.guards = map[cluster.GroupKey]*live.Group{}, append(s.guards, s.guardChanges)
	if settings.HasCluster() {
		var err error
		if s.cluster, err = cluster.Open(settings); err != nil {
			return nil, err
		}
		s.live = live.New(s.cluster, x.shell.Wake)
		s.cleanups = append(s.cleanups, s.cluster.Close)
	}
	s.ctx, s.cancel = context.WithCancel(x.shell.Context())
	if s.live != nil {
		x.shell.Go(s.ctx, s.live.Run)
	}
	return s, nil
}

// leave asks each guard in turn.
func (s *session) leave(proceed func()) {
	for _, guard := range s.guards {
		next := proceed
		proceed = func() { guard(next) }
	}
	proceed()
}

func (s *session) close() {
	s.cancel()
	cleanups := s.cleanups
	s.shell.Go(s.ctx, func(context.Context) {
		for i := len(cleanups) - 1; i >= 0; i-- {
			cleanups[i]()
		}
	})
}

// keepScreen returns the session's one screen of a name, made on first use, so that its cursor and filter stay.
func keepScreen[S ui.Screen](s *session, name string, create func() S) S {
	if s.screens[name] == nil {
		s.screens[name] = create()
	}
	return s.screens[name].(S)
}
