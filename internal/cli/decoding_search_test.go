package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestGrepSeesThroughJSONEscapes(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord(`{"city": "Z\u00fcrich", "name": "\u6771\u4eac"}`), kgo.StringRecord(`{"city": "Bern"}`))
	c.consume("--grep", "Zürich").expect(t, exitDone).expectOutput(t, "Zürich", "東京")
	c.consume("--grep", "東京", "--raw").expect(t, exitDone).expectOutput(t, `Z\u00fcrich`)
}

func TestTheSerializersOfAPropertiesFileServeReading(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x00\x00\x00\x2b", "\x00\x00\x00\x07"), kgo.KeyStringRecord("name", "other"))
	with := func(lines ...string) string {
		file := filepath.Join(t.TempDir(), "client.properties")
		c.check(os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600))
		return "-F" + file
	}
	const classes = "org.apache.kafka.common.serialization."
	for _, file := range []string{
		with("key.serializer="+classes+"LongSerializer", "value.serializer="+classes+"IntegerSerializer"),
		with("key.serializer="+classes+"StringSerializer",
			"key.deserializer="+classes+"LongDeserializer", "value.deserializer=IntegerDeserializer"),
	} {
		o := c.consume(file, "--key", "43", "-o", "json").expect(t, exitDone)
		o.expectOutput(t, `"key_decoded":43`, `"value_decoded":7`)
		if strings.Contains(o.stderr, "not used") {
			t.Errorf("stderr: %s", o.stderr)
		}
		c.consume(file, "--key", "name").expect(t, exitDone).expectOutput(t, "other")
		c.consume(file, "--key", "43", "--key-format", "text").expect(t, exitDone, "no match")
	}
	run(t, "", "-b", c.Brokers[0], with("key.deserializer=LongDeserializer"), "trace", "t", "--key", "43").expect(t, exitDone)
	bytes := with("key.serializer="+classes+"ByteArraySerializer", "value.deserializer=com.example.Own")
	c.consume(bytes, "--key", "6e616d65").expect(t, exitDone).expectOutput(t, "other")
	c.consume(bytes, "--key", "name").expect(t, exitDone).expectOutput(t, "other")
}

func TestAMatchDoesNotVouchForRecordsThatDidNotDecode(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord("paid"), kgo.StringRecord("\x00\x00\x00\x00\x07\x02"))
	c.consume("--grep", "paid").expect(t, exitPartial, "a match may be among").expectOutput(t, "paid")
	c.consume("--grep", "paid", "--value-format", "text").expect(t, exitDone)
	c.consume().expect(t, exitDone, "give --registry") // every byte was printed, and no more was asked for
}

func TestTransactionStateIsDecoded(t *testing.T) {
	c := newConsumed(t, "__transaction_state", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x0apayments-1", "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x08\x00\x00\x00\x00\xea\x60\x00"+
		"\xff\xff\xff\xff\x00\x00\x01\xa2\xcc\x4e\x2f\x09\xff\xff\xff\xff\xff\xff\xff\xff"))
	c.consume("-o", "json").expect(t, exitDone).expectOutput(t, `"key_decoded":{"transactional_id":"payments-1"}`,
		`"value_decoded":{"state":"Empty","producer_id":8,"epoch":0,"timeout_ms":60000,"topics":[],"started":null,"updated":1798724005641}`)
}

func TestKafkasOwnTopicsNeedNoRegistry(t *testing.T) {
	c := newConsumed(t, "__share_group_state", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x01g", "\x00\x00\x00\x01\x00\x00"))
	if o := c.consume("-o", "json").expect(t, exitDone, "Kafka's own"); strings.Contains(o.stdout+o.stderr, "--registry") {
		t.Errorf("a registry is advised: %s", o.stderr)
	}
}
