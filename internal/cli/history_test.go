package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/kafka/record"
)

func (c consumed) command(args ...string) outcome {
	c.Helper()
	return run(c.T, "", append([]string{"-b", c.Brokers[0]}, args...)...)
}

func expectOutput(t *testing.T, o outcome, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(o.stdout), " "), phrase) {
			t.Errorf("no %s in:\n%s", phrase, o.stdout)
		}
	}
}

func writeVersions(c consumed) {
	for i, value := range [][]byte{[]byte(`{"id":9007199254740993,"state":"new"}`), []byte(`{"id":9007199254740993,"state":"paid"}`), nil} {
		at := time.UnixMilli(int64(1000 + i))
		c.write(&kgo.Record{Partition: int32(i / 2), Key: []byte("k"), Value: value, Timestamp: at},
			&kgo.Record{Key: []byte("other"), Value: []byte("=text"), Timestamp: at})
	}
}

func TestHistoryHasEveryVersionInEveryPartition(t *testing.T) {
	c := newConsumed(t, "t", 3)
	writeVersions(c)
	o := c.command("history", "t", "--key", "k", "-o", "json").
		expect(t, exitDone, "3 versions in 6 offsets of 3 partitions", "partitions 0 1")
	var got []string
	for _, row := range rowsOf[struct {
		Partition, Offset int
		Event             string
		Changes           json.RawMessage
	}](t, o) {
		got = append(got, fmt.Sprintf("%d@%d %s %s", row.Partition, row.Offset, row.Event, row.Changes))
	}
	const want = `0@0 oldest [{"path":".value","change":"added","old":null,"new":{"id":9007199254740993,"state":"new"}}]
0@2 changed [{"path":".value.state","change":"changed","old":"new","new":"paid"}]
1@0 deleted [{"path":".value","change":"changed","old":{"id":9007199254740993,"state":"paid"},"new":null}]`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	expectOutput(t, c.command("history", "t", "--key", "k").expect(t, exitDone), `changed .state "new" → "paid"`)
	c.command("history", "t", "--key", "none").expect(t, exitDone, "no match in 6 offsets")
	c.command("history", "t").expect(t, exitUsage, "key")

	c.check(c.SetLeader("t", 1, sim.NoLeader))
	c.command("history", "t", "--key", "k", "--timeout", "200ms").expect(t, exitPartial, "t-1")
}

func TestDiffComparesAnyTwoRecords(t *testing.T) {
	c := newConsumed(t, "a-1", 2)
	writeVersions(c)
	expectOutput(t, c.command("diff", "a-1-0@0", "2").expect(t, exitDone), `PATH CHANGE OLD NEW .value.state changed "new" "paid"`)
	expectOutput(t, c.command("diff", "a-1-0@1", "a-1-1@0", "-o", "json").expect(t, exitDone),
		`{"path":".key","change":"changed","old":"other","new":"k"} {"path":".value","change":"changed","old":"=text","new":null}`)
	c.command("diff", "a-1-0@1", "3").expect(t, exitDone, "the same")
	c.command("diff", "a-1-0@1", "99").expect(t, exitFailed, "offset 99", "0 to 4")
	c.command("diff", "a-1-7@1", "2").expect(t, exitFailed, "7")
	c.command("diff", "a@1", "2").expect(t, exitUsage, "TOPIC-PARTITION@OFFSET")
	c.command("diff", "1", "2").expect(t, exitUsage, "orders-3@1140")
}

func TestConsumeFields(t *testing.T) {
	c := newConsumed(t, "t", 2)
	writeVersions(c)
	fields := []string{"--field", "id=.value.id", "--field", ".value.state", "-p", "0"}
	ofKey := append([]string{"--key", "k"}, fields...)
	expectOutput(t, c.consume(ofKey...).expect(t, exitDone), "HEADERS id .value.state 0 0", "9007199254740993 paid")
	expectOutput(t, c.consume(append(ofKey, "-o", "csv")...).expect(t, exitDone),
		"key,id,.value.state,headers,key_encoding,key_decoded,", ",k,9007199254740993,new,")
	expectOutput(t, c.consume(append(fields, "-o", "json")...).expect(t, exitPartial, "--field failed on 3 records"),
		`"fields":{"id":9007199254740993,".value.state":"new"}}`, `"fields":{"id":null,".value.state":null},"fields_error":"id: `)
	expectOutput(t, c.consume("--field", ".value", "-o", "csv").expect(t, exitDone), ",'=text,")
	c.consume("--field", ".value.stat?").expect(t, exitDone, "has .value.stat")
	c.consume("--field", "a=.key", "--field", "a=.value").expect(t, exitUsage, "twice")
	c.consume("--field", "key=.key", "-o", "csv").expect(t, exitUsage, "another name")
	c.consume("--field", ".key", "--raw").expect(t, exitUsage, "--raw")
	c.consume("--field", "a=.[").expect(t, exitUsage, "--field a=.[")
}

func TestFieldsHistoryAndDiffOfAvroOnDisk(t *testing.T) {
	builder := record.NewBuilder(nil)
	for _, value := range []string{"\x02\x06new", "\x02\x08paid"} {
		builder.Append(&record.Record{Key: []byte("k"), Value: []byte(value)})
	}
	batch, err := builder.Finish(record.NoCompression)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path, schema := filepath.Join(dir, "00000000000000000000.log"), filepath.Join(dir, "order.avsc")
	const order = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"state","type":"string"}]}`
	for name, content := range map[string][]byte{path: batch, schema: []byte(order)} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	avro := "--value-format=avro:" + schema
	expectOutput(t, runLog(t, "dump", path, avro, "--field", "s=.value.state").expect(t, exitDone), `"fields":{"s":"paid"}`)
	expectOutput(t, run(t, "", "log", "dump", path, avro, "--field", "s=.value.state").expect(t, exitDone), "HEADERS s", "k - paid")
	const change = `{"path":".value.state","change":"changed","old":"new","new":"paid"}`
	expectOutput(t, runLog(t, "history", path, avro, "--key", "k").expect(t, exitDone, "2 versions"), change)
	expectOutput(t, runLog(t, "diff", path+"@0", "1", avro).expect(t, exitDone), change)
	runLog(t, "diff", path+"@0", "1", "--value-format", "long").expect(t, exitPartial, "did not decode")
}
