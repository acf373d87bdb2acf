package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
)

func TestMain(m *testing.M) {
	// No test may see the config file of whoever runs it.
	dir, err := os.MkdirTemp("", "kwhere-cli")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, value := range map[string]string{"XDG_CONFIG_HOME": dir, "XDG_STATE_HOME": dir + "/state", "KWHERE_MESSAGES": ""} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

type outcome struct {
	code           int
	stdout, stderr string
}

// run runs a command line in this process.
func run(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := Run(t.Context(), args, Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

// expect checks the exit code, and that stderr has each of the phrases.
func (o outcome) expect(t *testing.T, code int, phrases ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d\nstdout: %s\nstderr: %s", o.code, code, o.stdout, o.stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(o.stderr, phrase) {
			t.Errorf("stderr lacks %q: %s", phrase, o.stderr)
		}
	}
	return o
}

// rowsOf decodes the output of -o json.
func rowsOf[Row any](t *testing.T, o outcome) []Row {
	t.Helper()
	var rows []Row
	for line := range strings.Lines(o.stdout) {
		var row Row
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		rows = append(rows, row)
	}
	return rows
}

// simulate starts an empty simulated cluster.
func simulate(t *testing.T) *sim.Cluster {
	t.Helper()
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	return cluster
}

func TestAMistypedWordGetsTheNearestOne(t *testing.T) {
	for line, want := range map[string]string{
		"--borkers x":            "--borkers (did you mean --brokers?)\nSee 'kwhere --help'",
		"consume orders --folow": "(did you mean --follow?)",
		"topics --brokres x":     "(did you mean --brokers?)",
		"topcs":                  `kwhere has no command "topcs" (did you mean topics?)`,
		"topcs --problems":       `kwhere has no command "topcs" (did you mean topics?)`,
		"topics crate x":         `kwhere topics has no command "crate" (did you mean create?)`,
		"log dupm x --from 3":    `(did you mean dump?)`,
		"partitions t now":       `unexpected argument "now"`,
	} {
		run(t, "", strings.Fields(line)...).expect(t, exitUsage, want)
	}
}

func TestACommandThatOnlyHoldsOthersIsWrongUsage(t *testing.T) {
	run(t, "", "log").expect(t, exitUsage, "kwhere log dump PATH")
	run(t, "", "zk").expect(t, exitUsage, "kwhere zk get PATH")
}
