package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

type connectorRow struct {
	Connector, State, Error string
	Task, Lag               *int64
	Topics                  []string
}

func (r connectorRow) String() string {
	switch {
	case r.Task != nil:
		return strings.TrimSpace(fmt.Sprintf("task %d %s %s", *r.Task, r.State, r.Error))
	case r.Lag != nil:
		return fmt.Sprintf("%s %s %v lag %d", r.Connector, r.State, r.Topics, *r.Lag)
	}
	return fmt.Sprintf("%s %s %v", r.Connector, r.State, r.Topics)
}

func (s kraftMode) ConnectWorker(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 1, replicas: 1})
	name, broken := uniqueName(t)+" #1", filepath.Join(t.TempDir(), "broken")
	letters := topic + "-dlq"
	worker := s.startConnect(t)
	s.produce(t, topic, kgo.KeyStringRecord("good", `{"id":1}`), kgo.KeyStringRecord("bad", `{"id":`))
	worker.put(t, name, map[string]string{
		"connector.class": "PickySink", "topics": topic, "broken.while": broken, "magic.word": "abracadabra",
		"errors.tolerance": "all", "errors.deadletterqueue.topic.name": letters, "errors.deadletterqueue.context.headers.enable": "true",
	})
	onWorker := func(args ...string) outcome {
		return s.kwhere(t, slices.Concat([]string{"--connect", worker.url, "connectors"}, args)...)
	}
	// The worker and the status topic must give the same answer.
	await := func(code int, sources [][]string, want ...string) {
		t.Helper()
		for _, source := range sources {
			eventually(t, func() error {
				o := s.kwhere(t, append([]string{"connectors", "-o", "json"}, source...)...)
				if got := fmt.Sprint(jsonLines[connectorRow](t, o.stdout)); o.exit != code || got != fmt.Sprint(want) {
					return fmt.Errorf("got %s, want %s: %s", got, want, o)
				}
				return nil
			})
		}
	}
	both := [][]string{{"--connect", worker.url}, nil}
	connector := func(state string, lag int) string { return fmt.Sprintf("%s %s [%s] lag %d", name, state, topic, lag) }
	await(0, both, connector("RUNNING", 0), "task 0 RUNNING")
	s.followConnectLetter(t, topic, letters, name)
	await(0, both, connector("RUNNING", 0), "task 0 RUNNING")
	if config := onWorker("config", name).ok(t); strings.Contains(config, "abracadabra") || !strings.Contains(config, topic) {
		t.Errorf("the config is\n%s", config)
	}

	must(t, os.WriteFile(broken, nil, 0o600))
	s.produce(t, topic, kgo.StringRecord(`{"id":3}`))
	await(0, both, connector("RUNNING", 1), "task 0 FAILED IllegalStateException: the disk is full")
	s.kwhere(t, "check", "--topic", topic, "-o", "json").says(t, 1, `"kind":"connector"`, "the disk is full")
	term := openKwhere(t, "-b", s.bootstrap(), "--connect", worker.url)
	term.waitFor("TOPIC")
	term.typeText(":connectors")
	term.press("enter")
	term.waitFor("FAILED")
	term.press("j")
	t.Log("\n" + term.waitFor("the disk is full", "stack trace"))
	if o := onWorker("restart", name, "--yes"); o.exit != 1 || !strings.Contains(o.stderr, "the disk is full") {
		t.Errorf("a restart that cannot help: %s", o)
	}
	must(t, os.Remove(broken))
	if o := onWorker("restart", name, "--yes", "--read-only"); o.exit != 1 {
		t.Errorf("a restart in read-only mode: %s", o)
	}
	onWorker("restart", name, "--yes").ok(t)
	await(0, both, connector("RUNNING", 0), "task 0 RUNNING")
	onWorker("pause", name, "--yes").ok(t)
	await(0, both, connector("PAUSED", 0), "task 0 PAUSED")
	onWorker("resume", name, "--yes").ok(t)

	worker.Kill()
	await(3, both[1:], connector("UNKNOWN", 0), "task 0 UNKNOWN")
	s.kwhere(t, "check", "--topic", topic).says(t, 3, "has such a worker now")
	s.kwhere(t, "check", "--topic", s.createTopic(t, topicSpec{partitions: 1, replicas: 3})).ok(t)
}
