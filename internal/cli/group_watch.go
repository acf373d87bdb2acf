package cli

import (
	"context"
	"sync"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/live"
)

// groupWatch runs the feeds of a group's screen for a subcommand.
type groupWatch struct {
	*env
	ctx     context.Context
	cancel  context.CancelFunc
	monitor *groups.Monitor
	changed chan struct{}
	running sync.WaitGroup
	noted   map[string]string
}

func newGroupWatch(ctx context.Context, e *env, c *cluster.Cluster) *groupWatch {
	w := &groupWatch{env: e, changed: make(chan struct{}, 1), noted: map[string]string{}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.monitor = groups.NewMonitor(live.New(c, func() {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}))
	return w
}

// start polls a group's members, and runs one more of its feeds.
func (w *groupWatch) start(feeds *groups.Group, also func(context.Context)) {
	feeds.PollFast(w.ctx)
	w.running.Go(func() { feeds.RunMembers(w.ctx) })
	w.running.Go(func() { also(w.ctx) })
}

// run calls look after each change, until it fails or the user interrupts.
func (w *groupWatch) run(onChange func() error) error {
	defer w.running.Wait()
	defer w.cancel()
	for {
		select {
		case <-w.ctx.Done():
			return nil
		case <-w.changed:
			if err := onChange(); err != nil {
				return err
			}
		}
	}
}

// noteErrorOnce notes an error unless it is the same as the last one about that subject.
func (w *groupWatch) noteErrorOnce(subject string, err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	if text != "" && text != w.noted[subject] {
		w.notef("%s", text)
	}
	w.noted[subject] = text
}
