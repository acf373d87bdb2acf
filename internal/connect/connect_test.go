package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/connectserver"
	"kwhere/internal/demo/sim"
	"kwhere/internal/records"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

func TestMain(m *testing.M) {
	minRunning = time.Millisecond
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type byName = map[string]*connectserver.Connector

// open starts a cluster and a worker on it, or on otherCluster if that is set.
func open(t *testing.T, otherCluster string, connectors byName) (*cluster.Cluster, *connectserver.Worker) {
	simulated := must(sim.Start(sim.Options{}))
	t.Cleanup(func() { _ = simulated.Close() })
	c := must(cluster.Open(config.Settings{Name: "test", Kafka: kafka.Config{Brokers: simulated.Brokers}}))
	t.Cleanup(c.Close)
	if otherCluster == "" {
		otherCluster = sim.ClusterID
	}
	w := must(connectserver.Start(otherCluster, connectors))
	t.Cleanup(func() { _ = w.Close() })
	c.Settings.Connect.URL = w.URL
	return c, w
}

func TestReadListsAConnectorWithoutStatusAndMasksItsTrace(t *testing.T) {
	c, _ := open(t, "", byName{"dw": connectserver.FailedSink("orders", "dw"), "new": {}})
	all := must(Read(t.Context(), c))
	if len(all) != 2 || all[1].Instances[0].State != Unknown || !all[1].Troubled() {
		t.Fatalf("read %+v", all)
	}
	if got := all[0].Instances[2].Cause(); !strings.HasSuffix(got, "no login at jdbc:postgresql://db/dw?user=etl&password=[hidden]") {
		t.Errorf("the cause is %q", got)
	}
}

func TestRestartTakesWhatFailedAndEscapesTheName(t *testing.T) {
	const name = "a/b c?d#%"
	c, w := open(t, "", byName{name: connectserver.FailedSink("orders", "dw")})
	plan := must(Restart{}.Plan(t.Context(), c, name))
	stale := must(Pause(t.Context(), c, name))
	must(plan.Apply(t.Context()))
	if _, err := stale.Apply(t.Context()); err == nil || !strings.Contains(err.Error(), "since the plan was made") {
		t.Errorf("a plan from before the restart gave %v", err)
	}
	if diff := cmp.Diff([]string{"/connectors/a%2Fb%20c%3Fd%23%25/tasks/1/restart"}, w.Changes()); diff != "" {
		t.Error(diff)
	}
}

func TestARestartThatDoesNotHelpIsAnError(t *testing.T) {
	broken := connectserver.FailedSink("orders", "dw")
	broken.StaysFailed = true
	c, _ := open(t, "", byName{"dw": broken})
	_, err := must(Restart{}.Plan(t.Context(), c, "dw")).Apply(t.Context())
	if text := fmt.Sprint(err); !strings.Contains(text, "task 1 is FAILED") || strings.Contains(text, "hunter22") {
		t.Errorf("the restart gave %v", err)
	}
}

func TestAWorkerOfAnotherClusterIsOnlyRead(t *testing.T) {
	c, w := open(t, "elsewhere", byName{"dw": connectserver.FailedSink("orders", "dw")})
	all, err := Read(t.Context(), c)
	if _, partial := errors.AsType[*kafka.PartialError](err); !partial || len(all) != 1 {
		t.Errorf("read %d connectors and %v", len(all), err)
	}
	if _, err := Pause(t.Context(), c, "dw"); !strings.Contains(fmt.Sprint(err), "elsewhere") || len(w.Changes()) > 0 {
		t.Errorf("pausing gave %v", err)
	}
}

func TestNoStatusTopicIsNotAnEmptyList(t *testing.T) {
	c, _ := open(t, "", nil)
	c.Settings.Connect.URL = ""
	if _, err := Read(t.Context(), c); !errors.Is(err, ErrNoConnect) {
		t.Errorf("got %v", err)
	}
}

func TestStatusLog(t *testing.T) {
	log := statusLog{}
	state := func(name string, generation int) string {
		return fmt.Sprintf(`{"state":%q,"trace":null,"worker_id":"w:1","generation":%d}`, name, generation)
	}
	for i, entry := range [][2]string{
		{"status-task-a-1-1", state("RUNNING", 1)}, // of the connector's earlier life
		{"status-connector-a-1", ""},
		{"status-connector-a-1", state("RUNNING", 2)},
		{"status-task-a-1-0", state("RUNNING", 3)},
		{"status-task-a-1-0", state("UNASSIGNED", 2)},
		{"status-task-a-1-0", "{"},
		{"status-topic-orders:connector-a-1", `{"topic":{"name":"orders"}}`},
		{"status-topic-reset:connector-a-1", ""},
		{"status-task-gone-0", state("FAILED", 1)},
	} {
		r := record.Record{Timestamp: int64(i), Key: []byte(entry[0])}
		if entry[1] != "" {
			r.Value = []byte(entry[1])
		}
		if err := log.Add(&records.Record{Record: r}); err != nil {
			t.Fatal(err)
		}
	}
	all, want := log.connectors("s"), []Instance{{NoTask, Running, "w:1", ""}, {0, Running, "w:1", ""}}
	if len(all) != 1 || all[0].Name != "a-1" || !slices.Equal(all[0].Instances, want) || !slices.Equal(all[0].Topics, []string{"orders"}) {
		t.Errorf("got %+v", all)
	}
}

func TestMaskSetting(t *testing.T) {
	for _, setting := range [][2]string{
		{"database.password", "s3cr3t"}, {"aws.secret.access.key", "s3cr3t"}, {"splunk.hec.token", "s3cr3t"}, {"keyfile", "s3cr3t"},
		{"azblob.account.key", "s3cr3t"}, {"snowflake.private.key", "s3cr3t"}, {"gcs.credentials.json", "s3cr3t"},
		{"consumer.override.sasl.jaas.config", `Plain required username="a" password="s3cr3t";`}, {"headers", "X-Key: s3cr3t"},
		{"connection.uri", "mongodb://etl:s3cr3t@db/x"}, {"connection.uri", "redis://:p@s3cr3t@db"},
		{"connection.url", "jdbc:oracle:thin:etl/s3cr3t@db:1521"}, {"connection.url", "jdbc:sqlserver://db;PWD={a;s3cr3t}"},
		{"http.api.url", "https://example.com/in?api_key=s3cr3t"}, {"custom", "Bearer abcds3cr3t"},
		{"connection.url", "jdbc:sqlserver://db;user=etl;password=my s3cr3t;encrypt=true"}, {"camel.sink.endpoint.sharedKey", "s3cr3t"},
		{"connection.url", "jdbc:x://db?password=a&hmac=s3cr3t"}, {"login", `{"user":"etl","pass":"s3cr3t"}`},
		{"dsn", "https://0123456789abs3cr3t@example.com/1"}, {"options", `password="a\"s3cr3t"`},
	} {
		if got := maskSetting(setting[0], setting[1], false); strings.Contains(got, "s3cr3t") {
			t.Errorf("%s shows %s", setting[0], got)
		}
	}
	for _, setting := range [][2]string{
		{"key.converter", "StringConverter"}, {"database.password", "${file:/run/db:password}"},
		{"connection.url", "jdbc:mysql://db:3306/x"},
	} {
		if got := maskSetting(setting[0], setting[1], false); got != setting[1] {
			t.Errorf("%s shows %s", setting[0], got)
		}
	}
}

func TestMaskTrace(t *testing.T) {
	config := map[string]string{
		"azblob.account.key": "s3cr3t-1", "connection.uri": "mongodb://etl:s3cr3t-2@db/x", "basic.auth.user.info": "etl:s3cr3t-3",
		"consumer.override.sasl.jaas.config": `Plain required username="a" password="s3cr3t-4";`,
		"a.password":                         "prefix", "b.password": "prefix-s3cr3t",
	}
	for _, trace := range []string{
		"bad key s3cr3t-1", "s3cr3t-2 is refused", "etl gave s3cr3t-3", "Value not specified for key 's3cr3t-4'", "tried prefix-s3cr3t",
		"ConfigException: Invalid value my s3cr3t for configuration database.password: too short", "Config{secretKey=s3cr3t, region=x}",
		"cannot parse -----BEGIN RSA PRIVATE KEY-----\nMIIs3cr3t\n-----END RSA PRIVATE KEY-----", "passphrase=s3cr3t",
		`sent {\"password\":\"my s3cr3t\"}`, "Authorization: Splunk 1234-s3cr3t", "basic.auth.user.info = etl:s3cr3t",
	} {
		if got := maskText(trace, config); strings.Contains(got, "s3cr3t") {
			t.Errorf("a trace shows %s", got)
		}
	}
	const harmless = "Invalid value 0 for configuration tasks.max: bypass=true\n\tat a.B.passToken(B.java:7)"
	if got := maskText(harmless, config); got != harmless {
		t.Errorf("a trace shows %s", got)
	}
}
