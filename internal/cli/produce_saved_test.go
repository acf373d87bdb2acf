package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kwhere/internal/console/saved"
)

func TestProduceSendsASavedMessage(t *testing.T) {
	folder := t.TempDir()
	t.Setenv(saved.FolderVariable, folder)
	for name, text := range map[string]string{
		"paid":   "topic: t\nkey: k{seq}\npartition: 1\nheaders: ['n={seq}', flag, empty=]\nlayout: compact\nvalue: '{ \"n\": {seq} }'",
		"gone":   "topic: elsewhere\nkey: k1\npartition: 1\nvalue: null",
		"broken": `value: '{"a":1,}'`,
		"mixed":  `value: '{"a":{pick:1|2|3|none}}'`,
		"short":  "topic: t\nvalue_format: short\nvalue: '3276{seq}'",
	} {
		if err := os.WriteFile(filepath.Join(folder, name+".yaml"), []byte("version: 1\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cluster, brokers := simulateTopic(t, 3)
	run(t, "", brokers, "produce", "--saved", "paidd").expect(t, exitUsage, "no message is saved", "paid")
	run(t, "", brokers, "produce", "t", "--count", "2").expect(t, exitUsage, "--count is for --saved")
	run(t, "", brokers, "produce", "--saved", "paid", "-K", ":").expect(t, exitUsage, "does not go with --saved")
	run(t, "", brokers, "produce", "--saved", "broken").expect(t, exitUsage, "names no topic")
	run(t, "", brokers, "produce", "t", "--saved", "broken").expect(t, 1, "not valid JSON", "Nothing was sent")
	run(t, "", brokers, "produce", "t", "--saved", "broken", "--key-format", "string").expect(t, 1, "not valid JSON", "Nothing was sent")
	run(t, "", brokers, "--read-only", "produce", "--saved", "paid").expect(t, 1, "read-only")
	run(t, "", brokers, "produce", "--saved", "paid", "--count", "2", "-H", "by=script").expect(t, 0)
	run(t, "", brokers, "produce", "t", "--saved", "gone", "--key", "k2").expect(t, 0)

	_, records := producedRecords(t, cluster, 3)
	for i, want := range []string{
		`1 k1 {"n":1} false [{n 1} {flag } {empty } {by script}]`,
		`1 k2 {"n":2} false [{n 2} {flag } {empty } {by script}]`,
		"1 k2  true []",
	} {
		r := records[i]
		if got := fmt.Sprintf("%d %s %s %t %s", r.Partition, r.Key, r.Value, r.Value == nil, r.Headers); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if headers := records[0].Headers; headers[1].Value != nil || headers[2].Value == nil {
		t.Errorf("null and empty became %#v", headers)
	}
	run(t, "", brokers, "produce", "--saved", "short", "--count", "9").expect(t, 1, "32768")
	run(t, "", brokers, "produce", "t", "--saved", "mixed", "--count", "500").expect(t, 1, "not valid JSON")
	run(t, "", brokers, "produce", "t", "--saved", "mixed", "--count", "500", "--value-format", "string").expect(t, 0)
}
