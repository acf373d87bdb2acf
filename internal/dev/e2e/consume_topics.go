package e2e

import (
	"strings"
	"testing"
)

// ConsumeNamesEachTopicThatItMayNotRead has one topic that the user may read, one that it may only describe, and one that it cannot see.
func (s secured) ConsumeNamesEachTopicThatItMayNotRead(t *testing.T) {
	r := s.newReader(t)
	described := s.createTopic(t, topicSpec{name: r.hidden + ".described"})
	s.fill(t, described, 0, 7)
	s.kwhere(t, "acls", "add", "--principal", r.user, "--operation", "Describe", "--topic", described).says(t, 0)
	for _, flags := range [][]string{nil, {"--sort", "time"}, {"--last", "50"}, {"--from", "-24h", "--to", "now"}} {
		args := append([]string{"-F", r.properties, "consume", r.topic, r.hidden, r.hidden + ".*", "--raw"}, flags...)
		got := runKwhere(t, args...)
		got.says(t, 3, "topic "+r.hidden+" was not read: denied: this needs Describe",
			"topic "+described+" was not read: denied: this needs Read")
		if strings.Count(got.stdout, "\n") != 7 {
			t.Errorf("the topic that may be read has 7 records: %v", got)
		}
	}
}
