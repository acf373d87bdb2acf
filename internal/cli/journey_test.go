package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/config/configfile"
)

func TestJourneyAndFlowOutput(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const out = "out"
	in, far := simulate(t), simulate(t)
	at := time.Now().Truncate(time.Second)
	original := kgo.Record{Key: []byte("k"), Value: []byte("a\x1b[2J"), Timestamp: at}
	original.Headers = []kgo.RecordHeader{{Key: "id", Value: []byte("7")}}
	connect := func(broker, topic string) *kgo.Client {
		client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		return client
	}
	client := connect(in.Brokers[0], "in")
	for _, err := range []error{
		in.CreateTopic("in", 1, nil), far.CreateTopic("east.in", 1, nil),
		client.ProduceSync(t.Context(), new(original)).FirstErr(),
		connect(far.Brokers[0], "east.in").ProduceSync(t.Context(), new(original)).FirstErr(),
		in.CreateTopic(out, 1, nil),
		client.ProduceSync(t.Context(), &kgo.Record{Topic: out, Timestamp: at.Add(time.Second), Headers: original.Headers}).FirstErr(),
		kadm.NewClient(client).CommitAllOffsets(t.Context(), "app", kadm.Offsets{"in": {0: {Topic: "in", At: 1}}}),
		kadm.NewClient(client).CommitAllOffsets(t.Context(), "slow", kadm.Offsets{out: {0: {Topic: out}}}),
		configfile.Add(configfile.Cluster{Name: "west", Brokers: far.Brokers[0]}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	kwhere := func(args ...string) outcome { return run(t, "", append([]string{"-b", in.Brokers[0]}, args...)...) }
	expectLines := func(o outcome, fields string, want ...string) {
		t.Helper()
		var got []string
		for _, row := range rowsOf[map[string]json.RawMessage](t, o.expect(t, exitDone)) {
			var values []string
			for name := range strings.FieldsSeq(fields) {
				values = append(values, string(row[name]))
			}
			got = append(got, strings.Join(values, " "))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	ms, from := at.UnixMilli(), `{"topic":"in","partition":0,"offset":0}`
	expectLines(kwhere("journey", "in", "--key", "k", "--header", "id", "--with", "west", "-o", "json"),
		"topic partition offset timestamp outcome via link certain from cluster",
		fmt.Sprintf(`"in" 0 0 %d "start" null null true null null`, ms),
		fmt.Sprintf(`"east.in" 0 0 %d "written" null "mirror" true %s "west"`, ms, from),
		fmt.Sprintf(`"out" 0 0 %d "written" "app" "trace-header" false %s null`, ms+1000, from),
		`null null null null "waiting" "slow" null true {"topic":"out","partition":0,"offset":0} null`)
	expectLines(kwhere("flow", "--header", "id", "-o", "json"), "from to via source lag",
		`"in" "out" "app" "trace-header" 0`, `"out" null "slow" "group" 1`)
	expectLines(kwhere("flow", "in", "-o", "json"), "from to via", `"in" null "app"`)
	page := kwhere("journey", "in", "--partition", "0", "--offset", "0").expect(t, exitDone).stdout
	if !strings.HasPrefix(page, "k was passed by app, and nothing can be linked to it.") || strings.Contains(page, "\x1b") {
		t.Error(page)
	}

	kwhere("journey", "in", "--key", "absent").expect(t, exitFailed, "No record in in has key absent")
	kwhere("journey", "in", "--partition", "0", "--offset", "5").expect(t, exitFailed, "not written yet")
	kwhere("journey", "in", "--key", "k", "--with", "nowhere").expect(t, exitUsage, "--with", "nowhere")
	kwhere("journey", "in", "--key", "k", "--max-mb", "0").expect(t, exitUsage, "--max-mb")
	kwhere("flow", "inn").expect(t, exitFailed, "inn")
	in.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: out, Err: kerr.TopicAuthorizationFailed, Count: -1})
	kwhere("journey", "in", "--key", "k").expect(t, exitPartial, "Read on topic out")
	kwhere("flow").expect(t, exitPartial, "Read on topic out")
}

func TestAJourneyThatTheLimitCutsShortExits3(t *testing.T) {
	t.Parallel()
	c, at := simulate(t), time.Now()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(16<<10))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	records := []*kgo.Record{{Topic: "in", Key: []byte("k"), Timestamp: at}}
	for i := range time.Duration(1500) {
		records = append(records, &kgo.Record{Topic: "busy", Value: make([]byte, 1000), Timestamp: at.Add((1 + i) * time.Millisecond)})
	}
	records[len(records)-1].Key = []byte("k")
	if err := errors.Join(c.CreateTopic("in", 1, nil), c.CreateTopic("busy", 1, nil),
		client.ProduceSync(t.Context(), records...).FirstErr(),
		kadm.NewClient(client).CommitAllOffsets(t.Context(), "app", kadm.Offsets{"in": {0: {Topic: "in", At: 1}}})); err != nil {
		t.Fatal(err)
	}
	journey := func(mib string) outcome {
		return run(t, "", "-b", c.Brokers[0], "journey", "in", "--key", "k", "--max-mb", mib)
	}
	journey("1").expect(t, exitPartial, "try --max-mb 3: an output may be in topic busy")
	if page := journey("3").expect(t, exitDone).stdout; !strings.HasPrefix(page, "k probably reached busy.") {
		t.Error(page)
	}
}
