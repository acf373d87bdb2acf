package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// kcatRead returns a topic's records in one of kcat's formats, sorted. Null is NULL.
func (c *cluster) kcatRead(t *testing.T, topic, format string) []string {
	t.Helper()
	printed := c.kcat(t, "", "-C", "-t", topic, "-e", "-q", "-Z", "-X", "fetch.wait.max.ms=10", "-f", format+"␞").ok(t)
	records := strings.Split(printed, "␞")
	return slices.Sorted(slices.Values(records[:len(records)-1]))
}

func (s bothModes) ProduceCopiesWhatKcatWroteToTheSamePartitions(t *testing.T) {
	source := s.createTopic(t, topicSpec{partitions: 6, replicas: 1})
	var keyed strings.Builder
	for i := range 20 {
		fmt.Fprintf(&keyed, "order-%d:\xff\x01é\"%d\n", i, i)
	}
	s.kcat(t, keyed.String()+"order-3:\n", "-P", "-t", source, "-K", ":", "-Z", "-H", "h=1", "-H", "null").ok(t)
	s.kcat(t, "a\nb\nc\nd\n", "-P", "-t", source, "-p", "5").ok(t)
	const everything = "%p %o %T %K %k %S %s %h"
	want := s.kcatRead(t, source, everything)
	if len(want) != 25 {
		t.Fatalf("kcat read %q", want)
	}

	export := s.kwhere(t, "consume", source, "-o", "json").ok(t)
	for name, input := range map[string]string{
		"consume":  export,
		"an array": "[\n  " + strings.ReplaceAll(strings.TrimSpace(export), "\n", ",\n  ") + "\n]\n",
		"kcat -J":  s.kcat(t, "", "-C", "-t", source, "-e", "-q", "-J").ok(t),
	} {
		copied := s.createTopic(t, topicSpec{partitions: 6, replicas: 1})
		s.kwhereWithInput(t, input, "produce", copied, "--input", "jsonl").ok(t)
		expectSame(t, name, want, s.kcatRead(t, copied, everything))
	}

	narrower := s.createTopic(t, topicSpec{partitions: 4, replicas: 1})
	s.kwhereWithInput(t, export, "produce", narrower, "--input", "jsonl").says(t, 0, "of 20 keys moved")
	keyless := slices.DeleteFunc(s.kcatRead(t, narrower, "%k %p %s"), func(r string) bool { return !strings.HasPrefix(r, "NULL") })
	expectSame(t, "the keyless records", []string{"NULL 1 a", "NULL 1 b", "NULL 1 c", "NULL 1 d"}, keyless)
}

func (s bothModes) ProduceDeletesAKeyWhereKcatPutIt(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6, replicas: 1})
	s.kcat(t, "order-42:paid\n", "-P", "-t", topic, "-K", ":").ok(t)
	s.kwhereWithInput(t, "order-42:null\n", "produce", topic, "-K", ":", "--null", "null").
		says(t, 1, "--partitioner crc32", "Nothing was sent")

	term := openKwhere(t, "-b", s.bootstrap(), "-X", "linger.ms=0")
	term.selectTopic(topic)
	term.typeText("m")
	term.waitFor("order-42", "paid")
	term.typeText("e")
	term.waitFor("the original's partition")
	term.press("tab")
	term.typeText("tracestate=congo=t61,rojo=00f0")
	term.press("enter")
	term.waitFor("This writes 1 record")
	term.typeText("y")
	term.waitFor("1 acked")
	term.press("shift+tab", "ctrl+n", "enter")
	term.waitFor("2 acked")
	term.press("ctrl+u")
	term.typeText(`{"seq":{seq}}`)
	term.press("ctrl+r")
	term.waitFor("Burst to")
	term.press("ctrl+u", "1", "enter")
	term.waitFor("3 acked")

	var got []string
	for _, r := range s.javaRead(t, topic) {
		got = append(got, fmt.Sprintf("%d %s %s %t %s", r.Partition, r.Key, r.Value, r.Value == nil, r.Headers))
	}
	const header = "[{tracestate congo=t61,rojo=00f0}]"
	expectSame(t, "what Java read", []string{
		"4 order-42 paid false []", "4 order-42 paid false " + header, "4 order-42  true " + header, `4 order-42 {"seq":1} false ` + header,
	}, got)
}

func (s bothModes) ProduceSendsNothingThatWasNotMeant(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 1, replicas: 1, configs: map[string]string{"retention.ms": "3600000"}})
	produce := func(input, flags string) outcome {
		return s.kwhereWithInput(t, input, append([]string{"produce", topic}, strings.Fields(flags)...)...)
	}
	old := fmt.Sprintf(`{"value":"restamped","timestamp":%d}`, time.Now().Add(-2*time.Hour).UnixMilli())
	const indented = "{\n  \"id\": 7\n}\n"
	for _, c := range []struct{ input, flags, says string }{
		{old, "--input jsonl", "retention.ms=3600000"},
		{`{"value":"v","timestamp":1700000000}`, "--input jsonl", "in seconds"},
		{`{"sensor":"t1","value":"21.5"}`, "--input jsonl", `"sensor"`},
		{indented, "", "produce " + topic + " order.json"},
		{"order-1,paid\n", "-K :", "lacks the separator"},
		{`{"id":1}:{"n":"a"}`, "-K :", "inside JSON"},
		{"a\rb\r", "", "CR"},
		{`{"topic":"a","partition":0,"offset":1,"timestamp":null,"key":"k","value":"v","headers":[]}`, "", "--input jsonl"},
	} {
		produce(c.input, c.flags).says(t, 1, c.says, "Nothing was sent")
	}

	file := filepath.Join(t.TempDir(), "order.json")
	must(t, os.WriteFile(file, []byte(indented), 0o600))
	s.kwhere(t, "produce", topic, file, "--key", "file").ok(t)
	produce("\xff\xfe\r\n\x01", "--input whole --key whole").ok(t)
	produce("\xef\xbb\xbfid;note\r\n007;\"a; b\"\r\n", "--input csv --key-column id").ok(t)
	produce("null\ta\nk\tnull\n", `-K \t --null null`).ok(t)
	produce("order-1,paid\n", "-K : --input lines").ok(t)
	produce(old, "--input jsonl --now").ok(t)
	expectSame(t, "what kcat read", []string{
		"0 file " + indented, "1 whole \xff\xfe\r\n\x01", `2 007 {"id":"007","note":"a; b"}`, "3 NULL a", "4 k NULL", "5 NULL order-1,paid",
		"6 NULL restamped",
	}, s.kcatRead(t, topic, "%o %k %s"))
}

func (s bothModes) ProduceRestoresOnlyTheCommittedRecordsOfADump(t *testing.T) {
	source, restored := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}}), s.createTopic(t, topicSpec{partitions: 1, replicas: 1})
	s.writeEveryKindOfBatch(t, source)
	dump := runKwhere(t, "log", "dump", filepath.Join(s.LogDirs[0], source+"-0"), "-o", "json").ok(t)
	s.kwhereWithInput(t, dump, "produce", restored, "--input", "jsonl").
		says(t, 0, "20 aborted records left out", "20 records of open transactions")
	const content = "%T %K %k %S %s %h"
	want := s.kcatRead(t, source, content) // kcat reads committed records only
	if len(want) != 120 {
		t.Fatalf("kcat read %d records", len(want))
	}
	expectSame(t, "what kcat read", want, s.kcatRead(t, restored, content))
}

func (s bothModes) ProduceEncodesAnExportForAnotherRegistry(t *testing.T) {
	registry := func(id int) string {
		fake := srfake.New()
		t.Cleanup(fake.Close)
		fake.SeedSchema("orders-value", 1, id, sr.Schema{Schema: `{"type":"record","name":"Order","fields":[{"name":"qty","type":"int"}]}`})
		return "--registry=" + fake.URL()
	}
	ours, theirs := registry(7), registry(9)
	source, target := s.createTopic(t, topicSpec{partitions: 1, replicas: 1}), s.createTopic(t, topicSpec{partitions: 1, replicas: 1})
	s.produce(t, source, &kgo.Record{Value: []byte{0, 0, 0, 0, 7, 6}})
	export := s.kwhere(t, "consume", source, ours, "-o", "json").ok(t)
	edited := strings.Replace(export, `"qty":3`, `"qty":4`, 1)
	produce := func(input string, flags ...string) outcome {
		return s.kwhereWithInput(t, input, append([]string{"produce", target, "--input", "jsonl"}, flags...)...)
	}
	produce(export).ok(t)
	produce(export, theirs, "--value-format", "subject:orders-value").ok(t)
	produce(edited).says(t, 1, "was edited", "Nothing was sent")
	produce(edited, theirs).says(t, 1, "was edited", "Nothing was sent")
	produce(edited, ours).says(t, 0, "encoded anew")
	var got []string
	for _, r := range s.javaRead(t, target) {
		got = append(got, fmt.Sprintf("%x", r.Value))
	}
	expectSame(t, "what Java read", []string{"000000000706", "000000000906", "000000000708"}, got)
}

func (s bothModes) ProduceGrowsBatchesUpToTheTopicsLimit(t *testing.T) {
	const limit, lines = 100_000, 6000
	topic := s.createTopic(t, topicSpec{partitions: 1, replicas: 1, configs: map[string]string{"max.message.bytes": fmt.Sprint(limit)}})
	largest := func(flags ...string) (bytes int) {
		args := append([]string{"produce", topic, "--report", "batches", "-o", "json", "-X", "linger.ms=60000"}, flags...)
		report := s.kwhereWithInput(t, strings.Repeat(strings.Repeat("x", 99)+"\n", lines), args...).ok(t)
		for _, batch := range jsonLines[struct{ Bytes, Attempts int }](t, report) {
			bytes = max(bytes, batch.Bytes)
		}
		if strings.Contains(report, "split") {
			t.Errorf("the broker refused a batch:\n%s", report)
		}
		return bytes
	}
	if grown, fixed := largest(), largest("-X", "batch.size=16384"); grown < limit-200 || grown > limit || fixed > 16384 {
		t.Errorf("the largest batch has %d bytes, and %d with batch.size", grown, fixed)
	}
	if got := len(s.kcatRead(t, topic, "%o")); got != 2*lines {
		t.Errorf("kcat read %d records", got)
	}
}
