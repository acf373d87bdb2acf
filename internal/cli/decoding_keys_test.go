package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/serde/registrytest"
)

func TestAKeyIsFoundWhateverItsFrameOrVersion(t *testing.T) {
	c := newConsumed(t, "t", 1)
	const a, b = `{"name":"a","type":"int"}`, `{"name":"b","type":"int"}`
	const first = `{"type":"record","name":"K","fields":[` + a + "," + b + "]}"
	const second = `{"type":"record","name":"K","fields":[` + b + "," + a + "]}"
	registry := "--registry=" + registrytest.Start(t,
		registrytest.Schema{ID: 1, Subject: "t-key", Text: first}, registrytest.Schema{ID: 2, Subject: "t-key", Version: 2, Text: second})
	file := filepath.Join(t.TempDir(), "k.avsc")
	c.check(os.WriteFile(file, []byte(first), 0o600))
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x01\x02\x04", "A"), kgo.KeyStringRecord("\x00\x00\x00\x00\x02\x04\x02", "B"),
		kgo.KeyStringRecord("\x00\x00\x00\x00\x02\x02\x04", "C"))
	for _, format := range []string{"auto", "subject:t-key", file} {
		if o := c.consume(registry, "--key-format", format, "--key", `{"a":1,"b":2}`, "--raw").expect(t, exitDone); o.stdout != "A\nB\n" {
			t.Errorf("%s finds %q", format, o.stdout)
		}
	}
}

func TestAWindowedKeyWithASchemaIsFoundInEveryWindow(t *testing.T) {
	c := newConsumed(t, "t", 1)
	registry := "--registry=" + registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "t-key", Text: `"string"`})
	const frame, window = "\x00\x00\x00\x00\x01", "\x00\x00\x01\x9e\x73\x2d\x29"
	c.write(kgo.KeyStringRecord(frame+"\x02a"+window+"\x00", "A"), kgo.KeyStringRecord(frame+"\x02a"+window+"\x01", "B"),
		kgo.KeyStringRecord(frame+"\x02b"+window+"\x00", "C"))
	for _, s := range [][3]string{
		{"windowed", "a", "A\nB\n"}, {"windowed:subject:t-key", `"a"`, "A\nB\n"},
		{"windowed:subject:t-key", `{"key":"a","window_start":1780048800001}`, "B\n"},
		{"windowed", `{"key":"a","window_start":1780048800001}`, "B\n"},
	} {
		if o := c.consume(registry, "--key-format", s[0], "--key", s[1], "--raw").expect(t, exitDone); o.stdout != s[2] {
			t.Errorf("%s %s finds %q", s[0], s[1], o.stdout)
		}
	}
}

func TestAUUIDKeyIsFoundInBothItsForms(t *testing.T) {
	c := newConsumed(t, "t", 1)
	const uuid = "30313233-3435-3637-3839-616263646566"
	c.write(kgo.KeyStringRecord(uuid, "A"), kgo.KeyStringRecord("0123456789abcdef", "B"), kgo.KeyStringRecord("0123456789abcdeF", "C"),
		kgo.KeyStringRecord("no UUID", "D"))
	if o := c.consume("--key-format", "uuid", "--key", uuid, "--raw").expect(t, exitDone); o.stdout != "A\nB\n" {
		t.Errorf("found %q", o.stdout)
	}
}
