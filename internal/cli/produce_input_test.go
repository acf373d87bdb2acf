package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwhere/kafka/partitioner"
)

func savedAs(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func partitionsOf(t *testing.T, o outcome) (partitions []int32) {
	t.Helper()
	for _, row := range rowsOf[struct{ Partition int32 }](t, o) {
		partitions = append(partitions, row.Partition)
	}
	return partitions
}

func TestProduceKeepsPartitionsWhereTheyMeanTheSame(t *testing.T) {
	cluster, brokers := simulateTopic(t, 6)
	for name, partitions := range map[string]int32{"alike": 6, "wider": 12} {
		if err := cluster.CreateTopic(name, partitions, nil); err != nil {
			t.Fatal(err)
		}
	}
	// murmur2 puts order-42 in partition 0.
	export := func(topic string, partition int) string {
		line := fmt.Sprintf(`{"topic":%q,"partition":%d,"value":"v","key_b64":null,"key":`, topic, partition)
		return line + `"order-42"}` + line + `"order-42"}` + line + "null}" + line + "null}"
	}
	for _, c := range []struct {
		input, flags, says string
		want               []int32
	}{
		{export("t", 4), "", "", []int32{4, 4, 4, 4}},
		{export("alike", 4), "", "", []int32{4, 4, 4, 4}},
		{export("wider", 10), "", "1 of 1 key moved to another partition, since wider has 12 partitions and t has 6", []int32{0, 0, 4, 4}},
		{export("elsewhere", 4), "", "the partition count of elsewhere is not known", []int32{0, 0, 4, 4}},
		{export("t", 10), "", "more partitions", []int32{0, 0, 4, 4}},
		{export("elsewhere", 4), "--keep-partition", "", []int32{4, 4, 4, 4}},
		{export("alike", 4), "--reroute", "1 of 1 key moved", []int32{0, 0}},
		{export("alike", 1), "--partitioner crc32", "1 of 1 key moved", []int32{4, 4}},
		{export("alike", 4), "--partition 2", "", []int32{2, 2, 2, 2}},
	} {
		got := run(t, c.input, append([]string{brokers, "produce", "t", "--input", "jsonl", "-o", "json"}, strings.Fields(c.flags)...)...)
		got.expect(t, exitDone, c.says)
		if partitions := partitionsOf(t, got); !slices.Equal(partitions[:len(c.want)], c.want) || c.says == "" && got.stderr != "" {
			t.Errorf("%s %s: went to %v; %s", c.input, c.flags, partitions, got.stderr)
		}
	}

	// Only a later record shows that this t is not the t that they came from.
	mixed := export("t", 4) + "\n" + export("t", 10)
	run(t, strings.Repeat(export("t", 4), 250)+"\n"+export("t", 10), brokers, "produce", "t", "--input", "jsonl").
		expect(t, exitFailed, "line 2", "--reroute", "1,000 acked")
	got := run(t, "", brokers, "produce", "t", "--input", "jsonl", "-o", "json", savedAs(t, "export", mixed)).expect(t, exitDone, "moved")
	if partitions := partitionsOf(t, got); !slices.Equal(partitions, []int32{0, 0, 4, 4, 0, 0, 4, 4}) {
		t.Errorf("from a file, they went to %v", partitions)
	}
}

func TestProduceChecksAllOfAFileBeforeItSendsAny(t *testing.T) {
	cluster, brokers := simulateTopic(t, 1)
	path := savedAs(t, "export", `{"value":"a"}`+"\n"+`{"value":"b","timestamp":1700000000}`)
	run(t, "", brokers, "produce", "t", "--input", "jsonl", path).expect(t, exitFailed, "line 2", "in seconds", "Nothing was sent")
	redirected := func(flags ...string) outcome {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = file.Close() }()
		var stdout, stderr strings.Builder
		exit := Run(t.Context(), append(flags, brokers, "produce", "t", "--input", "jsonl"), Streams{In: file, Out: &stdout, Err: &stderr})
		return outcome{exit, stdout.String(), stderr.String()}
	}
	redirected().expect(t, exitFailed, "line 2", "Nothing was sent")
	redirected("--now=true").expect(t, exitDone)

	large := savedAs(t, "large", strings.Repeat("x", 2<<20))
	run(t, "", brokers, "produce", "t", savedAs(t, "small", "x"), large).expect(t, exitFailed, large, "max.request.size",
		"Nothing was sent")
	run(t, "", brokers, "produce", "t", savedAs(t, "order.json", "{\r\n}\n"), "--key", "k").expect(t, exitDone)
	if lines, _ := producedRecords(t, cluster, 3); strings.Join(lines, "|") != `null "a"|null "b"|"k" "{\r\n}\n"` {
		t.Errorf("stored %s", lines)
	}
}

func TestProduceRefusesFlagsThatWouldDoNothing(t *testing.T) {
	for flags, says := range map[string]string{
		"hello": `no file "hello"`, "--input csv -K :": "-K is for --input lines", "--key-column id": "--input csv",
		"--input jsonl --null x": "--null is for", "--input jsonl --include all": "aborted, open or deleted",
		"--key-separator=": "-K is empty", "--key k -K :": "key", "--input csv a b": "one file", "-H source:web": "name=value",
	} {
		run(t, "a", append([]string{"-b", "127.0.0.1:0", "produce", "t"}, strings.Fields(flags)...)...).expect(t, exitUsage, says)
	}
}

func TestProduceStopsATombstoneThatWouldMissItsKey(t *testing.T) {
	_, brokers := simulateTopic(t, 6)
	tombstone := func(flags ...string) outcome {
		return run(t, "order-42:null", append([]string{brokers, "produce", "t", "-K:", "--null", "null", "-o", "json"}, flags...)...)
	}
	tombstone().expect(t, exitDone) // an empty topic tells nothing
	run(t, "order-42:a\norder-43:b\norder-44:c", brokers, "produce", "t", "-K:", "--partitioner", "crc32").expect(t, exitDone)
	tombstone().expect(t, exitFailed, "partition 0", "partition 4", "--partitioner crc32", "Nothing was sent")
	for _, kind := range []partitioner.Kind{partitioner.CRC32, partitioner.Murmur2} {
		want, _ := kind.ByKey([]byte("order-42"), 6)
		if got := partitionsOf(t, tombstone("--partitioner", kind.String()).expect(t, exitDone)); got[0] != want.Partition {
			t.Errorf("%s: it went to %d", kind, got[0])
		}
	}
}

func TestProduceAcceptsEveryFieldThatAnExportMayHave(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	for _, line := range describeCommandLine(t) {
		command, fact, _ := strings.Cut(line, ": .")
		if !slices.Contains([]string{"consume", "log dump", "log find"}, command) {
			continue
		}
		name := fact[:strings.IndexAny(fact, " .[")]
		input := fmt.Sprintf(`{"value":"v",%q:null}`, name)
		if inner, ok := strings.CutPrefix(fact, "headers[]."); ok {
			input = fmt.Sprintf(`{"value":"v","headers":[{%q:null}]}`, inner[:strings.IndexAny(inner, " .[")])
		}
		if got := run(t, input, brokers, "produce", "t", "--input", "jsonl"); strings.Contains(got.stderr, "is not a field") {
			t.Errorf("%s prints %s: add it to describingFields in package recordinput", command, fact)
		}
	}
}
