package ui

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Bubble Tea renders after every message, and keys share that queue. So data
// never travels in messages, and wake-ups are few.
const (
	minFrameInterval = 50 * time.Millisecond
	maxFrameInterval = time.Second
)

// Wake asks for the screen to be updated soon. Any goroutine may call it, as often as it likes.
func (s *Shell) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Shell) nextRefresh() tea.Msg {
	time.Sleep(minFrameInterval)
	select {
	case <-s.wake:
	case <-time.After(maxFrameInterval - minFrameInterval):
	case <-s.ctx.Done():
		return nil
	}
	return Refresh{}
}

// Post has a function run on the shell's goroutine. Any goroutine may call it.
func (s *Shell) Post(run func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posted = append(s.posted, run)
	s.Wake()
}

func (s *Shell) runPosted() {
	s.mu.Lock()
	posted := s.posted
	s.posted = nil
	s.mu.Unlock()
	for _, run := range posted {
		run()
	}
}

// Go runs work on a goroutine that Close waits for, so work must return when ctx ends.
func (s *Shell) Go(ctx context.Context, work func(context.Context)) {
	s.workers.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				// Bubble Tea restores the terminal only for a panic on its own goroutine.
				report := fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
				s.Post(func() { panic(report) })
			}
		}()
		work(ctx)
	})
}

// Await runs work in the background, then done on the shell's goroutine. If ctx
// has ended by then, the late answer is dropped.
func Await[T any](ctx context.Context, s *Shell, work func(context.Context) (T, error), done func(T, error)) {
	s.Go(ctx, func(ctx context.Context) {
		result, err := work(ctx)
		s.Post(func() {
			if ctx.Err() == nil {
				done(result, err)
			}
		})
	})
}
