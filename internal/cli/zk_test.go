package cli

import (
	"strings"
	"testing"

	"kwhere/internal/demo/zkserver"
)

func startZnodes(t *testing.T) *zkserver.Server {
	t.Helper()
	server, err := zkserver.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.SetEphemeral("/kafka/brokers/ids/10", []byte(`{"endpoints":["SSL://b:9093"]}`))
	server.SetEphemeral("/kafka/brokers/ids/2", []byte(`{"endpoints":["SSL://a:9093"]}`))
	server.Set("/kafka/config/users/alice", []byte(`{"config":{"SCRAM-SHA-256":"salt=S3CR3T"}}`))
	server.Set("/kafka/odd/null", nil)
	server.Set("/kafka/odd/empty", []byte{})
	server.Set("/kafka/odd/binary", []byte{0xff, 0})
	server.Set("/kafka/odd/escape", []byte("a\x1b[2Jb"))
	return server
}

func TestZKList(t *testing.T) {
	server := startZnodes(t)
	rows := rowsOf[znodeRow](t,
		run(t, "", "-z", server.Addr(), "zk", "ls", "brokers/ids", "-o", "json").expect(t, exitDone, "using the chroot /kafka"))
	if len(rows) != 2 || rows[0].Path != "/brokers/ids/2" || !*rows[0].Ephemeral || *rows[1].Summary != "broker 10 at SSL://b:9093" {
		t.Errorf("got %+v", rows)
	}

	server.Deny("/kafka/config", "")
	got := run(t, "", "-z", server.Addr(), "zk", "ls", "-o", "csv").expect(t, exitPartial, "denies reading /kafka/config")
	if !strings.Contains(got.stdout, "\nconfig,/config,,,,,,,,\nodd,/odd,4,") {
		t.Errorf("got %s", got.stdout)
	}
}

func TestZKGet(t *testing.T) {
	addr := startZnodes(t).Addr() + "/kafka"
	for _, c := range []struct{ path, format, ending string }{
		{"/odd/null", "json", `"masked":false,"data":null}`},
		{"/odd/empty", "json", `"masked":false,"data":""}`},
		{"/odd/binary", "json", `"masked":false,"data_b64":"/wA="}`},
		{"/odd/null", "table", "(no data)"},
		{"/odd/empty", "table", "(empty)"},
		{"/odd/binary", "table", "(base64) /wA="},
		{"/odd/escape", "table", "[2Jb"},
		{"/config/users/alice", "table", "SCRAM-SHA-256=[hidden]\n\n" + `{"config":{"SCRAM-SHA-256":"[hidden]"}}`},
		{"/config/users/alice", "csv", `,true,"{""config"":{""SCRAM-SHA-256"":""[hidden]""}}"`},
	} {
		got := run(t, "", "-z", addr, "zk", "get", c.path, "-o", c.format).expect(t, exitDone).stdout
		if !strings.HasSuffix(got, c.ending+"\n") || strings.Contains(got, "\x1b") {
			t.Errorf("%s as %s: %q does not end in %q", c.path, c.format, got, c.ending)
		}
	}
}

func TestZKMistakes(t *testing.T) {
	addr := startZnodes(t).Addr()
	run(t, "", "zk", "ls").expect(t, exitUsage, "no ZooKeeper given")
	run(t, "", "-z", addr, "zk").expect(t, exitUsage, "zk ls")
	run(t, "", "-z", addr, "zk", "rm", "/").expect(t, exitUsage, `"rm"`)
	run(t, "", "-z", addr, "zk", "get", "/../x").expect(t, exitUsage, "not a valid znode name")
	run(t, "", "-z", addr, "zk", "get", "/kafka/odd").expect(t, exitFailed,
		"/kafka/kafka/odd is not found", "relative to the chroot /kafka")
	run(t, "", "-z", addr+"/kafak", "zk", "ls").expect(t, exitFailed, "connect to "+addr+"/kafka")
}
