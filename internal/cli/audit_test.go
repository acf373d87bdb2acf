package cli

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

func TestAuditOutput(t *testing.T) {
	c := newConsumed(t, "t", 6)
	audit := func(flags ...string) outcome {
		return run(t, "", append([]string{"-b", c.Brokers[0], "audit", "t"}, flags...)...)
	}
	const cannotTell = `{"crc32":null,"fnv1a":null,"murmur2":null}`
	expectFields(t, audit("-o", "json").expect(t, exitDone), map[string]string{
		"sampled": "0", "partitioners": cannotTell, "split_keys": "[]",
		"hot_keys": "[]", "skew": "null", "growth": "null", "alarm": "false",
	})

	c.write(kgo.KeyStringRecord("order-42", "v"), &kgo.Record{Key: []byte("order-42"), Partition: 4})
	expectFields(t, audit("-o", "json", "--grow-to", "12").expect(t, exitDone), map[string]string{
		"sampled": "2", "partitioners": cannotTell, "alarm": "true", "growth": `{"to":12,"keys_moved":0,"records_moved":0}`,
		"split_keys": `[{"key":"order-42","truncated":false,"partitions":[0,4],` +
			`"sampled":2,"share":1,"cause":"0 perhaps by murmur2, 4 perhaps by crc32"}]`,
	})
	out := audit("--linger-ms", "7,8").expect(t, exitDone).stdout
	for _, want := range []string{
		"Key order-42 lives in more than one partition", "! split keys", "Estimate for other settings", "16 KiB          8",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}

	audit("--grow-to", "6").expect(t, exitUsage, "from 7")
	audit("--sample", "0").expect(t, exitUsage, "--all")
	audit("--batch-size", "-1").expect(t, exitUsage, "batch.size")
	c.check(c.SetLeader("t", 5, sim.NoLeader))
	expectFields(t, audit("-o", "json").expect(t, exitPartial, "t-5 has no leader"), map[string]string{"whole": "false"})
}
