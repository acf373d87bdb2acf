package connect

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/wait"
)

// Restart says what to restart. The zero value is what has failed or, if nothing has, everything.
type Restart struct {
	All  bool
	Task *int
}

// action is one kind of change to a connector.
type action struct {
	verb, past string
	// after is the state in which the chosen instances end up.
	after  func(Connector) string
	choose func(Connector) ([]Instance, error)
	send   func(context.Context, *worker, string, []Instance) error
	// warning, if set, is about a plan that has steps.
	warning string
}

// Plan plans the restart.
func (r Restart) Plan(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	return action{
		verb: "Restart", past: "restarted", choose: r.choose, send: sendRestarts,
		warning: "A task starts again from its last commit, so it may handle some records twice.",
		after: func(c Connector) string {
			if state := c.Instances[0].State; state == Paused || state == Stopped {
				return state
			}
			return Running
		},
	}.plan(ctx, c, name)
}

func (r Restart) choose(c Connector) ([]Instance, error) {
	if r.Task != nil {
		if chosen := c.where(func(i Instance) bool { return i.Task == *r.Task && i.Task != NoTask }); len(chosen) > 0 {
			return chosen, nil
		}
		return nil, fmt.Errorf("%s has no task %d: 'kwhere connectors' lists its tasks", c.Name, *r.Task)
	}
	if failed := c.inState(Failed); len(failed) > 0 && !r.All {
		return failed, nil
	}
	return c.Instances, nil
}

// sendRestarts uses a request for each instance, since those are answered only when the restart is done, and in every version.
func sendRestarts(ctx context.Context, w *worker, name string, chosen []Instance) error {
	for n, instance := range chosen {
		path := pathOf(name, "tasks", strconv.Itoa(instance.Task), "restart")
		if instance.Task == NoTask {
			path = pathOf(name, "restart")
		}
		if _, err := w.call(ctx, http.MethodPost, path); err != nil {
			return fmt.Errorf("restarting %s, after %d of %d were restarted: %w", instance.Name(), n, len(chosen), err)
		}
	}
	return nil
}

// Pause plans to pause a connector and its tasks.
func Pause(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	pause := switching("Pause", "paused", Paused, Running)
	pause.warning = "While it is paused, retention goes on deleting what it has not read."
	return pause.plan(ctx, c, name)
}

// Resume plans to resume a connector that is paused or stopped.
func Resume(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	return switching("Resume", "resumed", Running, Paused, Stopped).plan(ctx, c, name)
}

// switching sets a connector's target state, which moves the instances in the states from.
func switching(verb, past, to string, from ...string) action {
	return action{
		verb: verb, past: past, after: func(Connector) string { return to },
		choose: func(c Connector) ([]Instance, error) {
			chosen := c.inState(from...)
			if own := c.Instances[0]; len(chosen) == 0 && own.State != to && own.State != Stopped {
				return nil, fmt.Errorf("%s is %s, so it cannot be %s: restart it first", c.Name, own.State, past)
			}
			return chosen, nil
		},
		send: func(ctx context.Context, w *worker, name string, _ []Instance) error {
			_, err := w.call(ctx, http.MethodPut, pathOf(name, strings.ToLower(verb)))
			return err
		},
	}
}

func (c Connector) where(keep func(Instance) bool) []Instance {
	return slices.DeleteFunc(slices.Clone(c.Instances), func(i Instance) bool { return !keep(i) })
}

func (c Connector) inState(states ...string) []Instance {
	return c.where(func(i Instance) bool { return slices.Contains(states, i.State) })
}

func (a action) plan(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	w, err := newWorker(c.Settings.Connect)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err := w.checkCluster(ctx, c); err != nil {
		return nil, cluster.WithoutPartial(err)
	}
	before, err := w.read(ctx, name)
	if err != nil {
		return nil, err
	}
	chosen, err := a.choose(before)
	if err != nil {
		return nil, err
	}
	plan, after := change.New(c, "%s connector %s", a.verb, name), a.after(before)
	if len(chosen) == 0 {
		plan.Needless = fmt.Sprintf("%s is %s already.", name, before.Instances[0].State)
		return plan, nil
	}
	plan.Destructive = true
	for _, instance := range chosen {
		plan.AddStep(instance.Name(), instance.State, after)
	}
	if a.warning != "" {
		plan.Warnf("%s", a.warning)
	}
	for _, failed := range before.inState(Failed) {
		if !slices.Contains(chosen, failed) {
			plan.Warnf("Only a restart helps %s, which has failed.", failed.Name())
		}
	}
	plan.SetApply(func(ctx context.Context) (string, error) {
		defer w.close()
		now, err := w.read(ctx, name)
		if err != nil {
			return "", fmt.Errorf("nothing was changed: %w", err)
		}
		if !slices.EqualFunc(now.Instances, before.Instances, func(a, b Instance) bool { return a.Task == b.Task && a.State == b.State }) {
			return "", change.Stalef("the state of %s has changed", name)
		}
		if err := a.send(ctx, w, name, chosen); err != nil {
			return "", err
		}
		if err := w.awaitState(ctx, before, chosen, after); err != nil {
			return "", fmt.Errorf("%s was %s, but %w", name, a.past, err)
		}
		return fmt.Sprintf("%s was %s, and is %s.", name, a.past, after), nil
	})
	return plan, nil
}

// Tests shorten these.
var (
	// minRunning is how long a task must run before it counts as running: one that meets the same bad record is RUNNING for a moment.
	minRunning = 3 * time.Second
	maxWait    = 15 * time.Second
)

// awaitState waits until the chosen instances are in a state, and no other has failed since.
func (w *worker) awaitState(ctx context.Context, before Connector, chosen []Instance, state string) error {
	const interval = 200 * time.Millisecond
	start := time.Now()
	lastWrong := start
	for {
		now, err := w.status(ctx, before.Name, before.config)
		if err != nil {
			return fmt.Errorf("its state could not be read back: %w", err)
		}
		wrong := now.where(func(i Instance) bool {
			isChosen := slices.ContainsFunc(chosen, func(c Instance) bool { return c.Task == i.Task })
			return isChosen && i.State != state || i.State == Failed && !slices.Contains(before.Instances, i)
		})
		switch {
		case len(wrong) == 0 && (state != Running || time.Since(lastWrong) >= minRunning):
			return nil
		case len(wrong) == 0:
		case time.Since(start) > maxWait, wrong[0].State == Failed && time.Since(start) > 2*minRunning:
			return fmt.Errorf("%s is %s", wrong[0].Name(), strings.TrimSuffix(wrong[0].State+": "+wrong[0].Cause(), ": "))
		default:
			lastWrong = time.Now()
		}
		wait.Sleep(ctx, interval)
	}
}
