package views

import (
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/views/kit"
)

func TestLookingOnlyReadsEvenOutsideReadOnlyMode(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{Kafka: []kfake.Opt{kfake.AllowAutoTopicCreation()}})
	check(t, simulated.CreateTopic("orders", 1, nil))
	client, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("orders"))
	check(t, err)
	check(t, client.ProduceSync(t.Context(), kgo.StringRecord("paid")).FirstErr())
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 0, -1)
	check(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), "g", offsets))
	client.Close()

	var asked sync.Map
	simulated.Kafka.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		name := kmsg.NameForKey(req.Key())
		if metadata, ok := req.(*kmsg.MetadataRequest); ok && metadata.AllowAutoTopicCreation {
			name = "auto-creation"
		}
		asked.Store(name, true)
		return nil, nil, false
	})
	screen, x := explore(t, settings)
	follow(screen, []string{
		"?▸ orders", "enter", "?g nobody 1", "c", "?cleanup.policy", "esc", "m", "?paid", "esc", "P", "?→ orders-0", "esc esc",
		"2", "?▸ g", "enter", "?orders-0", "3", "?log directories", "4", "?is the controller",
	})
	x.session.Show(kit.Topic{Name: "odrers"})
	screen.WaitFor("odrers does not exist")

	for key := range asked.Range {
		switch name := key.(string); {
		// Not FindCoordinator, which creates __consumer_offsets on a new cluster, nor ShareFetch, which takes records from a group.
		case name == "ApiVersions", name == "Metadata", name == "Fetch", name == "OffsetFetch":
		case strings.Contains(name, "Describe"), strings.HasPrefix(name, "List"):
		default:
			t.Errorf("looking asked for %s", name)
		}
	}
}
