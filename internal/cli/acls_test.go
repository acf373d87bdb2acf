package cli

import (
	"testing"

	"kwhere/internal/demo/sim"
)

func TestRulesFromAZooKeeperThatKRaftReplacedAreNotTheWholeAnswer(t *testing.T) {
	simulated := simulate(t)
	simulated.ZK.Set(sim.Chroot+"/kafka-acl/Topic/orders",
		[]byte(`{"version":1,"acls":[{"principal":"User:alice","permissionType":"Allow","operation":"Read","host":"*"}]}`))
	simulated.StopBrokers()
	flags := []string{"-z", simulated.ZooKeeper, "acls"}
	run(t, "", flags...).expect(t, exitDone, "the rules come from ZooKeeper")
	// Nothing tells whether a topic without rules is open to all.
	run(t, "", append(flags, "check", "--principal", "alice", "--topic", "payments")...).expect(t, exitPartial, "may decide otherwise")

	simulated.ZK.Set(sim.Chroot+"/controller", []byte(`{"version":2,"brokerid":3000,"kraftControllerEpoch":4}`))
	run(t, "", flags...).expect(t, exitPartial, "moved to KRaft")
}
