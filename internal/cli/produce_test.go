package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

// simulateTopic starts a cluster with the topic "t", and returns it with its -b flag.
func simulateTopic(t *testing.T, partitions int32) (*sim.Cluster, string) {
	t.Helper()
	cluster := simulate(t)
	if err := cluster.CreateTopic("t", partitions, nil); err != nil {
		t.Fatal(err)
	}
	return cluster, "--brokers=" + strings.Join(cluster.Brokers, ",")
}

// producedRecords reads n records of "t" with another client, as key, value and headers.
func producedRecords(t *testing.T, cluster *sim.Cluster, n int) (lines []string, records []*kgo.Record) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.ConsumeTopics("t"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for len(records) < n && ctx.Err() == nil {
		records = append(records, client.PollFetches(ctx).Records()...)
	}
	show := func(b []byte) string {
		if b == nil {
			return "null"
		}
		return fmt.Sprintf("%q", b)
	}
	for _, r := range records {
		line := show(r.Key) + " " + show(r.Value)
		for _, h := range r.Headers {
			line += " " + h.Key + "=" + show(h.Value)
		}
		lines = append(lines, line)
	}
	return lines, records
}

func TestProduceSplitsLinesAsSaved(t *testing.T) {
	cluster, brokers := simulateTopic(t, 1)
	got := run(t, "\xef\xbb\xbfk\ta\tb\r\n\r\nnull\r\n\t", brokers, "produce", "t", "-K", `\t`, "-H", "h=1").
		expect(t, exitDone, "1 blank line skipped")
	want := `PARTITION      OFFSET   STATUS     LINE
        0           0    acked        1
        0           1    acked        3
        0           2    acked        4
`
	if got.stdout != want {
		t.Errorf("got\n%s", got.stdout)
	}
	if lines, _ := producedRecords(t, cluster, 3); strings.Join(lines, "|") != `"k" "a\tb" h="1"|null "null" h="1"|"" "" h="1"` {
		t.Errorf("stored %s", lines)
	}
}

func TestProduceTakesRecordsInJSONByteForByte(t *testing.T) {
	cluster, brokers := simulateTopic(t, 3)
	input := `{"topic":"old","partition":2,"offset":9,"timestamp":0,"key_b64":"//4AQQ==","value":null,"value_decoded":{"a":1}}
{"partition":2,"timestamp":1700000000000,"key":"","value_b64":"",` +
		`"headers":[{"key":"h","value":"1"},{"key":"h","value_b64":"/w=="},{"key":"h","value":null}]}
{"partition":2,"timestamp":null,"key":null,"value":"null"}`
	run(t, input, brokers, "produce", "t", "--input", "jsonl",
		"--keep-partition", "--keep-timestamp", "-X", "value.serializer=LongSerializer").expect(t, exitDone)
	lines, records := producedRecords(t, cluster, 3)
	if strings.Join(lines, "|") != `"\xff\xfe\x00A" null|"" "" h="1" h="\xff" h=null|null "null"` || records[0].Partition != 2 {
		t.Errorf("stored %s", lines)
	}
	if records[0].Timestamp.UnixMilli() != 0 || records[1].Timestamp.UnixMilli() != 1700000000000 ||
		time.Since(records[2].Timestamp) > time.Hour {
		t.Errorf("times: %v, %v, %v", records[0].Timestamp, records[1].Timestamp, records[2].Timestamp)
	}
}

func TestProduceStopsAtABadLineAndAccountsForTheRest(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	for line, says := range map[string]string{
		`{"value":`: "not JSON", `[1]`: "JSON number", `{"id":1}`: `no "value"`, `{"value":{"id":1}}`: "string or null",
		`{"value_b64":"!"}`: "base64", `{"value":"a","value_b64":"YQ=="}`: "both", "{\"value\":\"\xe9\"}": "UTF-8",
		`{"value":"a","timestamp":"today"}`: "timestamp", `{"value":"a","headers":[{"value":"1"}]}`: "header 1",
	} {
		run(t, `{"value":"a"}`+"\n"+line+"\n"+`{"value":"b"}`, brokers, "produce", "t", "--input", "jsonl").
			expect(t, exitFailed, "line 2: ", says, "1 record: 1 acked", "Nothing from line 2 on was sent")
	}
}

func TestProduceReportsInInputOrderAndGoesOnAfterALargeRecord(t *testing.T) {
	_, brokers := simulateTopic(t, 6)
	input := "order-42:a\n:" + strings.Repeat("x", 200) + "\n:c\n"
	got := run(t, input, brokers, "produce", "t", "-K:", "-o", "csv", "-X", "max.request.size=200").
		expect(t, exitFailed, "line 2", "max.request.size", "2 acked, 1 failed")
	if !regexp.MustCompile(`^partition,offset,status,line,error\n0,0,acked,1,\n,,failed,2,".*max.request.size.*"\n3,0,acked,3,\n$`).
		MatchString(got.stdout) {
		t.Errorf("got\n%s", got.stdout)
	}
	got = run(t, "a", brokers, "produce", "t", "--partition", "5", "-o", "json", "-X", "acks=0").expect(t, exitDone)
	if got.stdout != `{"partition":5,"offset":null,"status":"sent","line":1,"error":null}`+"\n" {
		t.Errorf("got %s", got.stdout)
	}
}

func TestProduceRefusesBeforeReading(t *testing.T) {
	cluster, brokers := simulateTopic(t, 2)
	run(t, "a", brokers, "produce", "typo").expect(t, exitFailed, "typo does not exist")
	run(t, "a", brokers, "produce", "t", "--partition", "2").expect(t, exitFailed, "0 to 1, not 2")
	run(t, "a", brokers, "produce", "t", "--read-only").expect(t, exitFailed, "read-only")
	run(t, "a", brokers, "produce", "t", "-X", "acks=1", "-X", "enable.idempotence=true").expect(t, exitUsage, "acks=all")
	run(t, "a", brokers, "produce", "t", "--keep-partition").expect(t, exitUsage, "jsonl")
	cluster.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	run(t, "a", brokers, "produce", "t").expect(t, exitFailed, "Write on topic t", "1 failed")
}

func TestProduceSendsASlowPipeAsItComesAndFlushesOnInterrupt(t *testing.T) {
	_, brokers := simulateTopic(t, 1)
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	stdin, typing := io.Pipe()
	defer func() { _ = typing.Close() }()
	screen, stdout := io.Pipe()
	var stderr bytes.Buffer
	exit := make(chan int, 1)
	go func() {
		args := []string{brokers, "produce", "t", "-o", "json", "-X", "linger.ms=600000", "-X", "batch.size=150"}
		exit <- Run(ctx, args, Streams{In: stdin, Out: stdout, Err: &stderr})
		_ = stdout.Close()
	}()
	// The second record closes the first one's batch, and then lingers.
	fmt.Fprint(typing, strings.Repeat(strings.Repeat("x", 60)+"\n", 2)+"half a li")
	report := bufio.NewReader(screen)
	first, _ := report.ReadString('\n')
	interrupt()
	rest, _ := io.ReadAll(report)
	outcome{<-exit, first, stderr.String()}.expect(t, exitFailed, "interrupted", "2 records: 2 acked", "Nothing from line 3 on")
	if !strings.Contains(first, `"offset":0`) || !strings.Contains(string(rest), `"offset":1`) {
		t.Errorf("got %s and then %s", first, rest)
	}
}

func TestProduceReportsPastALingeringBatch(t *testing.T) {
	_, brokers := simulateTopic(t, 6)
	input := "order-42:alone in its partition\n" + strings.Repeat(":v\n", reportWindow+10)
	got := run(t, input, brokers, "produce", "t", "-K:", "-o", "csv", "-X", "linger.ms=600000").expect(t, exitDone)
	if last := fmt.Sprintf("\n3,%d,acked,%d,\n", reportWindow+9, reportWindow+11); !strings.HasSuffix(got.stdout, last) {
		t.Errorf("the report does not end in %q", last)
	}
}
