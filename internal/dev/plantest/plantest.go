// Package plantest runs plans on a simulated cluster, for the tests of the packages that make them.
package plantest

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
)

// Rig is a simulated cluster with the topics t and other, of one partition each.
type Rig struct {
	*testing.T
	Sim     *sim.Cluster
	Cluster *cluster.Cluster
}

// Plan is any feature's plan.
type Plan interface {
	Apply(context.Context) (string, error)
}

// New starts a rig whose topic t has the given overrides, and makes the test parallel.
func New(t *testing.T, configs map[string]string) Rig { return NewWith(t, sim.Options{}, configs) }

// NewWith is [New] with options for the simulation.
func NewWith(t *testing.T, options sim.Options, configs map[string]string) Rig {
	t.Parallel()
	r := Rig{T: t}
	var err error
	r.Sim, err = sim.Start(options)
	r.Check(err)
	t.Cleanup(func() { _ = r.Sim.Close() })
	r.Check(r.Sim.CreateTopic("t", 1, configs))
	r.Check(r.Sim.CreateTopic("other", 1, nil))
	r.Cluster, err = cluster.Open(config.Settings{Name: "test", Kafka: kafka.Config{Brokers: r.Sim.Brokers}})
	r.Check(err)
	t.Cleanup(r.Cluster.Close)
	return r
}

// Check ends the test on an error.
func (r Rig) Check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Must takes what a planner returns, and gives the plan to a rig that has checked the error: Must(Delete(...))(r).
func Must[P Plan](plan P, err error) func(Rig) P {
	return func(r Rig) P {
		r.Helper()
		r.Check(err)
		return plan
	}
}

// Applied takes what a planner returns, applies the plan, and returns its result.
func (r Rig) Applied(plan Plan, err error) string {
	r.Helper()
	r.Check(err)
	result, err := plan.Apply(r.Context())
	r.Check(err)
	return result
}

// Refused expects applying a plan to fail with a text.
func (r Rig) Refused(plan Plan, want string) {
	r.Helper()
	_, err := plan.Apply(r.Context())
	r.Fails(want)(plan, err)
}

// Fails returns a function that takes what a planner returns, and expects an error with a text.
func (r Rig) Fails(want string) func(Plan, error) {
	return func(_ Plan, err error) {
		r.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			r.Errorf("got %v, want %q", err, want)
		}
	}
}

// Produce writes records to topic t, a batch for each.
func (r Rig) Produce(count int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.Sim.Brokers...), kgo.DefaultProduceTopic("t"), kgo.ProducerLinger(0))
	r.Check(err)
	defer client.Close()
	for range count {
		r.Check(client.ProduceSync(r.Context(), kgo.StringRecord("v")).FirstErr())
	}
}
