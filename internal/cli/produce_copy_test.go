package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/serde/registrytest"
	"kwhere/kafka/partitioner"
)

func twentyKeys() string {
	var lines strings.Builder
	for i := range 20 {
		fmt.Fprintf(&lines, "k%d:v\n", i+1)
	}
	return lines.String()
}

func expectPlacedBy(t *testing.T, brokers string, kind partitioner.Kind, partitions, records int) {
	t.Helper()
	rows := rowsOf[struct {
		Key       string
		Partition int32
	}](t, run(t, "", brokers, "consume", "t", "-o", "json"))
	if len(rows) != records {
		t.Errorf("%d records, want %d", len(rows), records)
	}
	for _, row := range rows {
		if want, _ := kind.ByKey([]byte(row.Key), partitions); row.Partition != want.Partition {
			t.Errorf("%s is in %d, and %s puts it in %d", row.Key, row.Partition, kind, want.Partition)
		}
	}
}

func TestProduceTellsATopicFromItsNamesake(t *testing.T) {
	for _, kind := range []partitioner.Kind{partitioner.Murmur2, partitioner.CRC32} {
		_, source := simulateTopic(t, 3)
		run(t, twentyKeys(), source, "produce", "t", "-K:", "--partitioner", kind.String()).expect(t, exitDone)
		export := run(t, "", source, "consume", "t", "-o", "json").stdout

		_, wider := simulateTopic(t, 12)
		run(t, export, wider, "produce", "t", "--input", "jsonl").expect(t, exitDone, "keys moved", "3 partitions, and t has 12")
		expectPlacedBy(t, wider, partitioner.Murmur2, 12, 20)
		_, alike := simulateTopic(t, 3)
		run(t, export, alike, "produce", "t", "--input", "jsonl").expect(t, exitDone)
		expectPlacedBy(t, alike, kind, 3, 20)
		_, empty := simulateTopic(t, 3)
		run(t, strings.ReplaceAll(export, `"key":"k`, `"key":"other`), empty, "produce", "t", "--input", "jsonl").
			expect(t, exitDone, "--reroute")
	}
}

func TestProduceRoutesAnEditedKeyAndKeepsAnUneditedOne(t *testing.T) {
	for _, kind := range []partitioner.Kind{partitioner.Murmur2, partitioner.CRC32} {
		_, brokers := simulateTopic(t, 6)
		run(t, twentyKeys(), brokers, "produce", "t", "-K:", "--partitioner", kind.String()).expect(t, exitDone)
		export := run(t, "", brokers, "consume", "t", "-o", "json").stdout
		edited := strings.NewReplacer(`"key":"k`, `"key":"other`, `"value":"v"`, `"value":null`).Replace(export)
		run(t, edited, brokers, "produce", "t", "--input", "jsonl").expect(t, exitDone, "with an edited key")
		expectPlacedBy(t, brokers, kind, 6, 40)

		// No hash function puts order-42 in partition 1.
		run(t, "order-42:v", brokers, "produce", "t", "-K:", "-p", "1").expect(t, exitDone)
		stray := run(t, "", brokers, "consume", "t", "-p", "1", "--last", "1", "-o", "json").stdout
		got := run(t, stray, brokers, "produce", "t", "--input", "jsonl", "-o", "json").expect(t, exitDone)
		if !slices.Equal(partitionsOf(t, got), []int32{1}) || got.stderr != "" {
			t.Errorf("%s: %s%s", kind, got.stdout, got.stderr)
		}
	}
}

func TestProduceGoesByMostKeysOfACompactedTopic(t *testing.T) {
	cluster, brokers := simulateTopic(t, 6)
	if err := cluster.CreateTopic("c", 6, map[string]string{"cleanup.policy": "compact"}); err != nil {
		t.Fatal(err)
	}
	produce := func(topic, input string, flags ...string) outcome {
		return run(t, input, append([]string{brokers, "produce", topic, "-K:", "--null", "null"}, flags...)...)
	}
	produce("c", twentyKeys(), "--partitioner", "crc32").expect(t, exitDone)
	produce("c", "k3:fixed").expect(t, exitFailed, "older value", "--partitioner crc32", "Nothing was sent")
	produce("c", "k3:fixed", "--partitioner", "murmur2").expect(t, exitDone)
	produce("c", "k1:null").expect(t, exitFailed, "--partitioner crc32", "Nothing was sent")
	run(t, `{"key":"k1","partition":1,"value":null}`, brokers, "produce", "c", "--input", "jsonl").
		expect(t, exitFailed, "--partitioner crc32", "Nothing was sent")

	produce("t", twentyKeys()).expect(t, exitDone)
	produce("t", "order-42:old", "-p", "1").expect(t, exitDone)
	produce("t", "order-42:null").expect(t, exitFailed, "--partition 1", "Nothing was sent")
	produce("t", "order-42:new").expect(t, exitDone)
	produce("t", "order-42:null").expect(t, exitDone, "also has a value in partition 1")
}

func TestProduceDoubtsNullsThatPickingFieldsMakesUp(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	produce := func(input string, flags ...string) outcome {
		return run(t, input, append([]string{brokers, "produce", "t", "--input", "jsonl"}, flags...)...)
	}
	const binary, null = `{"key":"a","value":"\u0000\u0005x"}` + "\n", `{"key":"b","value":null}` + "\n"
	produce(binary+null).expect(t, exitFailed, "value_b64", "--include nulls", "Nothing was sent")
	produce(null+binary).expect(t, exitFailed, "value_b64", "Nothing was sent")
	produce(`{"key":"\u0000\u0007","value":"v"}{"key":null,"value":"v"}`).expect(t, exitFailed, "key_b64", "Nothing was sent")
	produce(binary+null, "--include", "nulls").expect(t, exitDone)
	produce(binary+`{"key":"b","value":null,"value_b64":null}`).expect(t, exitDone)
	produce(null+null).expect(t, exitDone, "2 tombstones")
}

func TestProduceNamesTheSchemaOnceWhenItEncodesAnew(t *testing.T) {
	const schema = `{"type":"record","name":"O","fields":[{"name":"id","type":"int"}]}`
	registry := "--registry=" + registrytest.Start(t, registrytest.Schema{ID: 5, Subject: "s", Text: schema})
	local := "--value-format=avro:" + savedAs(t, "o.avsc", schema)
	const inHeader = `{"value":"\u000e","headers":[{"key":"__value_schema_id","value_b64":"AAAAAAU="},{"key":"h","value":"1"}]}`
	const prefixed = `{"value_b64":"AAAAAAUO"}`
	for _, c := range []struct{ stored, read, write, want string }{
		{inHeader, registry, "--value-format=subject:s", `null "\x00\x00\x00\x00\x05\x10" h="1"`},
		{inHeader, registry, "--value-format=json", `null "{\"id\":8}" h="1"`},
		{inHeader, local, local, `null "\x10" __value_schema_id="\x00\x00\x00\x00\x05" h="1"`},
		{prefixed, local, local, `null "\x00\x00\x00\x00\x05\x10"`},
		{prefixed, registry, "--value-format=json", `null "{\"id\":8}"`},
	} {
		cluster, brokers := simulateTopic(t, 1)
		run(t, c.stored, brokers, "produce", "t", "--input", "jsonl").expect(t, exitDone)
		edited := strings.Replace(run(t, "", brokers, "consume", "t", c.read, "-o", "json").stdout, `"id":7`, `"id":8`, 1)
		run(t, edited, brokers, registry, "produce", "t", "--input", "jsonl", c.write).expect(t, exitDone)
		if lines, _ := producedRecords(t, cluster, 2); lines[1] != c.want {
			t.Errorf("%s with %s: stored %s", edited, c.write, lines[1])
		}
	}
}

func TestProduceKeepsGzipAroundEditedJSON(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	run(t, `{"value_b64":"H4sIAAAAAAAAA6tWykxRsjKvBQBDXwcSCAAAAA=="}`, brokers, "produce", "t", "--input", "jsonl").expect(t, exitDone)
	edited := strings.Replace(run(t, "", brokers, "consume", "t", "-o", "json").stdout, `"id":7`, `"id":8`, 1)
	run(t, edited, brokers, "produce", "t", "--input", "jsonl", "--value-format", "json").expect(t, exitDone)
	if got := run(t, "", brokers, "consume", "t", "-o", "json").stdout; !strings.Contains(got, `{"id":8},"value_format":"gzip json"`) {
		t.Errorf("stored %s", got)
	}
}

func TestProduceStopsAtDataThatIsNotWhatItIsTakenFor(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	for _, c := range []struct{ input, flags, override string }{
		{"1,alice,3.5\n2,bob,4.5\n", "--input csv", "--include numeric-header"},
		{"id,amount\n1,3\nTotal,7\n", "--input csv", "--include totals"},
		{"{\"a\":1}\n{\n \"a\": 2\n}\n", "", "--input lines"},
		{"<order>\n <id>1</id>\n</order>\n", "", "--input lines"},
		{`{"value":"v","timestamp":20261231163000}`, "--input jsonl", "--now"},
	} {
		args := append([]string{brokers, "produce", "t"}, strings.Fields(c.flags)...)
		run(t, c.input, args...).expect(t, exitFailed, c.override)
		run(t, c.input, append(args, strings.Fields(c.override)...)...).expect(t, exitDone)
	}
	run(t, "country,2025,2026\nNO,1,2\n", brokers, "produce", "t", "--input", "csv").expect(t, exitDone)
}
