package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwhere/internal/demo/apache"
)

// connectWorker is a distributed Connect worker with a group and topics of its own, and the plugin PickySink.
type connectWorker struct {
	*apache.Application
	url, statusTopic string
}

// startJavaWith starts a main class whose only argument is a file with these properties, and ends it with the test.
func (c *cluster) startJavaWith(t *testing.T, classPath, mainClass string, properties ...string) *apache.Application {
	t.Helper()
	path := filepath.Join(t.TempDir(), "application.properties")
	must(t, os.WriteFile(path, []byte(strings.Join(properties, "\n")), 0o600))
	application, err := c.StartApplication(uniqueName(t), "-Djava.io.tmpdir="+t.TempDir(), "-cp", classPath, mainClass, path)
	must(t, err)
	t.Cleanup(func() {
		application.Kill()
		if log := application.Log(); t.Failed() {
			t.Logf("%s logged:\n%s", mainClass, log[max(0, len(log)-6000):])
		}
	})
	return application
}

func (c *cluster) startConnect(t *testing.T) connectWorker {
	t.Helper()
	// With a manifest, the worker need not scan every jar.
	manifests := t.TempDir()
	services := filepath.Join(manifests, "META-INF", "services")
	must(t, os.MkdirAll(services, 0o700))
	must(t, os.WriteFile(filepath.Join(services, "org.apache.kafka.connect.sink.SinkConnector"), []byte("PickySink\n"), 0o600))
	address, err := apache.FreeAddress()
	must(t, err)
	name := uniqueName(t)
	w := connectWorker{url: "http://" + address, statusTopic: name + "-status"}
	classPath := strings.Join([]string{c.ClassPath(), compileJava(t, c.Release, "PickySink"), manifests}, string(os.PathListSeparator))
	w.Application = c.startJavaWith(t, classPath, "org.apache.kafka.connect.cli.ConnectDistributed",
		"bootstrap.servers="+c.bootstrap(), "group.id="+name, "listeners="+w.url, "plugin.discovery=service_load",
		"config.storage.topic="+name+"-configs", "offset.storage.topic="+name+"-offsets", "status.storage.topic="+w.statusTopic,
		"offset.storage.partitions=1", "status.storage.partitions=2", "offset.flush.interval.ms=300",
		"session.timeout.ms=10000", "heartbeat.interval.ms=1000",
		"key.converter=org.apache.kafka.connect.storage.StringConverter",
		"value.converter=org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable=false")
	return w
}

// put creates a connector, once the worker is ready.
func (w connectWorker) put(t *testing.T, name string, config map[string]string) {
	t.Helper()
	address := w.url + "/connectors/" + url.PathEscape(name) + "/config"
	body, err := json.Marshal(config)
	must(t, err)
	eventually(t, func() error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, address, bytes.NewReader(body))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = reply.Body.Close() }()
		if said, _ := io.ReadAll(reply.Body); reply.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("the worker answers %s: %s", reply.Status, said)
		}
		return nil
	})
}

// startMirrorMaker has MirrorMaker 2 copy a topic to another of the same cluster, whose name it returns.
func (c *cluster) startMirrorMaker(t *testing.T, topic string) (copied string, mirror *apache.Application) {
	t.Helper()
	classPath, err := c.ApplicationClassPath(stepContext(t))
	must(t, err)
	return "east." + topic, c.startJavaWith(t, classPath, "org.apache.kafka.connect.mirror.MirrorMaker",
		"clusters=east,west", "east.bootstrap.servers="+c.bootstrap(), "west.bootstrap.servers="+c.bootstrap(),
		"east->west.enabled=true", "east->west.topics="+topic, "west.plugin.discovery=service_load", "replication.factor=1",
		"emit.heartbeats.enabled=false", "emit.checkpoints.enabled=false", "sync.topic.acls.enabled=false",
		"offset.storage.partitions=1", "status.storage.partitions=1", "east.consumer.isolation.level=read_committed")
}
