package cli

import "testing"

func TestNoTransactionBesideAnOfflinePartitionIsAPartialAnswer(t *testing.T) {
	t.Parallel()
	c := consumed{T: t, Cluster: simulate(t), topic: "t"}
	c.check(c.CreateTopic("t", 2, nil))
	c.command("transactions", "--open").expect(t, exitDone)
	c.check(c.SetLeader("t", 1, -1))
	c.command("transactions", "--open").expect(t, exitPartial, "t-1 has no leader")
}
