package topics

import (
	"testing"

	"kwhere/kafka"
)

func TestADeniedTopicHasNoFigures(t *testing.T) {
	if cell := figure(topicRow{Topic: &kafka.Topic{Err: kafka.ErrDenied}}, 0).String(); cell != "denied" {
		t.Errorf("a denied topic has %s partitions", cell)
	}
}
