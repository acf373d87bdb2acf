package views

import (
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

func TestSortingALargeClusterReadsTheTopicsOffScreen(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	for i := range 250 {
		check(t, simulated.CreateTopic(fmt.Sprintf("topic-%03d", i), 10, nil))
	}
	producer, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("topic-200"))
	check(t, err)
	defer producer.Close()
	write := func() { check(t, producer.ProduceSync(t.Context(), kgo.StringRecord("paid")).FirstErr()) }
	write()
	var held atomic.Bool
	release := make(chan struct{})
	simulated.Kafka.ControlKey(int16(kmsg.DescribeLogDirs), func(kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		if held.Load() {
			simulated.Kafka.SleepControl(func() { <-release })
		}
		return nil, nil, false
	})

	screen, _ := explore(t, settings)
	screen.WaitFor("2,500 partitions", "▸ topic-000 10 3 0/s 0 B")
	held.Store(true)
	screen.Press("<", "<")
	screen.WaitFor("not complete yet: reading the sizes of all topics")
	held.Store(false)
	close(release)
	screen.WaitFor("▸ topic-200")
	screen.WaitGone("not complete yet")

	producer.Close()
	producer, err = kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("topic-100"))
	check(t, err)
	defer producer.Close()
	screen.Press("<")
	screen.WaitUntil("the only busy topic on top", func(shown string) bool {
		write()
		return busyOnTop.MatchString(shown)
	})
}

var busyOnTop = regexp.MustCompile(`WRITES.*\n[ ▸]*topic-100 `)

func TestSortingAndProblemsReadTheGroupsOffScreen(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	client, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("orders"))
	check(t, err)
	defer client.Close()
	check(t, client.ProduceSync(t.Context(), kgo.StringRecord("paid")).FirstErr())
	for i := range 300 {
		var offsets kadm.Offsets
		committed := int64(1)
		if i == 280 {
			committed = 0
		}
		offsets.AddOffset("orders", 0, committed, -1)
		check(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), fmt.Sprintf("group-%03d", i), offsets))
	}
	for key, want := range map[string]string{"<": "▸ group-280 offsets only Empty 0 1", "!": "only problems · 1 of 300"} {
		screen, _ := explore(t, settings)
		screen.Press("2")
		screen.WaitFor("group-000 offsets only Empty 0 0")
		screen.Press(key)
		screen.WaitFor(want)
		screen.WaitGone("not complete yet")
	}
}
