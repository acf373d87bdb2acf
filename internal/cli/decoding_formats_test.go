package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/serde/registrytest"
)

const decodingSamples = "testdata/decoding/"

// sampleRegistry serves a sample's registry.json, and returns the flag that names it.
func sampleRegistry(t *testing.T, sample string) string {
	t.Helper()
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(decodingSamples, sample, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var listed []struct {
		ID                        int
		Subject, GUID, Type, File string
		Schema                    json.RawMessage
	}
	if err := json.Unmarshal(read("registry.json"), &listed); err != nil {
		t.Fatal(err)
	}
	var schemas []registrytest.Schema
	for _, s := range listed {
		if s.File != "" {
			s.Schema = read(s.File)
		}
		schemas = append(schemas, registrytest.Schema{ID: s.ID, Subject: s.Subject, GUID: s.GUID, Type: s.Type, Text: string(s.Schema)})
	}
	return "--registry=" + registrytest.Start(t, schemas...)
}

// newSampleTopic holds a sample's records.jsonl.
func newSampleTopic(t *testing.T, sample string) consumed {
	c := newConsumed(t, "t", 1)
	records, err := os.ReadFile(filepath.Join(decodingSamples, sample, "records.jsonl"))
	c.check(err)
	c.produce(string(records), "--input", "jsonl").expect(t, exitDone)
	return c
}

func TestSamplesDecodeThroughTheirRegistry(t *testing.T) {
	for sample, want := range map[string][]string{
		"avro-bad-default":  {`{"qty":3}`, `{"note":"hi"}`, `{"n":5}`},
		"avro-bad-decimal":  {`{"id":7,"amount":"\u0009\u00b1`, `{"id":7,"amount":"\u0001"}`},
		"proto-google-type": {`{"id":"v-1","at":{"year":2026,"month":3,"day":9,`},
		"proto-any":         {`{"id":"e-1","tenant":"north","payload":{"@type":"type.googleapis.com/shop.events.Paid","1":"o-7","2":450}}`},
		"schema-id-header":  {`{"id":7,"city":"Oslo"}`},
	} {
		t.Run(sample, func(t *testing.T) {
			c := newSampleTopic(t, sample)
			c.consume(sampleRegistry(t, sample), "-o", "json").expect(t, exitDone).expectOutput(t, want...)
		})
	}
}

func TestAnIDInAHeaderIsSearchedOrMissed(t *testing.T) {
	c := newSampleTopic(t, "schema-id-header")
	c.consume(sampleRegistry(t, "schema-id-header"), "--grep", `"id":7`).expect(t, exitDone).expectOutput(t, "Oslo")
	c.consume("--grep", `"id":7`).expect(t, exitPartial, "a header names schema 11111111-2222-4333-8444-555555555555", "--registry")
}

func TestTheTopicsSubjectChoosesTheContext(t *testing.T) {
	registry := sampleRegistry(t, "registry-context")
	const inStaging, inDefault = `{"id":7,"city":"Oslo"}`, `{"weight":7,"depot":"Oslo"}`
	for topic, want := range map[string]string{"shops": inStaging, "parcels": inDefault, "copy": inDefault} {
		t.Run(topic, func(t *testing.T) {
			c := newConsumed(t, topic, 1)
			c.write(kgo.StringRecord("\x00\x00\x00\x00\x01\x0e\x08Oslo"))
			o := c.consume(registry).expect(t, exitDone)
			o.expectOutput(t, want)
			if warned := strings.Contains(o.stderr, "taken from the default context"); warned != (topic == "copy") {
				t.Errorf("stderr: %s", o.stderr)
			}
			c.consume(registry, "--value-format", "subject::.staging:shops-value").expect(t, exitDone).expectOutput(t, inStaging)
		})
	}
}

func TestALocalAvroSchemaYieldsToTheFrame(t *testing.T) {
	c := newConsumed(t, "t", 1)
	registry := "--registry=" + registrytest.Start(t, registrytest.Schema{
		ID: 1, Subject: "t-value",
		Text: `{"type":"record","name":"Pay","fields":[{"name":"id","type":"long"},{"name":"amount","type":"long"}]}`,
	})
	c.produce(`{"id":7,"amount":450}`, registry, "--value-format", "subject:t-value").expect(t, exitDone)
	local := "--value-format=" + decodingSamples + "local-schemas/pay-v2.avsc"
	c.consume(local, registry).expect(t, exitDone).expectOutput(t, `{"id":7,"amount":450}`)
	c.consume(local).expect(t, exitDone, "pay-v2.avsc was not checked against schema id 1")
	c.consume(local, "--where", ".value.id == 7").expect(t, exitDone, "was not checked", "no match")
}

func TestTheFramesIndexChoosesTheMessageOfALocalFile(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord("\x00\x00\x00\x00\x01\x02\x02\x08\x07\x10\x09"))
	const format = "--value-format=" + decodingSamples + "local-schemas/"
	for _, file := range []string{"ev.proto", "ev.proto#Paid"} {
		c.consume(format+file).expect(t, exitDone, "was not checked").expectOutput(t, `{"id":7,"refund":9}`)
	}
	c.consume(format+"old.proto").expect(t, exitPartial, "no message at index [1]")
}

func TestProtobufFieldsOutsideTheSchemaShowByNumber(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord("\x08\x07\x10\x09"), kgo.StringRecord("\x08\x08\x10\x09"))
	o := c.consume("--value-format", decodingSamples+"local-schemas/old.proto").expect(t, exitDone)
	o.expectOutput(t, `{"id":7,"2":9}`)
	if strings.Count(o.stderr, "Paid has fields that its schema lacks") != 1 {
		t.Errorf("stderr: %s", o.stderr)
	}
	c.consume("--value-format", decodingSamples+"local-schemas/ev.proto").expect(t, exitPartial, "add # and one of Paid, Refunded")
}

func TestSchemasThatJavaTakesAreTaken(t *testing.T) {
	c := newConsumed(t, "t", 1)
	const dir = decodingSamples + "lenient-schemas/"
	registry := sampleRegistry(t, "jsonschema-lookahead")
	for _, s := range []struct{ format, good, bad string }{
		{dir + "c.avsc", `{"id":1}`, `{"id":"x"}`},
		{dir + "e24.proto", `{"id":1}`, `{"id":"x"}`},
		{"jsonschema:" + dir + "look.json", `{"code":"NO"}`, `{"code":"XX"}`},
		{"jsonschema:" + dir + "u.json", `"a b"`, `"ü"`},
		{"subject:names", `{"name":"Ada"}`, `{"name":"  "}`},
	} {
		c.produce(s.good, registry, "--value-format", s.format).expect(t, exitDone)
		c.produce(s.bad, registry, "--value-format", s.format).expect(t, exitFailed, "does not fit")
	}
}

func TestAvroThatDescribesItself(t *testing.T) {
	c := newSampleTopic(t, "avro-self-describing")
	const row = `{"id":7,"city":"Oslo"}`
	c.consume().expect(t, exitDone, "offset 1", "single object", "avro:FILE").expectOutput(t, row)
	o := c.consume("--raw", "--value-format", decodingSamples+"avro-self-describing/row.avsc").expect(t, exitDone)
	if o.stdout != row+"\n"+row+"\n" || o.stderr != "" {
		t.Errorf("got %s%s", o.stdout, o.stderr)
	}
	c.consume("--value-format", decodingSamples+"local-schemas/pay-v2.avsc").
		expect(t, exitPartial, "written with the schema of Avro fingerprint")
}

func TestADescriptorSetIsASchema(t *testing.T) {
	c := newSampleTopic(t, "proto-descriptor-set")
	const set, paid = decodingSamples + "proto-descriptor-set/paid.desc", `{"order":"o-7","cents":450}`
	c.produce(paid, "--value-format", set).expect(t, exitDone)
	for _, format := range []string{set, "protobuf:" + set + "#shop.events.Paid"} {
		if o := c.consume("--raw", "--value-format", format).expect(t, exitDone); o.stdout != paid+"\n"+paid+"\n" {
			t.Errorf("%s: %s", format, o.stdout)
		}
	}
}

func TestAGzippedValueIsShownAndSearched(t *testing.T) {
	c := newSampleTopic(t, "gzip-value")
	c.consume("--grep", "card declined").expect(t, exitDone).expectOutput(t, `{"error":"card declined"`)
	c.consume("--where", `.value.order == "o-7"`, "-o", "json").expect(t, exitDone).
		expectOutput(t, `"value_b64":"H4sI`, `"value_format":"gzip json"`)
}

func TestNumbersInHeadersAreShownAndSearched(t *testing.T) {
	c := newSampleTopic(t, "number-headers")
	c.consume().expect(t, exitDone).expectOutput(t, "offset=4711, ", "partition=3, ", "timestamp=2026-05-29T10:00:00.000Z")
	for _, pattern := range []string{"offset=4711", "^3$", "timestamp=2026-"} {
		c.consume("--grep", pattern, "--raw").expect(t, exitDone).expectOutput(t, "v\n")
	}
}

func TestAWindowedKey(t *testing.T) {
	c := newSampleTopic(t, "windowed-key")
	const key = `{"key":"shop-7","window_start":"2026-05-29T10:00:00.000Z"}`
	for _, typed := range []string{"shop-7", key} {
		c.consume("--key-format", "windowed", "--key", typed, "-o", "json").expect(t, exitDone).expectOutput(t, `"key_decoded":`+key)
	}
	c.consume("--key-format", "windowed", "--key", "shop").expect(t, exitDone, "no match")
}

func TestBrokenJSONIsCalledSo(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord("[INFO] started"), kgo.StringRecord("{\"a\":1,\n \"b\":}"))
	c.consume().expect(t, exitDone, "1 record did not decode", "offset 1: not valid JSON at line 2, column 6")
	c.consume("--value-format", "json", "-o", "json").expect(t, exitPartial, "2 records").
		expectOutput(t, `"value_error":"not valid JSON at line 2`)
	c.consume("--where", ".value.a? == 1").expect(t, exitPartial, "not valid JSON")
}

func TestAnotherGroupsUnreadableRecordsCastNoDoubt(t *testing.T) {
	c := newConsumed(t, "__consumer_offsets", 1)
	c.write(kgo.KeyStringRecord("\x00\x0b\x00\x05queue", "\x00\x00\x00\x00\x00\x01\x00"),
		kgo.KeyStringRecord("\x00\x03\x00\x01g", "\x00\x00\x00\x00\x00\x03\x00"))
	c.consume("--where", `.key.group == "g" and .value.epoch`).expect(t, exitDone).expectOutput(t, `{"epoch":3}`)
	c.consume("--where", `.key.group == "queue" and .value.epoch`).expect(t, exitPartial, "share group")
	c.consume("--where", `.key.group == "g" or .value.epoch`).expect(t, exitPartial, "share group")
}
