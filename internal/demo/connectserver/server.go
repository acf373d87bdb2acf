// Package connectserver simulates a Connect worker's REST API, for the demo and the tests. Its connectors move no records.
package connectserver

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Instance is the state of a connector or of a task.
type Instance struct {
	ID     int    `json:"id"`
	State  string `json:"state"`
	Worker string `json:"worker_id"`
	Trace  string `json:"trace,omitempty"`
}

// Connector is what the worker says of one connector. One without a state has no status yet.
type Connector struct {
	Own   Instance   `json:"connector"`
	Tasks []Instance `json:"tasks"`
	Type  string     `json:"type"`

	Config map[string]string `json:"-"`
	Topics []string          `json:"-"`
	// StaysFailed keeps restarts from helping.
	StaysFailed bool `json:"-"`
}

// Worker serves connectors on loopback.
type Worker struct {
	URL string

	server     http.Server
	mu         sync.Mutex
	connectors map[string]*Connector
	changes    []string
}

// Start serves until Close.
func Start(clusterID string, connectors map[string]*Connector) (*Worker, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &Worker{URL: "http://" + listener.Addr().String(), connectors: connectors}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(out http.ResponseWriter, _ *http.Request) {
		reply(out, map[string]string{"kafka_cluster_id": clusterID})
	})
	mux.HandleFunc("GET /connectors", w.list)
	mux.HandleFunc("GET /connectors/{name}/{what}", w.get)
	mux.HandleFunc("PUT /connectors/{name}/{what}", w.setTarget)
	mux.HandleFunc("POST /connectors/{name}/restart", w.restart)
	mux.HandleFunc("POST /connectors/{name}/tasks/{task}/restart", w.restart)
	w.server.ReadHeaderTimeout = time.Minute
	w.server.Handler = http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if in.Method != http.MethodGet {
			w.changes = append(w.changes, in.URL.EscapedPath())
		}
		mux.ServeHTTP(out, in)
	})
	go func() { _ = w.server.Serve(listener) }() // it ends with Close
	return w, nil
}

// Close ends the server and its connections.
func (w *Worker) Close() error { return w.server.Close() }

// Changes returns the path of each request that was no GET.
func (w *Worker) Changes() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.changes)
}

func reply[T any](out http.ResponseWriter, body T) { _ = json.NewEncoder(out).Encode(body) }

func (w *Worker) list(out http.ResponseWriter, in *http.Request) {
	if !in.URL.Query().Has("expand") {
		reply(out, slices.Sorted(maps.Keys(w.connectors)))
		return
	}
	type entry struct {
		Status *Connector                   `json:"status"`
		Info   map[string]map[string]string `json:"info"`
	}
	all := map[string]entry{}
	for name, c := range w.connectors {
		if c.Own.State != "" {
			all[name] = entry{c, map[string]map[string]string{"config": c.Config}}
		}
	}
	reply(out, all)
}

func (w *Worker) get(out http.ResponseWriter, in *http.Request) {
	name := in.PathValue("name")
	switch c, what := w.connectors[name], in.PathValue("what"); {
	case c != nil && what == "status" && c.Own.State != "":
		reply(out, c)
	case c != nil && what == "config":
		reply(out, c.Config)
	case c != nil && what == "topics":
		reply(out, map[string]map[string][]string{name: {"topics": c.Topics}})
	default:
		http.NotFound(out, in)
	}
}

func (w *Worker) setTarget(out http.ResponseWriter, in *http.Request) {
	c, state := w.connectors[in.PathValue("name")], map[string]string{"pause": "PAUSED", "resume": "RUNNING"}[in.PathValue("what")]
	if c == nil || state == "" {
		http.NotFound(out, in)
		return
	}
	c.Own.State = state
	for i, task := range c.Tasks {
		if task.State != "FAILED" {
			c.Tasks[i].State = state
		}
	}
}

func (w *Worker) restart(out http.ResponseWriter, in *http.Request) {
	c := w.connectors[in.PathValue("name")]
	task, err := strconv.Atoi(in.PathValue("task"))
	if c == nil || task < 0 || task >= len(c.Tasks) {
		http.NotFound(out, in)
		return
	}
	instance := &c.Own
	if err == nil {
		instance = &c.Tasks[task]
	}
	if instance.State == "FAILED" && !c.StaysFailed {
		instance.State, instance.Trace = "RUNNING", ""
	}
}

// FailedSink is a sink whose second task has failed.
func FailedSink(topic, group string) *Connector {
	const worker = "connect-0.internal:8083"
	const trace = "org.apache.kafka.connect.errors.ConnectException: Exiting WorkerSinkTask due to unrecoverable exception.\n" +
		"\tat org.apache.kafka.connect.runtime.WorkerSinkTask.deliverMessages(WorkerSinkTask.java:636)\n" +
		"Caused by: java.sql.SQLException: no login at jdbc:postgresql://db/dw?user=etl&password=hunter22\n" +
		"\tat com.example.Sink.put(Sink.java:88)\n"
	return &Connector{
		Own: Instance{State: "RUNNING", Worker: worker}, Type: "sink", Topics: []string{topic},
		Tasks: []Instance{{0, "RUNNING", worker, ""}, {1, "FAILED", worker, trace}},
		Config: map[string]string{
			"connector.class": "com.example.Sink", "topics": topic, "consumer.override.group.id": group,
			"connection.password": "hunter22",
			"connection.url":      "jdbc:postgresql://db/dw?user=etl&password=hunter22",
		},
	}
}
