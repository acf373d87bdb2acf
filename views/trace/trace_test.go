package trace

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/serde/registrytest"
	"kwhere/views/kit"
	"kwhere/views/kit/kittest"
)

func TestAKeyIsFoundBehindARegistrysFrame(t *testing.T) {
	const topic = "topic-00000"
	cluster, err := sim.Start(sim.Options{EmptyTopics: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	writer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.DefaultProduceTopic(topic))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(writer.Close)
	if err := writer.ProduceSync(t.Context(), kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x04ab", "paid")).FirstErr(); err != nil {
		t.Fatal(err)
	}
	var settings config.Settings
	settings.Kafka.Brokers = cluster.Brokers
	settings.Registry.URL = registrytest.Start(t, registrytest.Schema{ID: 1, Subject: topic + "-key", Text: `"string"`})
	screen, s := kittest.Open(t, settings, Links, func(s *kit.Session) { s.Show(kit.Key{Topic: topic, Key: []byte("other")}) })
	screen.WaitFor("has key other")
	askKey(s, kit.Topic{Name: topic})
	screen.Type("ab")
	screen.Press("enter")
	screen.WaitFor("The newest record with key ab is in", "paid", "00 00 00 00 01 04 61 62")
}
