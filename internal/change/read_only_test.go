package change

import (
	"errors"
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestAClientThatRecognisesItsBrokersSendsNotEvenItsFirstChange(t *testing.T) {
	r := plantest.New(t, nil)
	for name, send := range map[string]func(*kafka.Client) error{
		"to the controller": func(c *kafka.Client) error { return c.DeleteTopic(t.Context(), "t") },
		"to a coordinator":  func(c *kafka.Client) error { return c.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "t"}: 0}) },
	} {
		client := kafka.NewClient(kafka.Config{Brokers: r.Sim.Brokers, ReadOnlyIf: func([]kafka.Broker) bool { return true }})
		if err := send(client); !errors.Is(err, kafka.ErrReadOnly) || errors.Is(err, kafka.ErrUncertain) {
			t.Errorf("%s: %v", name, err)
		}
		client.Close()
	}
}
