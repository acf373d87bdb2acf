package cli

import (
	"os"
	"strings"
	"testing"

	"kwhere/internal/config/configfile"
)

func TestNamedClusters(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KWHERE_TEST_ID", "hunter2")
	_, brokers := simulateTopic(t, 1)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("client.properties", []byte("acks=many\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "", "clusters").expect(t, exitDone, "names no cluster yet")
	run(t, "", "clusters", "add", "prod", brokers, "--read-only", "--color", "red", "--from-env", "client.id=KWHERE_TEST_ID").
		expect(t, exitDone, "added prod")
	run(t, "", "clusters", "add", "test", brokers, "-F", "client.properties").expect(t, exitDone)
	run(t, "", "clusters", "default", "prod").expect(t, exitDone)
	t.Chdir(t.TempDir())

	rows := rowsOf[clusterRow](t, run(t, "", "clusters", "-o", "json").expect(t, exitDone))
	if len(rows) != 2 || !rows[0].Default || !rows[0].ReadOnly || *rows[0].Color != "red" || len(rows[0].Brokers) != 3 || rows[1].ReadOnly {
		t.Errorf("the clusters are %+v", rows)
	}
	if saved, _ := os.ReadFile(configfile.Path()); strings.Contains(string(saved), "hunter2") {
		t.Errorf("the variable's value was saved:\n%s", saved)
	}
	run(t, "x\n", "produce", "t", "--read-only=false").expect(t, exitFailed, "read-only")
	run(t, "", "-c", "test", "partitions", "t").expect(t, exitDone)
	run(t, "x\n", "-c", "test", "produce", "t").expect(t, exitUsage, "client.properties: line 1: acks=many")
	run(t, "x\n", brokers, "produce", "t", "-X", "transactional.id=a").expect(t, exitUsage, "writes no transactions")
	run(t, "x\n", "-c", "test", "produce", "t", "-X", "request.required.acks=1").expect(t, exitDone)
	run(t, "", "-c", "test", brokers, "topics").expect(t, exitUsage, "-c cannot go with -b")
	for _, flag := range []string{"-b", "-z", "-c", "-F"} {
		run(t, "", flag, "", "topics").expect(t, exitUsage, "no cluster given")
	}

	t.Setenv("KWHERE_TEST_ID", "")
	run(t, "", "topics").expect(t, exitUsage, "KWHERE_TEST_ID is not set")
	run(t, "", "route", "k", "--partitions", "3").expect(t, exitDone)
	for _, command := range []string{"dump", "verify"} {
		run(t, "", "log", command, "t-0").expect(t, exitFailed, "t-0 does not exist")
	}

	run(t, "", "clusters", "remove", "prod").expect(t, exitDone)
	run(t, "", "topics").expect(t, exitUsage, "no cluster given")
	run(t, "", "clusters", "remove", "tset").expect(t, exitFailed, "did you mean test?")
}

func TestAFaultyClusterIsNotSaved(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for want, args := range map[string][]string{
		"neither brokers nor":  {"a"},
		"a cluster's name":     {"a b", "-b", "x"},
		"not a colour":         {"a", "-b", "x", "--color", "rde"},
		"set sasl.mechanism":   {"a", "-b", "x", "-X", "security.protocol=SASL_SSL"},
		"and its source":       {"a", "-b", "x", "--from-env", "PASSWORD"},
		"advertised=reachable": {"a", "-b", "x", "--rewrite", "y"},
	} {
		run(t, "", append([]string{"clusters", "add"}, args...)...).expect(t, exitUsage, want)
	}
	if _, err := os.Stat(configfile.Path()); err == nil {
		t.Error("a config file was written")
	}
}

func TestASecretThatASpaceSplitOffIsNotQuoted(t *testing.T) {
	for _, line := range []string{
		"-X sasl.password hunter2 topics", "topics -X sasl.password= hunter2", "partitions t -X sasl.password=my hunter2",
	} {
		if o := run(t, "", strings.Fields(line)...).expect(t, exitUsage); strings.Contains(o.stderr, "hunter2") {
			t.Errorf("%s: %s", line, o.stderr)
		}
	}
}
