package cli

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/serde/registrytest"
)

func TestTraceFindsAKeyBehindARegistrysFrame(t *testing.T) {
	c := newConsumed(t, "t", 1)
	registry := "--registry=" + registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "t-key", Text: `"string"`})
	trace := func(flags ...string) outcome {
		return run(t, "", append([]string{"-b", c.Brokers[0], "trace", "t"}, flags...)...)
	}
	const frame, unknownFrame = "\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\x09"
	c.write(kgo.KeyStringRecord(frame+"\x02a", "A"), kgo.KeyStringRecord(frame+"\x02b", "B"))
	for want, flags := range map[string][]string{
		"The newest record with key b is in t-0 at offset 1": {registry, "--key", "b"},
		"is in t-0 at offset 0":                              {registry, "--key", `"a"`, "--key-format", "subject:t-key"},
	} {
		if o := trace(flags...).expect(t, exitDone); !strings.Contains(o.stdout, want) {
			t.Errorf("%v gives %s", flags, o.stdout)
		}
	}
	trace(registry, "--key", "c").expect(t, exitFailed, "No record in t has key c")
	trace("--key", "b").expect(t, exitPartial, "It may be in the rest", "did not decode")

	c.write(kgo.KeyStringRecord(unknownFrame+"\x02c", "C"))
	trace(registry, "--key", "c").expect(t, exitPartial, "It may be in the rest", "1 record did not decode")
}

func TestTraceDoesNotTakeNumericKeysForFrames(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.KeyStringRecord("\x00\x00\x00\x00\x00\x00\x00\x2b", "A"), kgo.KeyStringRecord("\x00\x00\x01\x9e\x73\x2d\x29\x00", "B"))
	run(t, "", "-b", c.Brokers[0], "trace", "t", "--key", "43").expect(t, exitFailed, "add --key-format")
	run(t, "", "-b", c.Brokers[0], "trace", "t", "--key", "43", "--key-format", "long").expect(t, exitDone)
}
