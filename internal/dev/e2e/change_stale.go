package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// refuses confirms the plan on screen, which must then fail for the reason.
func (term terminal) refuses(answer, reason string) {
	term.t.Helper()
	term.typeText(answer)
	term.press("enter")
	term.waitFor(reason)
	if code := term.exitCode(); code != 1 {
		term.t.Errorf("exit %d after %q", code, reason)
	}
}

// deleteTopic returns once no broker knows the topic, and its name is free.
func (c *cluster) deleteTopic(t *testing.T, topic string) {
	t.Helper()
	client, admin := c.client(t), c.admin(t)
	_, err := admin.DeleteTopic(stepContext(t), topic)
	must(t, err)
	eventually(t, func() error {
		if err := c.everyBrokerSees(t.Context(), client, []string{topic}, func(seen kmsg.MetadataResponseTopic) error {
			if seen.ErrorCode != kerr.UnknownTopicOrPartition.Code {
				return fmt.Errorf("%s is still known", topic)
			}
			return nil
		}); err != nil {
			return err
		}
		checked, err := admin.ValidateCreateTopics(t.Context(), 1, 1, nil, topic)
		return errors.Join(err, checked.Error())
	})
}

// The new topic has the old one's leader and epoch, and more records, so only its id tells them apart.
func (s bothModes) ChangeNothingInATopicCreatedAgain(t *testing.T) {
	s.needKafka(t, "2.8", "topic ids")
	spec := topicSpec{name: uniqueName(t), assignment: [][]int32{{1}}}
	s.overtakePlans(t, s.createTopic(t, spec), "was deleted and created again", func() {
		s.deleteTopic(t, spec.name)
		s.fill(t, s.createTopic(t, spec), 0, 8)
	})
}

func (s bothModes) ChangeNothingInATopicThatGrew(t *testing.T) {
	topic, client := s.createTopic(t, topicSpec{}), s.client(t)
	s.overtakePlans(t, topic, "has grown to 3 partitions", func() {
		grown, err := s.admin(t).UpdatePartitions(stepContext(t), 3, topic)
		must(t, errors.Join(err, grown.Error()))
		eventually(t, func() error {
			return s.everyBrokerSees(t.Context(), client, []string{topic}, func(seen kmsg.MetadataResponseTopic) error {
				if len(seen.Partitions) != 3 {
					return fmt.Errorf("%s has %d partitions", topic, len(seen.Partitions))
				}
				return nil
			})
		})
	})
}

// overtakePlans changes a topic while a purge and a reset of it wait to be confirmed.
func (c *cluster) overtakePlans(t *testing.T, topic, reason string, change func()) {
	group, admin := uniqueName(t), c.admin(t)
	c.fill(t, topic, 0, 5)
	c.commitAt(t, group, topic, map[int32]int64{0: 2})
	purge := openKwhere(t, "-b", c.bootstrap(), "topics", "purge", topic)
	purge.waitFor("offsets 0 to 4", "type "+topic)
	reset := openKwhere(t, "-b", c.bootstrap(), "groups", "reset", group, "--topic", topic, "--to", "latest")
	reset.waitFor("will skip 3 offsets", "[y/N]")

	change()
	purge.refuses(topic, reason)
	reset.refuses("y", reason)

	if got := c.kcat(t, "", "-C", "-e", "-t", topic, "-p", "0", "-c", "1", "-f", "%o").ok(t); got != "0" {
		t.Errorf("kcat starts at offset %q", got)
	}
	// Kafka drops the commits in a deleted topic, in its own time.
	if commits := commitsByKadm(t, admin, group, topic); len(commits) > 0 && commits[0] != 2 {
		t.Errorf("the reset committed %v", commits)
	}
}
