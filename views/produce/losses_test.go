package produce

import (
	"context"
	"testing"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka/producer"
	"kwhere/views/kit"
	"kwhere/views/kit/kittest"
)

func TestLeavingCountsRecordsThatTheProducerNeverTook(t *testing.T) {
	cluster, err := sim.Start(sim.Options{EmptyTopics: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	var settings config.Settings
	settings.Kafka.Brokers = cluster.Brokers
	screen, s := kittest.Open(t, settings, Links, func(s *kit.Session) { s.Shell.Push(consoleFor(s, "topic-00000")) })
	shared, err := senderOf(s)
	if err != nil {
		t.Fatal(err)
	}
	building, finish := context.WithCancel(t.Context())
	defer finish()
	shared.Burst(3, func(int) (producer.Record, error) {
		<-building.Done()
		return producer.Record{Topic: "missing"}, nil
	})
	left := false
	s.Leave(func() { left = true })
	screen.WaitFor("has 3 records that no broker has confirmed")
	screen.Press("f")
	finish()
	screen.WaitFor("Not all were delivered", "3 failed")
	if left {
		t.Error("it left without a word")
	}
}
