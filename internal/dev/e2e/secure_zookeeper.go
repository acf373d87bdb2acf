package e2e

import (
	"io"
	"log"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
)

func (s secured) ZooKeeperTakesACertificateAndADigest(t *testing.T) {
	hosts, _, _ := strings.Cut(s.ZooKeeper, "/")
	conn, _, err := zk.Connect([]string{hosts}, maxWait, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	defer conn.Close()
	path := "/" + uniqueName(t)
	_, err = conn.Create("/kafka"+path, []byte("guarded"), 0, zk.DigestACL(zk.PermAll, "ops", "s3cret"))
	must(t, err)

	identity := s.authority.Issue(t, "ops")
	flags := []string{"-z", s.secureZooKeeper, "-F",
		writeProperties(t, s.passwordLines("PLAIN", adminUser, passwordOf(adminUser))[1:], []string{
			"zookeeper.ssl.client.enable=true",
			"zookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty",
			"zookeeper.ssl.truststore.location=" + filepath.ToSlash(s.authorityFile),
			"zookeeper.ssl.keystore.location=" + filepath.ToSlash(writeTemp(t, "ops.pem", identity.KeyPEM()+identity.CertificatePEM())),
		})}
	got := runKwhere(t, append(flags, "-X", "zookeeper.digest=ops:s3cret", "zk", "get", path)...)
	if !strings.Contains(got.ok(t), "guarded") {
		t.Error(got)
	}
	refused(t, runKwhere(t, append(flags, "-X", "zookeeper.digest=ops:s3cret-but-wrong", "zk", "get", path)...), path)
	// With no broker given, the listener that fits the security protocol is found there.
	s.writesAndReads(t, s.createTopic(t, topicSpec{}), flags...)
}
