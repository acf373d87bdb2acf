package views

import (
	"fmt"
	"testing"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
)

func init() {
	trips["check"] = []frame{{"check", []string{"?orders", "8", "?read at"}}}
	pages = append(pages, page{"Check", []string{"8", "?▸ error broker-down"}})
}

func TestAFindingLeadsToItsPlaceAndItsRemedy(t *testing.T) {
	t.Parallel()
	simulated, err := sim.Start(sim.Options{})
	check(t, err)
	t.Cleanup(func() { _ = simulated.Close() })
	screen, _ := explore(t, config.Settings{Kafka: kafka.Config{Brokers: simulated.Brokers}})
	screen.Resize(80, 24)
	follow(screen, []string{"8", "?Nothing is wrong"})

	check(t, simulated.CreateTopic("risky", 1, map[string]string{"unclean.leader.election.enable": "true"}))
	for i := range 7 {
		check(t, simulated.CreateTopic(fmt.Sprint("short-", i), 2, map[string]string{"min.insync.replicas": "2"}))
		check(t, simulated.SetISR(fmt.Sprint("short-", i), 1, 1))
	}
	follow(screen, []string{"r", "?7 errors", "?read at", "?▸ error under-min-isr 7 topics", "?whose writes fail",
		"enter", "?short-6", "j", "?short-1: fewer than 2", "enter", "?2 partitions", "esc esc", "?7 topics",
		"j", "?risky: unclean", "enter", "?retention.ms", "esc", "?risky: unclean", "e", "?enable of topic risky"})
	follow(screen, []string{"esc"})

	simulated.StopBrokers()
	follow(screen, []string{"r", "?stale", "?7 topics"})
}
