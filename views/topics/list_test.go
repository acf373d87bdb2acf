package topics

import (
	"testing"

	"kwhere/kafka"
)

func TestADeniedTopicHasNoFigures(t *testing.T) {
	if cell := (topicRow{Topic: &kafka.Topic{Err: kafka.ErrDenied}}).figure(0).String(); cell != "denied" {
		t.Errorf("a denied topic has %s partitions", cell)
	}
}
