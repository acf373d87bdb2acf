package kit

import (
	"context"
	"time"

	"kwhere/internal/live"
	"kwhere/ui"
)

// Watch is how data gets to a screen. It keeps a feed filled while the screen is in view,
// and holds the snapshot that the screen draws, which changes only in Update.
type Watch[T any] struct {
	live.Snapshot[T]
	shell   *ui.Shell
	feed    *live.Feed[T]
	fillers []func(context.Context)
	opened  time.Time
	updated bool
	once    bool // a failed read is not repeated
}

// Poll watches what read returns. [live.Feed.Poll] has the contract of both functions.
func Poll[T any](s *Session, pace live.Pace[T], read func(ctx context.Context, last T) (T, error)) *Watch[T] {
	feed := live.NewFeed[T](s.Shell.Wake)
	return Follow(s, feed, func(ctx context.Context) { feed.Poll(ctx, pace, read) })
}

// Follow watches a model's feed. The fillers run while the screen is in view; a feed that is always filled needs none.
func Follow[T any](s *Session, feed *live.Feed[T], fillers ...func(context.Context)) *Watch[T] {
	return &Watch[T]{shell: s.Shell, feed: feed, fillers: fillers}
}

// Open starts the fillers, which run until ctx ends.
func (w *Watch[T]) Open(ctx context.Context) {
	w.opened = time.Now()
	for _, fill := range w.fillers {
		w.shell.Go(ctx, fill)
	}
}

// Update takes the latest snapshot, and reports whether it is a new one. The first always is.
func (w *Watch[T]) Update() bool {
	seen := w.Version
	w.Snapshot = w.feed.Latest()
	changed := !w.updated || w.Version != seen
	w.updated = true
	return changed
}

// Invalidate has the next Update report a change, for a screen whose rows also depend on what the user has chosen.
func (w *Watch[T]) Invalidate() { w.updated = false }

// Refresh cuts the wait for the next poll short.
func (w *Watch[T]) Refresh() { w.feed.Refresh() }

// Notice says what is wrong with the snapshot, or nothing.
func (w *Watch[T]) Notice(width int) []ui.Text {
	if w.once {
		return feedNotice(width, w.Snapshot, "Press r to try again.")
	}
	return feedNotice(width, w.Snapshot, "kwhere keeps trying.")
}

// Old reports a value whose last poll failed, or whose next one, due after pace, hangs: a feed
// learns of that only at the time-out. A screen that was just opened gets a moment to catch up.
func (w *Watch[T]) Old(pace time.Duration) bool {
	const maxDelay, graceAfterOpen = 3 * time.Second, time.Second
	overdue := time.Since(w.At) > pace+maxDelay && time.Since(w.opened) > graceAfterOpen
	return w.Loaded() && (w.Stale || overdue)
}

// Watcher is a [Watch] of any type.
type Watcher interface {
	Open(context.Context)
	Update() bool
	Loaded() bool
	Notice(width int) []ui.Text
}

// Watches are all that one screen watches.
type Watches []Watcher

// Open opens each.
func (all Watches) Open(ctx context.Context) {
	for _, w := range all {
		w.Open(ctx)
	}
}

// Update updates each, and reports whether any has a new snapshot.
func (all Watches) Update() (changed bool) {
	for _, w := range all {
		changed = w.Update() || changed
	}
	return changed
}
