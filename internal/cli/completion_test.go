package cli

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config/configfile"
	"kwhere/internal/serde"
)

// expectOffer presses Tab at the end of a line. want has the candidates, and then cobra's directive.
func expectOffer(t *testing.T, line, want string) {
	t.Helper()
	o := run(t, "", append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...)...).expect(t, exitDone)
	if got := strings.Join(strings.Fields(o.stdout), " "); got != want {
		t.Errorf("%q offers %q, want %q", line, got, want)
	}
	if !strings.HasPrefix(o.stderr, "Completion ended") {
		t.Errorf("%q says %s", line, o.stderr)
	}
}

func completeWithin(t *testing.T, patience time.Duration) {
	usual := completionTimeout
	completionTimeout = patience
	t.Cleanup(func() { completionTimeout = usual })
}

func completeWithConfig(t *testing.T, config string) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := os.MkdirAll(configfile.Dir(), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(configfile.Path(), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCompletionOffersNamesFromTheCluster(t *testing.T) {
	completeWithin(t, time.Minute)
	c := simulate(t)
	for _, topic := range []string{"orders", "offers", "clicks"} {
		if err := c.CreateTopic(topic, 1, nil); err != nil {
			t.Fatal(err)
		}
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 0, -1)
	for _, group := range []string{"billing", "b$(date)", "b\x1b[2J", "b\n:0"} {
		if err := kadm.NewClient(client).CommitAllOffsets(t.Context(), group, offsets); err != nil {
			t.Fatal(err)
		}
	}
	broker := c.Brokers[0]
	completeWithConfig(t, fmt.Sprintf("default: test\nclusters:\n  test:\n    brokers: %s\n  trial:\n    brokers: %[1]s\n", broker))

	for line, want := range map[string]string{
		"-b " + broker + " partitions o": "offers orders :4",
		"produce -b " + broker + " c":    "clicks :4",
		"partitions -c trial or":         "orders :4",
		"partitions or":                  "orders :4",
		"partitions orders ":             ":4",
		"route --topic cl":               "clicks :4",
		"owners ":                        "billing :4",
		"topics delete cl":               "clicks :4",
		"topics create cl":               ":4",
		"groups reset b":                 "billing :4",
		"topics -c t":                    "test trial :4",
	} {
		expectOffer(t, line, want)
	}
}

func TestCompletionOffersValuesAndFiles(t *testing.T) {
	for line, want := range map[string]string{
		"topics -o ":                  "table json csv :4",
		"--theme h":                   "high-contrast :4",
		"route --partitioner murmur2": "murmur2 murmur2-sticky murmur2-uniform :4",
		"produce t -X ling":           "linger.ms= :6",
		"produce t -X acks=a":         "acks=all :4",
		"completion f":                "fish :4",
		"topics --timeout ":           ":4",
		"zk get ":                     ":4",
		"log dump ":                   ":0",
		"topics -F ":                  ":0",
		"topics --log-dir ":           ":16",
	} {
		expectOffer(t, line, want)
	}
	for name := range strings.FieldsSeq(flagValues["key-format"] + " " + flagValues["value-format"]) {
		if _, err := serde.ParseFormat(name); err != nil {
			t.Error(err)
		}
	}
}

func TestCompletionGivesUpInSilence(t *testing.T) {
	completeWithin(t, 50*time.Millisecond)
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	for _, flags := range []string{"", "-c nowhere ", "-b " + mute.Addr().String() + " ", "-z " + mute.Addr().String() + " "} {
		expectOffer(t, flags+"--timeout 1h partitions ", ":4")
		expectOffer(t, flags+"--timeout 1h owners ", ":4")
	}
}

func TestCompletionRunsNoPasswordCommand(t *testing.T) {
	completeWithin(t, time.Minute)
	ran := filepath.Join(t.TempDir(), "ran")
	completeWithConfig(t, fmt.Sprintf("clusters:\n  test:\n    brokers: %s\n    settings:\n      client.id: {command: 'echo > %s'}\n",
		simulate(t).Brokers[0], ran))
	expectOffer(t, "-c test partitions ", ":4")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("Tab ran the command")
	}
	run(t, "", "-c", "test", "topics")
	if _, err := os.Stat(ran); err != nil {
		t.Errorf("a real run should run the command: %v", err)
	}
}

func TestCompletionScripts(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if o := run(t, "", "completion", shell).expect(t, exitDone); !strings.Contains(o.stdout, "# "+shell+" completion") {
			t.Errorf("the script for %s starts %.100s", shell, o.stdout)
		}
	}
	run(t, "", "completion", "csh").expect(t, exitUsage, "csh", "bash, zsh")
}
