// Package change makes every change to a cluster in two steps. A plan is built from what the cluster
// holds now and says what would differ; applying it makes the change and reads it back. Screens and
// subcommands share both steps. Each feature's package builds its own plans.
package change

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
)

// Plan is a change that has not been made. It has either an apply function or a Needless reason.
type Plan struct {
	// Cluster is the cluster's name.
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

	target *cluster.Cluster
	apply  ApplyFunc
	// onlyKafka says that apply changes nothing except through the Kafka client.
	onlyKafka bool
}

// ApplyFunc makes a change, reads it back, and says in a sentence what the cluster shows then.
type ApplyFunc func(ctx context.Context) (result string, err error)

// Step is one thing that a plan changes.
type Step struct{ Subject, Before, After string }

// None stands in a step for what does not exist.
const None = "none"

// New returns an empty plan with a formatted title.
func New(c *cluster.Cluster, format string, args ...any) *Plan {
	return &Plan{Cluster: c.Settings.Name, Title: fmt.Sprintf(format, args...), target: c}
}

// AddStep adds a step.
func (p *Plan) AddStep(subject, before, after string) {
	p.Steps = append(p.Steps, Step{subject, before, after})
}

// Warnf adds a warning, which is a whole sentence.
func (p *Plan) Warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// SetApply says how the change is made, over any protocol. Once apply has begun, an interruption is
// reported as leaving the outcome unknown, unless apply knows better and returns [ErrInterrupted].
func (p *Plan) SetApply(apply ApplyFunc) { p.apply, p.onlyKafka = apply, false }

// SetKafkaApply is [Plan.SetApply] for a function that changes nothing except through the Kafka client.
// The client knows whether it has sent a change, so an interruption before that has changed nothing.
func (p *Plan) SetKafkaApply(apply ApplyFunc) { p.apply, p.onlyKafka = apply, true }

// ErrInterrupted ends a change that was given up before any of it was sent.
var ErrInterrupted = errors.New("interrupted: nothing was changed")

// Apply makes the change, waits until the cluster shows it, and says what it shows.
// In read-only mode it fails with [kafka.ErrReadOnly], and never calls the apply function.
func (p *Plan) Apply(ctx context.Context) (string, error) {
	if p.Needless != "" {
		return p.Needless, nil
	}
	err := p.checkWritable(ctx)
	if ctx.Err() != nil {
		return "", ErrInterrupted
	}
	if err != nil {
		return "", err
	}
	ctx, sent := kafka.TrackChanges(ctx)
	result, err := p.apply(ctx)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() == nil:
		return "", err
	case !sent() && (p.onlyKafka || errors.Is(err, ErrInterrupted)):
		return "", ErrInterrupted
	}
	// The error says how far the change came. Only Go's words for the interruption are replaced.
	text := strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted")
	switch {
	case errors.Is(err, kafka.ErrUncertain):
	case !p.onlyKafka:
		text += "; the change may or may not have been made"
	case errors.Is(err, context.Canceled):
		text += "; a part of the change was sent before that"
	}
	return "", errors.New(text)
}

// checkWritable fails in read-only mode. A cluster can also be recognised as read-only by its brokers' addresses. The Kafka
// client reads those before any change of its own; for a change over another protocol they are read here.
func (p *Plan) checkWritable(ctx context.Context) error {
	client := p.target.Kafka
	if !p.onlyKafka && !client.ReadOnly() && p.target.Settings.Kafka.ReadOnlyIf != nil {
		if _, err := client.Brokers(ctx); err != nil {
			return fmt.Errorf("nothing was changed, since only the brokers can show whether this cluster is read-only: %w", err)
		}
	}
	if client.ReadOnly() {
		return fmt.Errorf("%w, so nothing was changed", kafka.ErrReadOnly)
	}
	return nil
}

// MaxNamed is how many items of a list a plan spells out.
const MaxNamed = 4

// Some words a list for a warning: its first items, and how many more there are.
func Some[T any](items []T) string { return evidence.Some(items, MaxNamed) }
