package journey

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kwhere/internal/demo/connectserver"
	"kwhere/internal/demo/sim"
)

// expectFlow compares the tree of a topic's flow, and returns what the flow lacks.
func (w *world) expectFlow(topic string, want ...string) error {
	w.Helper()
	f, err := NewWalker(w.cluster, w.options).Flow(w.Context(), topic, nil)
	check(w, err)
	var lines []string
	for _, l := range FlowLines(f.Around(topic)) {
		line := l.Branches + l.Writer()
		if l.OfTopic {
			line = strings.TrimSpace(fmt.Sprint(l.Branches, l.To, " ", l.Link))
		}
		if l.OfTopic && l.Link != "" && !l.Certain {
			line += "?"
		}
		lines = append(lines, line)
	}
	if diff := cmp.Diff(want, lines); diff != "" {
		w.Error(diff)
	}
	return f.Err
}

func (w *world) startWorker(clusterID string, connectors map[string]*connectserver.Connector) {
	worker, err := connectserver.Start(clusterID, connectors)
	check(w, err)
	w.Cleanup(func() { check(w, worker.Close()) })
	w.cluster.Settings.Connect.URL = worker.URL
}

func TestSourceConnectorsOfAWorker(t *testing.T) {
	w := plain(t)
	w.write(traced(msg("in", "a", "x", 0), 1), traced(msg("out", "p", "y", 100), 1))
	w.commit("app", "in", 1)
	source := func(topics ...string) *connectserver.Connector {
		return &connectserver.Connector{Own: connectserver.Instance{State: "RUNNING"}, Type: "source", Topics: topics}
	}
	abroad := source("in")
	abroad.Config = map[string]string{"producer.override.bootstrap.servers": "another cluster"}
	connectors := map[string]*connectserver.Connector{
		"cdc": source("in", "deleted"), "files": source("in"), "abroad": abroad, "dw": connectserver.FailedSink("in", "dw"),
	}
	w.startWorker(sim.ClusterID, connectors)
	check(t, w.expectFlow("out", "connector cdc", "└ in connector", "  └ app", "└ out trace-header?",
		"connector files", "└ in connector"))

	w.startWorker("another-cluster", connectors)
	err := w.expectFlow("out", "in", "└ app", "└ out trace-header?")
	if !strings.Contains(fmt.Sprint(err), "source connector may be missing") {
		t.Errorf("with another cluster's worker, the flow lacks %v", err)
	}
}

func TestSourceConnectorsOfTheStatusTopic(t *testing.T) {
	w := plain(t, "connect-status")
	for _, name := range []string{"cdc", "s3"} {
		w.write(msg("connect-status", "status-connector-"+name, `{"state":"RUNNING","worker_id":"gone:8083"}`, 0),
			msg("connect-status", "status-topic-in:connector-"+name, `{}`, 1))
	}
	w.commit("connect-s3", "in", 0)
	check(t, w.expectFlow("in", "connector cdc", "└ in connector?", "  └ connector s3"))
}
