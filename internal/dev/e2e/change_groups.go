package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func commitsByKadm(t *testing.T, admin *kadm.Client, group, topic string) map[int32]int64 {
	t.Helper()
	fetched, err := admin.FetchOffsets(stepContext(t), group)
	must(t, err)
	commits := map[int32]int64{}
	for partition, commit := range fetched[topic] {
		if commit.LeaderEpoch != -1 {
			t.Errorf("the commit in partition %d has leader epoch %d", partition, commit.LeaderEpoch)
		}
		commits[partition] = commit.At
	}
	return commits
}

func (s bothModes) ChangeCommitsAndRestoreThem(t *testing.T) {
	topic, group, admin := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t), s.admin(t)
	first := time.Now().Add(-time.Hour).Truncate(time.Second).UTC()
	var records []*kgo.Record
	for i := range 10 {
		records = append(records, &kgo.Record{Partition: 0, Timestamp: first.Add(time.Duration(i) * time.Minute)})
	}
	s.produce(t, topic, append(records, &kgo.Record{Partition: 1, Timestamp: first})...)
	reset := func(want string, args ...string) outcome {
		t.Helper()
		o := s.kwhere(t, append([]string{"groups", "reset", group, "--yes"}, args...)...).says(t, 0)
		becomes(t, "what is committed", want, func() map[int32]int64 { return commitsByKadm(t, admin, group, topic) })
		return o
	}

	reset("map[0:3]", "--topic", topic, "--partition", "0", "--to", "3").says(t, 0, "creates the group")
	undo := reset("map[0:6 1:1]", "--topic", topic, "--to", first.Add(330*time.Second).Format(time.RFC3339), "-o", "json").stdout
	reset("map[0:4 1:0]", "--topic", topic, "--shift", "-2").says(t, 0, "clamped to the start of the log: "+topic+"-1")
	reset("map[0:10 1:1]", "--topic", topic, "--to", "99").says(t, 0, "clamped to the end")
	file, restored := writeTemp(t, "undo.json", undo), "map[0:10 1:1]"
	if !s.refusedAsTooOld(t, "2.4", "groups", "reset", group, "--from-file", file) {
		restored = "map[0:3]"
		reset(restored, "--from-file", file)
	}

	undo = s.kwhere(t, "groups", "delete", group, "--yes").says(t, 0, "Deleted group").stdout
	listed, err := admin.ListGroups(stepContext(t))
	must(t, err)
	if slices.Contains(listed.Groups(), group) {
		t.Errorf("%s is still listed", group)
	}
	reset(restored, "--from-file", writeTemp(t, "undo.txt", undo))
}

func (s bothModes) ChangeWhereAJavaConsumerResumes(t *testing.T) { s.resetAcrossALeaderChange(t) }

func (s kraftMode) ChangeWhereAKIP848ConsumerResumes(t *testing.T) {
	s.resetAcrossALeaderChange(t, consumerProtocol)
}

// With leader epoch 0 in the commit, Java would take 15 for truncated and resume at 10, where that epoch ended.
func (c *cluster) resetAcrossALeaderChange(t *testing.T, settings ...string) {
	topic, group := c.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}}}), uniqueName(t)
	c.fill(t, topic, 0, 10)
	c.handOver(t, topic, "2,1")
	c.fill(t, topic, 0, 10)

	member := c.javaMember(t, group, "first", topic, settings...)
	member.waitToConsume(t, 20)
	c.kwhere(t, "groups", "reset", group, "--topic", topic, "--to", "15", "--yes").says(t, 1, "is active", "first")
	c.kwhere(t, "groups", "delete", group, "--yes").says(t, 1, "is active")
	member.stop(t)

	c.kwhere(t, "groups", "reset", group, "--topic", topic, "--to", "15", "--yes").says(t, 0, "read 5 offsets again")
	if read := c.javaMember(t, group, "second", topic, settings...).waitToConsume(t, 5); read[0].Offset != 15 {
		t.Errorf("Java resumed at %d, not at 15", read[0].Offset)
	}
}
