package cli

import (
	"bytes"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kwhere/internal/demo/sim"
)

// operator runs command lines on a simulated cluster whose topic orders has two partitions of three records.
type operator struct {
	t *testing.T
	*sim.Cluster
}

func newOperator(t *testing.T) operator {
	t.Parallel()
	o := operator{t, simulate(t)}
	o.run("topics create orders --partitions 2 --replicas 3 --config retention.ms=86400000", exitDone, "on cluster "+o.Brokers[0])
	for _, partition := range []string{"0", "1"} {
		run(t, "a\nb\nc\n", "-b", o.Brokers[0], "produce", "orders", "--partition", partition).expect(t, exitDone)
	}
	return o
}

func (o operator) run(line string, code int, phrases ...string) string {
	o.t.Helper()
	return run(o.t, "yes\n", append(strings.Fields(line), "-b", o.Brokers[0])...).expect(o.t, code, phrases...).stdout
}

// commits leaves out the rest of what owners says of group g, some of which grows with the clock.
func (o operator) commits() string {
	o.t.Helper()
	found := regexp.MustCompile(`"(partition|committed)":\w+`).FindAllString(o.run("owners g -o json", exitDone), -1)
	if len(found) == 0 {
		o.t.Fatal("owners shows no partition")
	}
	return strings.Join(found, " ") + "\n"
}

func TestWhatDestroysOrMovesNeedsYesWithoutATerminal(t *testing.T) {
	o := newOperator(t)
	o.run("groups reset g --topic orders --to 1 --yes", exitDone)
	o.run("acls add --principal a --producer --topic orders --yes", exitDone)
	if err := o.SetReplicas("orders", 0, 1, 2, 3); err != nil {
		t.Fatal(err)
	}
	if err := o.SetLeader("orders", 0, 2); err != nil {
		t.Fatal(err)
	}
	state := func() string {
		return o.run("partitions orders", exitDone) + o.commits() + o.run("topics config orders", exitDone) + o.run("acls", exitDone)
	}
	before := state()
	for _, line := range []string{
		"topics delete orders", "topics grow orders --to 3", "topics purge orders", "topics config orders --set retention.ms=1",
		"topics elect orders", "topics reassign orders --to 1,2 --replicas 2", "groups reset g --topic orders --shift 1", "groups delete g",
		"acls delete --principal a", "acls add --principal a --deny --operation All --topic orders",
	} {
		o.run(line, exitUsage, "add --yes")
		o.run(line+" --read-only --yes", exitFailed, "read-only")
		if shown := o.run(line+" --read-only --dry-run", exitDone, "dry run"); shown == "" {
			t.Errorf("%s shows no steps", line)
		}
	}
	if after := state(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAResetThatCreatesAGroupNamesTheNearestOne(t *testing.T) {
	o := newOperator(t)
	o.run("groups reset exporter --topic orders --to earliest --yes",
		exitDone, "This creates the group, since there is none named exporter.")
	o.run("groups reset exportre --topic orders --to earliest --yes", exitDone, "none named exportre (did you mean exporter?).")
}

func TestChangesThatMakeNoSenseAreRefused(t *testing.T) {
	o := newOperator(t)
	for _, c := range []struct {
		line   string
		code   int
		phrase string
	}{
		{"topics create x", exitUsage, "--partitions is missing"},
		{"topics create a/b --partitions 1", exitUsage, "cannot name a topic"},
		{"topics create orders --partitions 1", exitFailed, "already exists"},
		{"topics create x --partitions 1 --replicas 4", exitFailed, "3 live brokers"},
		{"topics create x --partitions 1 --config retention.ms", exitUsage, "not name=value"},
		{"topics delete ordres", exitFailed, "did you mean orders"},
		{"topics delete __consumer_offsets", exitFailed, "is internal"},
		{"topics grow __consumer_offsets --to 99", exitFailed, "is internal"},
		{"topics purge __transaction_state", exitFailed, "is internal"},
		{"topics grow orders --to 2", exitFailed, "can only add"},
		{"topics purge orders --partition 2", exitFailed, "no partition 2"},
		{"topics purge orders --before 4", exitFailed, "ends at offset 3"},
		{"topics config orders --unset retention.mss", exitFailed, "did you mean retention.ms"},
		{"topics reassign orders --to 1,9", exitFailed, "broker 9"},
		{"topics reassign orders --to 1,2", exitFailed, "do not fit"},
		{"topics reassign orders --to 1,1,2", exitUsage, "named twice"},
		{"topics reassign orders --throttle 1MB", exitUsage, "--to is missing"},
		{"groups reset g --topic orders", exitUsage, "from-file"},
		{"groups reset g --topic orders --to soon", exitUsage, "--to"},
		{"groups reset g --topic orders --shift 1", exitFailed, "no commit"},
		{"groups delete g", exitFailed, "does not exist"},
		{"acls delete", exitUsage, "every rule at once"},
		{"acls delete --principal a --topic=", exitUsage, "--topic is empty"},
		{"acls delete --principal a --operation=", exitUsage, "--operation is empty"},
		{"acls add --principal a --topic t --producer --host=", exitUsage, "--host is empty"},
		{"topics purge orders --before=", exitUsage, "--before"},
		{"topics purge orders --partition=", exitUsage, "--partition"},
		{"acls delete --principal nobody", exitFailed, "no rule matches"},
	} {
		o.run(c.line+" --yes", c.code, c.phrase)
	}
}

func TestTheOutputOfAResetRestoresItInEveryFormat(t *testing.T) {
	o := newOperator(t)
	o.run("groups reset g --topic orders --partition 0 --to 1 --yes", exitDone)
	before := o.commits()
	for _, format := range []string{"table", "json", "csv"} {
		old := o.run("groups reset g --topic orders --to latest --yes -o "+format, exitDone, "skip 2 offsets")
		var asPowerShell strings.Builder
		for _, r := range strings.ReplaceAll(old, "\n", "\r\n") {
			asPowerShell.WriteString(string(r) + "\x00")
		}
		run(t, "\xff\xfe"+asPowerShell.String(), "-b", o.Brokers[0], "groups", "reset", "g", "--from-file", "-", "--yes").
			expect(t, exitDone, "orders-1")
		if after := o.commits(); after != before {
			t.Errorf("%s restores\n%swant\n%s", format, after, before)
		}
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestNothingIsResetIfTheOldOffsetsCannotBePrinted(t *testing.T) {
	o := newOperator(t)
	var stderr bytes.Buffer
	args := strings.Fields("groups reset g --topic orders --to 1 --yes -b " + o.Brokers[0])
	if code := Run(t.Context(), args, Streams{Out: closedPipe{}, Err: &stderr}); code != exitFailed {
		t.Errorf("exit %d: %s", code, &stderr)
	}
	o.run("owners g", exitFailed, "does not exist")
}

func TestTopicConfigMarksOverrides(t *testing.T) {
	o := newOperator(t)
	const want = `{"topic":"orders","name":"retention.ms","override":true,"source":"topic","value":"86400000"}` + "\n"
	if got := o.run("topics config orders --overrides -o json", exitDone); got != want {
		t.Errorf("got %s", got)
	}
	if got := o.run("topics config orders -o csv", exitDone); !strings.Contains(got, "orders,cleanup.policy,false,default,delete\n") {
		t.Errorf("got %s", got)
	}
}

func TestACLsComeFromZooKeeperWhenNoBrokerAnswers(t *testing.T) {
	o := newOperator(t)
	o.run("acls add --principal a --consumer --topic ord --group g --prefixed --yes", exitDone, "Added 3 rules")
	fromBrokers := o.run("acls --topic orders -o json", exitDone)
	o.StopBrokers()
	stored := run(t, "", "-z", o.ZooKeeper, "acls", "--topic", "orders", "-o", "json").expect(t, exitDone, "come from ZooKeeper")
	if strings.Count(fromBrokers, "\n") != 2 || stored.stdout != strings.ReplaceAll(fromBrokers, "brokers", "zookeeper") {
		t.Errorf("the brokers gave\n%sand ZooKeeper\n%s", fromBrokers, stored.stdout)
	}
}
