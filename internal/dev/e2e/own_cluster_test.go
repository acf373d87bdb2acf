package e2e

import (
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"kwhere/internal/demo/apache"
)

// startCluster is for a top-level test that needs settings of its own. Such a test must not be parallel.
func startCluster(t *testing.T, options apache.Options) *cluster {
	t.Helper()
	install(t, options.Version)
	c := new(cluster)
	must(t, c.start(t, options))
	return c
}

// KRaft has an authorizer of its own. Everyone is anonymous here, so the cluster works only by the default.
func TestACLsUnderKRaft(t *testing.T) {
	c := startCluster(t, apache.Options{Version: apache.KRaftVersion, Brokers: 1, Properties: map[string]string{
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
	}})
	c.kwhere(t, "acls", "check", "--principal", "ANONYMOUS", "--topic", "unguarded").
		says(t, 3, "open to all if allow.everyone.if.no.acl.found is true")
	c.kwhere(t, "acls", "add", "--principal", "alice", "--producer", "--topic", "unguarded").says(t, 2, "shuts everyone else out", "--yes")
	c.addAndDeleteRules(t)
	c.checkGroupOfAHiddenTopic(t)
	c.compareVerdicts(t, "User:ANONYMOUS", c.client(t))
}

func TestClusterOptions(t *testing.T) {
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer proxy.Close()
	c := startCluster(t, apache.Options{
		Version:    apache.ZooKeeperVersion,
		Brokers:    1,
		Properties: map[string]string{"broker.rack": `Zoë\1`},
		Listeners:  []apache.Listener{{Name: "OTHER", Protocol: "PLAINTEXT"}},
		Advertise:  func(int, string) string { return proxy.Addr().String() },
	})

	server, chroot, _ := strings.Cut(c.ZooKeeper, "/")
	conn, _, err := zk.Connect([]string{server}, maxWait, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	defer conn.Close()
	znode, _, err := conn.Get("/" + chroot + "/brokers/ids/1")
	must(t, err)
	broker := jsonLines[struct {
		Rack      string
		Endpoints []string
	}](t, string(znode))[0]
	want := []string{"PLAINTEXT://" + proxy.Addr().String(), "OTHER://" + c.Addresses("OTHER")[0]}
	if broker.Rack != `Zoë\1` || !slices.Equal(broker.Endpoints[:2], want) {
		t.Errorf("the broker registered as %s, want the endpoints %v", znode, want)
	}

	must(t, c.Close())
	for _, address := range []string{server, c.Brokers[0]} {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Errorf("%s still listens after Close", address)
		}
	}
}
