package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type producedRow struct {
	Partition int32
	Offset    *int64
	Status    string
}

func (s bothModes) ProduceIsReadByJavaInEveryCodec(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 5, configs: map[string]string{"retention.ms": "-1"}}) // the timestamps are old
	var want []javaRecord
	for partition, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		if codec == "zstd" && !s.since("2.1") {
			s.kwhereWithInput(t, "x\n", "produce", topic, "-X", "compression.type=zstd").says(t, 1, "1 failed", "zstd needs Kafka 2.1")
			continue
		}
		records := []javaRecord{
			{Key: []byte{0xff, 0xfe, 0, 'A'}, Headers: []javaHeader{{"h", []byte("1")}, {"h", []byte{}}, {"来源", nil}}},
			{Key: []byte{}, Value: []byte("null")},
			{Value: []byte(strings.Repeat("more than one block ", 5000))},
		}
		var input strings.Builder
		for i, r := range records {
			r.Partition, r.Offset, r.Timestamp = int32(partition), int64(i), 1700000000000-int64(i)
			var headers []map[string]any
			for _, h := range r.Headers {
				headers = append(headers, map[string]any{"key": h.Key, "value_b64": h.Value})
			}
			must(t, json.NewEncoder(&input).Encode(map[string]any{
				"partition": r.Partition, "timestamp": r.Timestamp, "key_b64": r.Key, "value_b64": r.Value, "headers": headers,
			}))
			want = append(want, r)
		}
		s.kwhereWithInput(t, input.String(), "produce", topic, "--input", "jsonl", "--keep-partition",
			"-X", "compression.type="+codec).ok(t)
	}
	expectSame(t, "what Java read", want, s.javaRead(t, topic))
}

func routingKeys() (lines []string) {
	for i := range 60 {
		lines = append(lines, fmt.Sprintf("%s-%d", []string{"order", "注文", "k"}[i%3], i*i))
	}
	return lines
}

// checkRouting checks that route and produce put each key where another client did.
func (c *cluster) checkRouting(t *testing.T, topic, partitioner string, want map[string]int32) {
	t.Helper()
	keys := routingKeys()
	for input, args := range map[string][]string{
		strings.Join(keys, "\n"):         {"route", "--topic", topic},
		strings.Join(keys, ":v\n") + ":": {"produce", topic, "-K", ":"},
	} {
		rows := jsonLines[producedRow](t, c.kwhereWithInput(t, input, append(args, "--partitioner", partitioner, "-o", "json")...).ok(t))
		if len(rows) != len(keys) || len(want) != len(keys) {
			t.Fatalf("%s: %d rows and %d keys of the other client, want %d", args[0], len(rows), len(want), len(keys))
		}
		for i, key := range keys {
			if rows[i].Partition != want[key] {
				t.Errorf("%s put %s in %d, and the other client in %d", args[0], key, rows[i].Partition, want[key])
			}
		}
	}
}

func (s bothModes) ProduceRoutesKeysAsJavaDoes(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 7})
	var records []javaRecord
	for _, key := range routingKeys() {
		records = append(records, javaRecord{Key: []byte(key)})
	}
	want := map[string]int32{}
	for _, r := range s.javaProduce(t, topic, records, javaPartitioner) {
		want[string(r.Key)] = r.Partition
	}
	s.checkRouting(t, topic, "murmur2", want)
}

func (s bothModes) ProduceRoutesKeysAsKcatDoes(t *testing.T) {
	kcat, topic := needProgram(t, "kcat"), s.createTopic(t, topicSpec{partitions: 7})
	run := func(stdin string, args ...string) string {
		cmd := exec.CommandContext(stepContext(t), kcat, append([]string{"-b", s.bootstrap(), "-t", topic}, args...)...)
		cmd.Env = []string{"HOME=" + t.TempDir()} // so that it finds no kcat.conf
		return runCommand(t, cmd, stdin).ok(t)
	}
	run(strings.Join(routingKeys(), ":v\n")+":v\n", "-P", "-K", ":")
	want := map[string]int32{}
	for line := range strings.Lines(run("", "-C", "-e", "-f", `%p %k\n`)) {
		var partition int32
		var key string
		_, err := fmt.Sscan(line, &partition, &key)
		must(t, err)
		want[key] = partition
	}
	s.checkRouting(t, topic, "crc32", want)
}

func (s bothModes) ProduceHonoursAcks(t *testing.T) {
	topic := s.createTopic(t, topicSpec{replicas: 3})
	for i, acks := range []string{"all", "1", "0"} {
		got := jsonLines[producedRow](t, s.kwhereWithInput(t, acks+"\n", "produce", topic, "-o", "json", "-X", "acks="+acks).ok(t))
		want := []producedRow{{Offset: new(int64(i)), Status: "acked"}}
		if acks == "0" {
			want = []producedRow{{Status: "sent"}}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("acks=%s: %s", acks, diff)
		}
	}
	admin := s.admin(t)
	eventually(t, func() error {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		if end := ends[topic][0].Offset; err == nil && end != 3 {
			err = fmt.Errorf("%d records arrived", end)
		}
		return err
	})
}

func (s bothModes) ProduceReportsTheBatchesOfTheLog(t *testing.T) {
	type batchRow struct {
		BaseOffset     int64 `json:"base_offset"`
		Records, Bytes int
	}
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}})
	var input strings.Builder
	for i := range 500 {
		fmt.Fprintln(&input, strings.Repeat(strconv.Itoa(i), 1+i%9+i/499*900))
	}
	var reported []batchRow
	for _, codec := range []string{"none", "gzip"} {
		report := s.kwhereWithInput(t, input.String(), "produce", topic, "--report", "batches", "-o", "json",
			"-X", "batch.size=1000", "-X", "linger.ms=60000", "-X", "compression.type="+codec).ok(t)
		reported = append(reported, jsonLines[batchRow](t, report)...)
	}

	segment, err := os.ReadFile(filepath.Join(s.LogDirs[0], topic+"-0", "00000000000000000000.log"))
	must(t, err)
	var stored []batchRow
	for len(segment) > 0 {
		var batch kmsg.RecordBatch
		must(t, batch.ReadFrom(segment))
		size := int(batch.Length) + 12 // the offset and the length
		stored, segment = append(stored, batchRow{batch.FirstOffset, int(batch.NumRecords), size}), segment[size:]
	}
	if len(stored) < 20 || !slices.Equal(reported, stored) {
		t.Errorf("reported %v\n  stored %v", reported, stored)
	}
}

func (s bothModes) ProduceCreatesNoMistypedTopic(t *testing.T) {
	typo := uniqueName(t)
	if got := s.kwhereWithInput(t, "a\n", "produce", typo); got.exit != 1 || !strings.Contains(got.stderr, typo+" does not exist") {
		t.Error(got)
	}
	// Had it been created, creating it would now fail.
	s.createTopic(t, topicSpec{name: typo})
}

func (s bothModes) ProduceGivesTheBrokersReasonForARefusal(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"cleanup.policy": "compact"}})
	value := strings.Repeat("v", 50) + "\n" // too long to share a batch
	report := regexp.MustCompile(`\n0,0,acked,1,\n0,,failed,2,.*key.*\n0,1,acked,3,\n`)
	got := s.kwhereWithInput(t, "k:"+value+value+"k:"+value, "produce", topic, "-K", ":", "-X", "batch.size=0", "-o", "csv")
	if got.exit != 1 || !strings.Contains(got.stderr, "key") || !report.MatchString(got.stdout) {
		t.Error(got)
	}
}
