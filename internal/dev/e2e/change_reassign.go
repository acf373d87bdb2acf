package e2e

import (
	"crypto/rand"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// heavyTopic is on broker 1. A throttled follower still gets about a megabyte every ten seconds.
func (c *cluster) heavyTopic(t *testing.T) string {
	t.Helper()
	topic := c.createTopic(t, topicSpec{assignment: [][]int32{{1}}, configs: map[string]string{"segment.ms": "3600000"}})
	records := make([]*kgo.Record, 16)
	for i := range records {
		records[i] = &kgo.Record{Value: make([]byte, 600_000)}
		_, _ = rand.Read(records[i].Value) // never fails
	}
	c.produce(t, topic, records...)
	return topic
}

func throttledBrokers(t *testing.T, admin *kadm.Client) (ids []string) {
	t.Helper()
	for id := range int32(3) {
		configs, err := admin.DescribeBrokerConfigs(stepContext(t), id+1)
		must(t, err)
		for _, config := range configs[0].Configs {
			if strings.HasSuffix(config.Key, "replication.throttled.rate") && config.Source == kmsg.ConfigSourceDynamicBrokerConfig {
				ids = append(ids, configs[0].Name)
			}
		}
	}
	return ids
}

// Rates are shared by all topics, so no other test may throttle.
func (s bothModes) ChangeReplicasUnderAThrottle(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	kept, cancelled, client, admin := s.heavyTopic(t), s.heavyTopic(t), s.client(t), s.admin(t)
	if s.refusedAsTooOld(t, "2.4", "topics", "reassign", kept, "--to", "2") {
		return
	}
	expect := func(topic, replicas, overrides, rates string) {
		t.Helper()
		becomes(t, "the replicas", replicas, func() []int32 { return describedByFranz(t, client, topic).Partitions[0].Replicas })
		becomes(t, "the config", overrides, func() map[string]string { return overridesByKadm(t, admin, topic) })
		becomes(t, "the brokers with each rate", rates, func() []string { return throttledBrokers(t, admin) })
	}
	const plain = "map[segment.ms:3600000]"
	const throttled = "map[follower.replication.throttled.replicas:0:2 leader.replication.throttled.replicas:0:1 segment.ms:3600000]"

	overtaken := openKwhere(t, "-b", s.bootstrap(), "topics", "reassign", cancelled, "--to", "3", "--throttle", "2KiB")
	overtaken.waitFor("[y/N]")

	term := openKwhere(t, "-b", s.bootstrap(), "topics", "reassign", kept, "--to", "2", "--throttle", "1KiB")
	term.waitFor("9.2 MiB will be copied", "[y/N]")
	term.typeText("y")
	term.press("enter")
	term.waitFor("1 partition moving", "of 9.2 MiB copied, throttled")
	term.press("ctrl+c")
	term.waitFor("the moves go on")
	if code := term.exitCode(); code != 1 {
		t.Errorf("exit %d after an interruption", code)
	}
	expect(kept, "[2 1]", throttled, "[1 1 2 2]")
	overtaken.refuses("y", "the throttle of broker 1 has become 1 KiB/s")
	expect(cancelled, "[1]", plain, "[1 1 2 2]")
	s.kwhere(t, "topics", "reassign", kept, "-o", "json").says(t, 0, `"from":[1],"to":[2]`)
	s.kwhere(t, "topics", "reassign", kept, "--to", "3", "--yes").says(t, 1, "is moving to 2 already")
	s.kwhere(t, "topics", "reassign", kept, "--cancel", "--yes", "--read-only").says(t, 1, "read-only")

	s.kwhere(t, "topics", "reassign", cancelled, "--to", "3", "--throttle", "2KiB", "--detach", "--yes").
		says(t, 0, "Broker 1 keeps its throttle")
	becomes(t, "the brokers with each rate", "[1 1 2 2 3 3]", func() []string { return throttledBrokers(t, admin) })
	s.kwhere(t, "topics", "reassign", cancelled, "--cancel", "--yes").
		says(t, 0, "Cancelled the move of 1 partition", "stays on broker 1, for topic "+kept)
	expect(cancelled, "[1]", plain, "[1 1 2 2]")
	expect(kept, "[2 1]", throttled, "[1 1 2 2]")

	s.kwhere(t, "topics", "reassign", kept, "--to", "2", "--throttle", "1GiB", "--yes").
		says(t, 0, "under way", "are in place. The throttle is cleared.")
	expect(kept, "[2]", plain, "[]")
}
