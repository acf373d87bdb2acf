package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// commitEverySecond acts as an idle consumer that has called assign(). It returns after the second commit.
func commitEverySecond(t *testing.T, admin *kadm.Client, group, topic string, offset int64) (stop func()) {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, offset, -1)
	ticker := time.NewTicker(time.Second)
	must(t, admin.CommitAllOffsets(stepContext(t), group, offsets))
	<-ticker.C
	must(t, admin.CommitAllOffsets(stepContext(t), group, offsets))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				_ = admin.CommitAllOffsets(t.Context(), group, offsets) // a failure shows as a reset that is not refused
			}
		}
	})
	stop = func() { cancel(); running.Wait(); ticker.Stop() }
	t.Cleanup(stop)
	return stop
}

func (s bothModes) ChangeNoGroupWhileCommitsArrive(t *testing.T) {
	topic, group, admin := s.createTopic(t, topicSpec{partitions: 1}), uniqueName(t), s.admin(t)
	s.fill(t, topic, 0, 5)
	stop := commitEverySecond(t, admin, group, topic, 5)
	reset := []string{"groups", "reset", group, "--topic", topic, "--to", "earliest", "--yes"}
	s.kwhere(t, reset...).says(t, 1, "commits still arrive", "stop it first")
	s.kwhere(t, "groups", "delete", group, "--yes").says(t, 1, "commits still arrive", "stop it first")
	stop()
	s.kwhere(t, reset...).says(t, 0, "read 5 offsets again")
}

func (s secured) AResetThatIsUndoneFails(t *testing.T) {
	r := s.newReader(t)
	commitEverySecond(t, s.admin(t), r.group, r.topic, 2)
	runKwhere(t, "-F", r.properties, "groups", "reset", r.group, "--topic", r.topic, "--to", "0", "--yes").says(t, 1, "commit")
}

func (s kraftMode) ChangeAsTheFilesOfKafkasToolsSay(t *testing.T) {
	topic, group, admin := s.createTopic(t, topicSpec{assignment: [][]int32{{1}, {1}}}), uniqueName(t), s.admin(t)
	other := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}})
	s.fill(t, topic, 0, 5)
	tool := func(class string, args ...string) string {
		o := runCommand(t, s.Tool(stepContext(t), "org.apache.kafka.tools."+class,
			append(args, "--bootstrap-server", s.bootstrap())...), "")
		return o.ok(t)
	}

	s.kwhere(t, "groups", "reset", group, "--topic", topic, "--to", "3", "--yes").says(t, 0)
	described := tool("consumer.group.ConsumerGroupCommand", "--describe", "--group", group)
	s.kwhere(t, "groups", "delete", group, "--yes").says(t, 0)
	s.kwhereWithInput(t, described, "groups", "reset", group, "--from-file", "-", "--yes").says(t, 0)
	expectSame(t, "the commits", map[int32]int64{0: 3, 1: 0}, commitsByKadm(t, admin, group, topic))

	list := writeTemp(t, "topics.json", fmt.Sprintf(`{"version":1,"topics":[{"topic":%q},{"topic":%q}]}`, topic, other))
	generated := tool("reassign.ReassignPartitionsCommand", "--generate", "--topics-to-move-json-file", list, "--broker-list", "2")
	s.kwhereWithInput(t, generated, "topics", "reassign", "--from-file", "-", "--yes").says(t, 2, "two assignments")
	proposed := generated[strings.Index(generated, "Proposed"):]
	s.kwhereWithInput(t, proposed, "topics", "reassign", "--from-file", "-", "--watch", "--yes").says(t, 0, "Moving 3 partitions")
	client := s.client(t)
	for _, name := range []string{topic, other} {
		becomes(t, "the replicas", "[2]", func() []int32 { return describedByFranz(t, client, name).Partitions[0].Replicas })
	}
}
