package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// stringRegistry has one schema, a string with the id 7, under a subject.
func stringRegistry(t *testing.T, subject string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/schemas/ids/7":
			fmt.Fprint(w, `{"schema":"\"string\""}`)
		case "/schemas/ids/7/subjects":
			fmt.Fprintf(w, "[%q]", subject)
		default:
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"error_code":40403,"message":"Schema not found"}`)
		}
	}))
	t.Cleanup(server.Close)
	return "--registry=" + server.URL
}

func TestAFramedKeyOfEightBytesIsNotPassedOver(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x07\x04DE", "berlin"), kgo.KeyStringRecord("\x00\x00\x00\x00\x2a\xc0\x9a\x0c", "x"))
	for _, search := range [][]string{
		{"--key", "DE"}, {"--key", "100000"}, {"--key", `{"id":100000}`}, {"--grep", "100000"},
		{"--where", `.key == "DE"`}, {"--where", ".key == 100000"}, {"--where", ".key.id? == 100000"},
	} {
		c.consume(search...).expect(t, exitPartial, "or Schema Registry data with schema id")
	}
	own := stringRegistry(t, "t-key")
	c.consume(own, "--key", "100000").expect(t, exitPartial, "schema id 42")
	run(t, "", "-b", c.Brokers[0], own, "trace", "t", "--key", "100000").expect(t, exitPartial)
	o := c.consume(own, "--key", "DE").expect(t, exitDone)
	o.expectOutput(t, "berlin")
	if strings.Contains(o.stderr, "long") {
		t.Errorf("a key of the topic's own subject: %s", o.stderr)
	}
	c.consume(stringRegistry(t, "other-key")).expect(t, exitDone, "not in the subject t-key", "give the format long")
}

func TestPlainLongKeysRaiseNoDoubt(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x01\xa2\xcc\x4e\x2f\x09", "paid"), kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x31\x2d\x00", "new"))
	registry := stringRegistry(t, "other-key")
	for _, search := range [][]string{
		{}, {"--grep", "paid"}, {"--grep", "000"}, {"--key", "name"}, {"--key", "20000000", "--key-format", "long"},
		{"--where", `.value == "paid"`}, {"--where", ".key == null"}, {"--where", `.headers[] | .key == "trace"`},
	} {
		c.consume(search...).expect(t, exitDone)
		c.consume(append(search, registry)...).expect(t, exitDone)
	}
	c.consume("--key", "20000000").expect(t, exitPartial, "a format such as long")
}

func TestTextIsNotLostToADeserializerOfNumbers(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.KeyStringRecord("paid", "accepted"))
	file := "-F" + writeSettings(t, "key.deserializer=IntegerDeserializer", "value.deserializer=LongDeserializer")
	c.consume(file, "--where", `.value == "accepted"`).expect(t, exitDone).expectOutput(t, "accepted")
	c.consume(file, "--where", `.key == "paid"`).expect(t, exitPartial, "may be text, or the int")
	c.consume(file, "--where", ".value == 7017561931702887780").expect(t, exitPartial, "may be text, or the long")
	c.consume(file, "--where", ".key > 2000000000").expect(t, exitDone, "no match")
}

func TestWhatIsShownCanBeSearchedFor(t *testing.T) {
	c := newConsumed(t, "t", 1)
	r := kgo.KeyStringRecord(`{"c": "Z\u00fcrich"}`, `INFO {"city":"Gen\u00e8ve"}`)
	r.Headers = []kgo.RecordHeader{
		{Key: "h", Value: []byte(`{"c":"Malm\u00f6"}`)},
		{Key: "kafka_dlt-original-offset", Value: []byte("\x00\x00\x00\x00\x00\x00\x12\x67")},
	}
	c.write(r)
	for _, search := range [][]string{
		{"--grep", "h=.*Malmö"}, {"--grep", "Genève"}, {"--key", `{"c": "Zürich"}`}, {"--key", `{"c":"Zürich"}`},
		{"--where", `.headers[] | select(.key == "kafka_dlt-original-offset") | .value == 4711`},
	} {
		c.consume(append(search, "--raw")...).expect(t, exitDone).expectOutput(t, "INFO")
	}
}

func TestATimeIsNotTakenForAnOffsetOrAZone(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord("a"))
	file := writeSettings(t, fmt.Sprint("t,0,", time.Now().UnixMilli()))
	run(t, "", "-b", c.Brokers[0], "groups", "reset", "g", "--from-file", file, "--yes").expect(t, exitUsage, "did you mean the time")
	c.consume("--from", "2026-12-30 10:00-11").expect(t, exitUsage, "may be a range or end in a zone")
}
