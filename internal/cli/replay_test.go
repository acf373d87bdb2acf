package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/record"
)

// onSimulation returns a function that runs commands on a cluster with the topics letters, of one partition, and orders, of three.
func onSimulation(t *testing.T) func(stdin string, args ...string) outcome {
	t.Parallel()
	simulated := simulate(t)
	for name, partitions := range map[string]int32{"letters": 1, "orders": 3} {
		if err := simulated.CreateTopic(name, partitions, nil); err != nil {
			t.Fatal(err)
		}
	}
	return func(stdin string, args ...string) outcome {
		t.Helper()
		return run(t, stdin, append([]string{"-b", simulated.Brokers[0], "-o", "json"}, args...)...)
	}
}

func TestDeadLettersAreGroupedAndReplayed(t *testing.T) {
	kwhere := onSimulation(t)
	letter := func(content, topic, message string) string {
		return fmt.Sprintf(`{%s,"headers":[{"key":"h","value":"1"},{"key":"__dlq.errors.topic","value":%q},`+
			`{"key":"__dlq.errors.partition","value":"2"},{"key":"__dlq.errors.message","value":%q}]}`+"\n", content, topic, message)
	}
	kwhere(letter(`"key":"a","value":"{\"id\": 1}"`, "orders", "no order 17")+letter(`"key":"b","value":null`, "orders", "no order 4")+
		letter(`"key":null,"value":null`, "orders", "limit")+letter(`"value":"x"`, "gone", "limit 2")+`{"value":"plain"}`,
		"produce", "letters", "--input", "jsonl").expect(t, exitDone)
	const field = `"dead_letter":{"topic":"orders","partition":2,"offset":null,"group":null,"error":"no order 17"}`
	if got := kwhere("", "consume", "letters").stdout; !strings.Contains(got, field) || strings.Count(got, "dead_letter") != 4 {
		t.Errorf("consume prints %s", got)
	}
	if got := kwhere("", "consume", "letters", "--where", `.dead_letter.error == "limit"`).stdout; strings.Count(got, "\n") != 1 {
		t.Errorf("--where finds %s", got)
	}
	groups := rowsOf[letterGroupRow](t, kwhere("", "dead-letters", "letters").expect(t, exitDone, "1 record"))
	if len(groups) != 3 || groups[0].Count != 2 || groups[0].Error != "no order #" {
		t.Errorf("the groups are %+v", groups)
	}

	kwhere("", "replay", "letters").expect(t, exitUsage, "add --yes")
	kwhere("", "replay", "letters", "--yes", "--read-only").expect(t, exitFailed, "read-only")
	kwhere("", "replay", "letters", "--yes", "--edit", ".value.").expect(t, exitUsage)
	kwhere("", "replay", "letters", "--yes", "--edit", ".value.id = 2").expect(t, exitFailed, "nothing was sent", "offset 3")
	kwhere("", "replay", "letters", "--yes", "--into", "ordres").expect(t, exitFailed, "orders")
	kwhere("", "replay", "letters", "--to", "1", "--dry-run", "--read-only", "--edit", ".value.id = 2").
		expect(t, exitDone, "offset 0 .value.id")
	for _, sent := range []string{"acked", "already-sent"} {
		got := ""
		for _, row := range rowsOf[replayRow](t, kwhere("", "replay", "letters", "--yes").expect(t, exitPartial, "as a tombstone")) {
			got += row.Status + " "
		}
		if got != strings.Repeat(sent+" ", 2)+strings.Repeat("left-out ", 3) {
			t.Errorf("the statuses are %s", got)
		}
	}
	got := kwhere("", "consume", "orders", "-p", "2").stdout
	if !strings.Contains(got, `"key":"a","value":"{\"id\": 1}","headers":[{"key":"h","value":"1"}]}`) || strings.Count(got, "\n") != 2 {
		t.Errorf("the origin has %s", got)
	}
}

func TestAStuckRecordIsFoundAndSkipped(t *testing.T) {
	kwhere, file := onSimulation(t), filepath.Join(t.TempDir(), "bad.json")
	good := strings.Repeat(`{"n":1}`+"\n", 5)
	kwhere(good+`{"n":2}`+"\n"+`{"n":`+"\n"+good+`{"n"`+"\n"+good, "produce", "letters").expect(t, exitDone)
	kwhere("", "groups", "reset", "g", "--topic", "letters", "--to", "5", "--yes").expect(t, exitDone)
	found := kwhere("", "groups", "stuck", "g", "--read-only").expect(t, exitDone, "1 more like it up to the partition's end")
	if !strings.Contains(found.stdout, `"committed":5,"offset":6,"kind":"broken-json"`) {
		t.Errorf("the diagnosis is %s", found.stdout)
	}
	skip := func(args ...string) outcome {
		return kwhere("", append([]string{"groups", "skip", "g", "--topic", "letters", "-p", "0", "--save", file}, args...)...)
	}
	skip().expect(t, exitUsage, "add --yes")
	skip("--yes", "--read-only").expect(t, exitFailed, "read-only")
	skip("--dry-run").expect(t, exitDone, "offset 5")
	skip("--yes", "--save", filepath.Join(os.DevNull, "x")).expect(t, exitFailed, "cannot be saved")
	skip("--yes", "--through", "99").expect(t, exitFailed, "holds no record")
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was written with no change")
	}
	skip("--yes", "--through", "6").expect(t, exitDone, "Saved 2 records", "to offset 7")
	skip("--yes", "--through", "6").expect(t, exitFailed, "has moved past offset 6")
	skip("--yes").expect(t, exitFailed, "exists")
	saved, _ := os.ReadFile(file)
	kwhere(string(saved), "produce", "orders", "--input", "jsonl").expect(t, exitDone)
	if got := kwhere("", "consume", "orders").stdout; strings.Count(got, "\n") != 2 || !strings.Contains(got, `"value":"{\"n\":"`) {
		t.Errorf("the saved records are %q", got)
	}
	// The group has got past broken JSON now, so the next is no explanation.
	if got := kwhere("", "groups", "stuck", "g").expect(t, exitDone).stdout; !strings.Contains(got, "Nothing is odd about the 11 records") {
		t.Errorf("the diagnosis is %s", got)
	}
}

func TestReplayTakesTheNewestOfAllPartitions(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.check(c.CreateTopic("copy", 1, nil))
	c.count(6, 2)
	c.onTopic("replay", "--into", "copy", "--last", "0").expect(t, exitUsage, "--last")
	c.onTopic("replay", "--into", "copy", "--last", "3", "--yes").expect(t, exitDone, "Replayed 3 records")
	c.command("consume", "copy", "--raw").expect(t, exitDone).expectOutput(t, "{\"id\":4}\n{\"id\":3}\n{\"id\":5}\n")
}

func TestASkipOverACompactedGapTakesOneRecord(t *testing.T) {
	c, file := newConsumed(t, "t", 1), filepath.Join(t.TempDir(), "saved.json")
	c.count(6, 1)
	c.command("groups", "reset", "g", "--topic", "t", "--to", "1", "--yes").expect(t, exitDone)
	c.answerFetches(func(from int64, part *kmsg.FetchResponseTopicPartition) {
		part.HighWatermark, part.LastStableOffset = 6, 6
		for offset := max(from, 4); offset < 6; offset++ {
			builder := record.NewBuilder(nil)
			builder.Append(&record.Record{Value: fmt.Append(nil, "kept-", offset)})
			batch, _ := builder.Finish(record.NoCompression)
			batch[7] = byte(offset)
			part.RecordBatches = append(part.RecordBatches, batch...)
		}
	})
	skip := []string{"groups", "skip", "g", "--topic", "t", "-p", "0", "--save", file, "--yes"}
	c.command(append(skip, "--through", "2")...).expect(t, exitFailed, "offset 2 of t-0 holds no record")
	c.command(skip...).expect(t, exitDone, "Saved 1 record", "to offset 5")
	if saved, _ := os.ReadFile(file); !strings.Contains(string(saved), "kept-4") || strings.Count(string(saved), "\n") != 1 {
		t.Errorf("the file holds %s", saved)
	}
}
