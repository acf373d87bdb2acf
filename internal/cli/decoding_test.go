package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

const priceSchema = `{"type":"record","name":"Price","fields":[
	{"name":"amount","type":["null",{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}]}]}`

func (c consumed) produce(stdin string, flags ...string) outcome {
	c.Helper()
	return run(c.T, stdin, append([]string{"-b", c.Brokers[0], "produce", c.topic}, flags...)...)
}

func (o outcome) expectOutput(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.stdout, phrase) {
			t.Errorf("stdout lacks %s:\n%.2000s", phrase, o.stdout)
		}
	}
}

func TestAvroThroughARegistry(t *testing.T) {
	c := newConsumed(t, "t", 1)
	fake := srfake.New()
	t.Cleanup(fake.Close)
	fake.SeedSchema("t-value", 1, 7, sr.Schema{Schema: priceSchema})
	registry := "--registry=" + fake.URL()

	c.produce(`42:{"amount":40.58}`, registry, "-K:", "--key-format", "long", "--value-format", "subject:t-value").expect(t, exitDone)
	c.produce(`{"amount":1.005}`, registry, "--value-format", "subject:t-value").expect(t, exitFailed, "line 1", "field amount")
	c.produce("", registry, "--value-format", "subject:other").expect(t, exitUsage, "other")

	c.consume(registry, "--raw").expect(t, exitDone).expectOutput(t, "\x00\x00\x00\x00\x07\x02\x04\x0f\xda\n")
	c.consume(registry, "--raw", "--value-format", "registry").expect(t, exitDone).expectOutput(t, `{"amount":40.58}`)
	c.consume(registry, "--where", ".value.amount > 40", "--key", "42", "--key-format", "long", "-o", "json").expect(t, exitDone).
		expectOutput(t, `"value_b64":"AAAAAAcCBA/a"`, `"value_decoded":{"amount":40.58}`, `"key_decoded":42`)

	fake.Close()
	c.consume(registry, "-o", "json").expect(t, exitPartial, "1 record did not decode").expectOutput(t, `"value_error"`, `"value_b64"`)
	c.consume(registry, "--grep", `40\.58`).expect(t, exitPartial, "a match may be among")
}

func TestAKeyWithASchemaIsFoundAsItIsShown(t *testing.T) {
	c := newConsumed(t, "t", 1)
	fake := srfake.New()
	t.Cleanup(fake.Close)
	fake.SeedSchema("name", 1, 1, sr.Schema{Schema: `"string"`})
	fake.SeedSchema("price", 1, 2, sr.Schema{Schema: priceSchema})
	registry := "--registry=" + fake.URL()
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x10order-42", "A"), kgo.KeyStringRecord("\x00\x00\x00\x00\x02\x02\x04\x0f\xda", "B"),
		kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x08\u009b2J", "C"))

	for key, want := range map[string]string{"order-42": "A", `"order-42"`: "A", `{"amount": 40.58}`: "B", "order": ""} {
		c.expectIDs(want, registry, "--key", key)
	}
	c.consume("--key", "order-42").expect(t, exitPartial, "--registry", "a match may be among")
	for _, format := range []string{"json", "csv", "table"} {
		if o := c.consume(registry, "-o", format).expect(t, exitDone); strings.Contains(o.stdout, "\u009b") {
			t.Errorf("a decoded control character reached the %s output", format)
		}
	}
}

func TestProtobufWithImportsAndItsSecondMessage(t *testing.T) {
	c := newConsumed(t, "t", 1)
	fake := srfake.New()
	t.Cleanup(fake.Close)
	fake.SeedSchema("who", 1, 1, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax="proto3"; message Who { string name = 1; }`})
	fake.SeedSchema("t-value", 1, 2, sr.Schema{
		Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "who.proto", Subject: "who", Version: 1}},
		Schema: `syntax="proto3"; import "who.proto"; import "google/protobuf/timestamp.proto";
			message First {} message Visit { Who who = 1; google.protobuf.Timestamp at = 2; }`,
	})
	const visit = `{"who":{"name":"ada"},"at":"2023-11-14T22:13:20Z"}`
	c.produce(visit, "--registry", fake.URL(), "--value-format", "subject:t-value#Visit").expect(t, exitDone)
	c.consume("--registry", fake.URL()).expect(t, exitDone).expectOutput(t, visit)
	c.consume().expectOutput(t, `{"1":{"1":"ada"},"2":{"1":1700000000}}`)
}

func TestALocalSchemaAndARecordThatDoesNotFitIt(t *testing.T) {
	c := newConsumed(t, "t", 1)
	file := filepath.Join(t.TempDir(), "price.avsc")
	c.check(os.WriteFile(file, []byte(priceSchema), 0o600))
	c.produce(`{"amount":40.58}`, "--value-format", file).expect(t, exitDone)
	c.write(kgo.StringRecord("not Avro"))
	c.consume("--value-format", file).expect(t, exitPartial, "1 record did not decode", "t-0 offset 1").expectOutput(t, "40.58", "not Avro")
}

func TestProduceRefusesAnExportedMarker(t *testing.T) {
	newConsumed(t, "t", 1).produce(`{"key":"k","value":"v","marker":"commit"}`, "--input", "jsonl").
		expect(t, exitFailed, "line 1", "--markers")
}

func TestOffsetsRecordsOfAnUnknownVersionAreCounted(t *testing.T) {
	c := newConsumed(t, "__consumer_offsets", 1)
	c.write(kgo.KeyStringRecord("\x00\x01\x00\x01g\x00\x01t\x00\x00\x00\x00", "\x00\x63"), kgo.KeyStringRecord("\x00\x63", "\x00\x00"))
	c.consume("-o", "json").expect(t, exitDone, "2 records did not decode", "99").expectOutput(t, `"group":"g"`)
}

func TestLogDumpDecodesAndSearches(t *testing.T) {
	runLog(t, "dump", recordedLogs+"/__consumer_offsets-7", "--where", ".value.offset > 0").expect(t, exitDone).
		expectOutput(t, `"value_decoded":{`)
	type row struct {
		Key     string
		Aborted bool
	}
	for flag, condition := range map[string]string{"--key": "user-62", "--grep": "^user-62$", "--where": `.key == "user-62" and .segment`} {
		rows := rowsOf[row](t, runLog(t, "dump", recordedLogs+"/txn-0", flag, condition).expect(t, exitDone))
		for _, r := range rows {
			if r.Key != "user-62" {
				t.Errorf("%s printed the key %s", flag, r.Key)
			}
		}
		if len(rows) == 0 {
			t.Errorf("%s printed nothing", flag)
		}
	}
	damaged := damagedLog(t, "00000000000000000000.log", func(b []byte) []byte { b[70] ^= 1; return b })
	runLog(t, "dump", damaged, "--key", "nobody").expect(t, exitPartial, "crc")
}

func TestAFailingExpressionProvesNoAbsence(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.count(3, 1)
	c.write(kgo.StringRecord("text"), &kgo.Record{Key: []byte("tombstone")})
	c.consume("--where", ".value.id.deeper == 1").expect(t, exitPartial, "failed on 4 records", "no match where")
	c.consume("--where", ".value.id == 7").expect(t, exitPartial, "failed on 1 record")
	c.expectIDs("", "--where", ".value.id? == 7")
	c.consume("--where", ".value.id == 2").expect(t, exitPartial, "failed on 1 record", "a match may be among").expectOutput(t, `"id":2`)
	runLog(t, "dump", recordedLogs+"/txn-0", "--where", ".offset.deeper").expect(t, exitPartial, "no match where")
}
