// Package change makes every change to a cluster in two steps. A plan is built
// from what the cluster holds now and says what would differ; applying it makes
// the change and reads it back. Screens and subcommands share both steps.
package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
)

// Plan is a change that has not been made.
type Plan struct {
	Cluster string
	// Title is a command, such as "Delete topic orders".
	Title    string
	Steps    []Step
	Warnings []string
	// Destructive says that it destroys or moves something, so the user must agree.
	Destructive bool
	// TypedName, if set, is what the user must type in order to agree.
	TypedName string
	// Needless, if set, says why there is nothing to do.
	Needless string

	// Commits repeats the steps of a reset as numbers.
	Commits []Commit
	// Reassignments, one for each topic, go on after Apply.
	Reassignments []*Reassignment

	apply func(context.Context) (string, error)
	// afterwards, if set, checks that the change has lasted.
	afterwards func(context.Context) error
}

// Step is one thing that a plan changes.
type Step struct{ Subject, Before, After string }

// none stands in a step for what does not exist.
const none = "none"

func newPlan(c *cluster.Cluster, format string, args ...any) *Plan {
	return &Plan{Cluster: c.Settings.Name, Title: fmt.Sprintf(format, args...)}
}

func (p *Plan) step(subject, before, after string) {
	p.Steps = append(p.Steps, Step{subject, before, after})
}

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// ErrInterrupted ends a change that was given up before any of it was sent.
var ErrInterrupted = errors.New("interrupted: nothing was changed")

// Apply makes the change, waits until the cluster shows it, and says what it shows.
func (p *Plan) Apply(ctx context.Context) (string, error) {
	if p.Needless != "" {
		return p.Needless, nil
	}
	ctx, sent := kafka.TrackChanges(ctx)
	result, err := p.apply(ctx)
	if err == nil && p.afterwards != nil {
		err = p.afterwards(ctx)
	}
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() == nil:
		return "", err
	case !sent():
		return "", ErrInterrupted
	}
	// The error says how far the change came. Only Go's words for the interruption are replaced.
	text := strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted")
	if errors.Is(err, context.Canceled) && !errors.Is(err, kafka.ErrUncertain) {
		text += "; a part of the change was sent before that"
	}
	return "", errors.New(text)
}

// validated takes the brokers' verdict on a trial, which read-only mode does not send.
func (p *Plan) validated(verdict error) error {
	if errors.Is(verdict, kafka.ErrReadOnly) {
		p.warnf("The brokers have not checked this, since read-only mode sends no trial either.")
		return nil
	}
	return verdict
}

// InputError says that a request makes no sense on any cluster.
type InputError struct{ error }

func inputErrorf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// readBack repeats a check until it passes: brokers learn of a change a moment after it was accepted.
func readBack(ctx context.Context, c *cluster.Cluster, check func() error) error {
	const leastPatience, pause = 10 * time.Second, 100 * time.Millisecond
	deadline := time.Now().Add(max(c.Settings.Kafka.Timeout, leastPatience))
	for {
		err := check()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || errors.Is(err, kafka.ErrDenied) || time.Now().After(deadline) {
			// Not wrapped, or an interruption would be all that the user is told.
			return errors.New("the brokers accepted the change, but it could not be read back: " + err.Error())
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// mostNamed is how much of a list a plan spells out.
const mostNamed = 4

func some[T any](items []T) string { return evidence.Some(items, mostNamed) }

// perhapsInPart keeps the failure of one of several parts from passing for the failure of all.
func perhapsInPart(err error, parts int) error {
	if _, partial := errors.AsType[*kafka.PartialError](err); partial && parts > 1 && !errors.Is(err, kafka.ErrDenied) {
		return fmt.Errorf("%w; the rest of the change may have been made", err)
	}
	return err
}
