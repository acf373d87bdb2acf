package e2e

import (
	"maps"
	"slices"
	"testing"
)

func (s bothModes) ForgetATopicWhileTheGroupRuns(t *testing.T) { s.forgetWhileRunning(t) }

func (s kraftMode) ForgetATopicWhileAKIP848GroupRuns(t *testing.T) {
	s.forgetWhileRunning(t, consumerProtocol)
}

func (c *cluster) forgetWhileRunning(t *testing.T, settings ...string) {
	read, dropped, group := c.createTopic(t, topicSpec{}), c.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	c.fill(t, read, 0, 5)
	for _, topic := range []string{read, dropped} {
		c.kwhere(t, "groups", "reset", group, "--topic", topic, "--to", "earliest", "--yes").says(t, 0)
	}
	forget := []string{"groups", "forget", group, "--topic", dropped, "--yes"}
	if c.refusedAsTooOld(t, "2.4", forget[:5]...) {
		return
	}
	member := c.javaMember(t, group, "running", read, settings...)
	member.waitToConsume(t, 5)
	admin := c.admin(t)
	committed := func() []string {
		fetched, err := admin.FetchOffsets(stepContext(t), group)
		must(t, err)
		return slices.Sorted(maps.Keys(fetched))
	}

	c.kwhere(t, "groups", "forget", group, "--topic", read, "--yes").says(t, 1, "still reads", "running")
	c.kwhere(t, append(forget, "--read-only")...).says(t, 1, "read-only")
	c.kwhere(t, append(forget, "--dry-run")...).says(t, 0, "dry run")
	expectSame(t, "the topics with commits", []string{read, dropped}, committed())
	c.kwhere(t, append(forget, "-o", "json")...).says(t, 0, `"partition":1,"committed":0,"new_offset":null`, "Removed 2 commits")
	expectSame(t, "the topics with commits", []string{read}, committed())
	c.fill(t, read, 0, 1)
	member.waitToConsume(t, 6)
}

func (s secured) ADrainKnowsOfTopicsThatItMayNotSee(t *testing.T) {
	r, operator := s.newReader(t), s.newUser(t)
	if s.refusedAsTooOld(t, "2.4", "brokers", "drain", "1") {
		return
	}
	for _, command := range [][]string{{"drain", "1"}, {"balance"}, {"moves"}} {
		runKwhere(t, slices.Concat([]string{"-F", r.properties, "brokers"}, command)...).says(t, 1, "needs Describe on the cluster")
	}
	runKwhere(t, "-F", r.properties, "groups", "forget", r.group, "--topic", r.topic, "--yes").says(t, 1, "needs Delete on group")
	runKwhere(t, "-F", r.properties, "groups", "forget", r.group, "--topic", r.hidden, "--yes").says(t, 1, "needs Describe on topic")

	s.kwhere(t, "acls", "add", "--principal", operator, "--operation", "Alter", "--cluster-resource", "--yes").says(t, 0)
	properties := s.propertiesOf(t, operator)
	// Other tests may open their topics to everyone, and one broker has nowhere to move those.
	runKwhere(t, "-F", properties, "brokers", "drain", "1", "--partly", "--yes").
		says(t, 3, "broker 1 has replicas that stay", "lack Describe")
	runKwhere(t, "-F", properties, "brokers", "balance", "--yes").says(t, 3, "neither counted nor moved")
	runKwhere(t, "-F", properties, "brokers", "elect", "--yes").says(t, 3, "lack Describe")
}
