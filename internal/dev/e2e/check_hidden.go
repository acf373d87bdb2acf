package e2e

import "testing"

func (s secured) CheckKnowsOfTopicsThatItMayNotSee(t *testing.T) {
	s.newReader(t) // for its topics
	operator := s.newUser(t)
	s.kwhere(t, "acls", "add", "--principal", operator, "--operation", "Describe", "--cluster-resource", "--yes").says(t, 0)
	// Another test's partition may be offline for a moment, which changes the exit code but not the gap.
	result := runKwhere(t, "-F", s.propertiesOf(t, operator), "check", "--wait", "0")
	if result.exit == 0 {
		t.Errorf("the check passes: %v", result)
	}
	result.says(t, result.exit, "you lack Describe on topic")
}

// Only ZooKeeper stores such a quota.
func (s secured) AQuotaOfZeroIsUnset(t *testing.T) {
	client := uniqueName(t)
	s.setQuota(t, client, "producer_byte_rate", 0)
	s.kwhere(t, "quotas", "set", "--client-id", client, "producer_byte_rate=none", "--yes").says(t, 2, "unset it")
	s.kwhere(t, "quotas", "unset", "--client-id", client, "producer_byte_rate", "--yes").says(t, 0, "0 B/s", "no quota of its own")
}
