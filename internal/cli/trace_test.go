package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

// expectFields checks fields of the one JSON object that was printed, each as its JSON text.
func expectFields(t *testing.T, o outcome, want map[string]string) {
	t.Helper()
	rows := rowsOf[map[string]json.RawMessage](t, o)
	if len(rows) != 1 {
		t.Fatalf("%d lines: %s", len(rows), o.stdout)
	}
	for name, text := range want {
		if got := string(rows[0][name]); got != text {
			t.Errorf("%s is %s, want %s", name, got, text)
		}
	}
}

func TestTraceOutput(t *testing.T) {
	c := newConsumed(t, "t", 6)
	c.write(kgo.KeyStringRecord("order-42", "a\x1b[2J"), &kgo.Record{Key: []byte{0, 0, 0, 0xff}, Partition: 1}, &kgo.Record{Partition: 2})
	trace := func(flags ...string) outcome {
		return run(t, "", append([]string{"-b", c.Brokers[0], "trace", "t"}, flags...)...)
	}
	expectFields(t, trace("--key", "order-42", "-o", "json").expect(t, exitDone), map[string]string{
		"partition": "0", "offset": "0", "routed_by": `["murmur2"]`, "leader": "1", "isr": "[1,2,3]",
		"segment": "null", "position": "null", "copies": "[]", "groups": "[]", "key": `"order-42"`, "newest": "true",
	})
	expectFields(t, trace("--key", "255", "--key-format", "int", "-o", "json"),
		map[string]string{"key": "", "key_b64": `"AAAA/w=="`, "tombstone": "true"})
	expectFields(t, trace("--partition", "2", "--offset", "0", "-o", "json"),
		map[string]string{"key": "null", "routed_by": "[]", "newest": "null"})
	page := trace("--key", "order-42").stdout
	if !strings.HasPrefix(page, "The newest record with key order-42 is in t-0 at offset 0.") || strings.Contains(page, "\x1b") {
		t.Error(page)
	}

	trace("--key", "255").expect(t, exitFailed, "No record in t has key 255", "--key-format")
	trace("--partition", "6", "--offset", "0").expect(t, exitFailed, "it has 6 partitions")
	trace().expect(t, exitUsage)
	trace("--offset", "0").expect(t, exitUsage, "partition")
	trace("--partition", "0", "--offset", "-1").expect(t, exitUsage, "count from 0")
	trace("--key", "x", "--key-format", "long").expect(t, exitUsage, "the key")

	c.check(c.SetLeader("t", 5, sim.NoLeader))
	expectFields(t, trace("--key", "order-42", "-o", "json").expect(t, exitPartial, "t-5 has no leader"),
		map[string]string{"newest": "null"})
	trace("--key", "other").expect(t, exitPartial, "It may be in the rest", "t-5 has no leader")
}
