package cli

import (
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/config/configfile"
)

func TestACopyOnASavedClusterThatGrowsIsCatchingUp(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	home, away := consumed{T: t, Cluster: simulate(t), topic: "a"}, consumed{T: t, Cluster: simulate(t), topic: "a"}
	for _, c := range []*consumed{&home, &away} {
		c.check(c.CreateTopic("a", 1, nil))
		c.writer = c.client()
	}
	home.check(configfile.Add(configfile.Cluster{Name: "standby", Brokers: away.Brokers[0]}))
	home.writeWords(home.writer, 0, "1 2 3 4")
	away.writeWords(away.writer, 0, "1 2")
	var once sync.Once
	home.Kafka.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) { // both ends are fixed by now
		once.Do(func() {
			if err := away.writer.ProduceSync(t.Context(), kgo.StringRecord("3")).FirstErr(); err != nil {
				t.Error(err)
			}
		})
		return nil, nil, false
	})
	home.onTopic("compare", "a", "--with", "standby", "--wait", "1m", "--timeout", "1m").
		expect(t, exitDone, "a on standby lacks the last 2 records", "catching up")
	away.writeWords(away.writer, 0, "4")
	home.onTopic("compare", "a", "--with", "standby").expect(t, exitDone, "equal: 4 records")
}

func TestTopicsWithNoRecordLeftInCommonAreNotCalledAlike(t *testing.T) {
	t.Parallel()
	simulated := simulate(t)
	a, b := consumed{T: t, Cluster: simulated, topic: "a"}, consumed{T: t, Cluster: simulated, topic: "b"}
	for _, c := range []*consumed{&a, &b} {
		c.check(c.CreateTopic(c.topic, 1, nil))
		c.writer = c.client()
	}
	a.writeWords(a.writer, 0, "1 2")
	b.writeWords(b.writer, 0, "8 9")
	a.command("topics", "purge", "b", "--before", "latest", "--yes").expect(t, exitDone)
	a.onTopic("compare", "b", "--complete").expect(t, exitPartial, "no record is left in both")
}
