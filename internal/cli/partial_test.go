package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAFieldThatFailsMakesTheAnswerPartialUnlessItIsDenied(t *testing.T) {
	simulated, _ := simulateOrders(t)
	if err := groupClient(t, simulated).ProduceSync(t.Context(), kgo.StringRecord("unread")).FirstErr(); err != nil {
		t.Fatal(err)
	}
	if err := simulated.SetISR("orders", 0, 1); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line    string
		request kmsg.Key
		denial  *kerr.Error
		field   string
	}{
		{"owners g", kmsg.Fetch, kerr.TopicAuthorizationFailed, "the age of the oldest unread record"},
		{"partitions orders", kmsg.DescribeLogDirs, kerr.ClusterAuthorizationFailed, "sizes"},
		{"topics", kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed, "min.insync.replicas"},
	} {
		for err, want := range map[*kerr.Error]int{c.denial: exitDone, kerr.UnknownServerError: exitPartial} {
			fault := simulated.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{c.request}, Err: err, Count: -1})
			got := run(t, "", append(strings.Fields(c.line), "-b", simulated.Brokers[0])...)
			fault.Remove()
			if got.code != want || !strings.Contains(got.stdout, "orders") ||
				want == exitPartial && !strings.Contains(got.stderr, c.field) {
				t.Errorf("%s with %s: %+v", c.line, err.Message, got)
			}
		}
	}

	for line, request := range map[string]kmsg.Key{"owners g": kmsg.Fetch, "topics delete orders --dry-run": kmsg.ListGroups} {
		ctx, interrupt := context.WithCancel(t.Context())
		fault := simulated.Kafka.Fault(kfake.Fault{
			Keys: []kmsg.Key{request}, Count: -1, When: func(kmsg.Request) bool { interrupt(); return false },
		})
		var told strings.Builder
		code := Run(ctx, append(strings.Fields(line), "-b", simulated.Brokers[0]), Streams{Out: t.Output(), Err: &told})
		fault.Remove()
		interrupt()
		if code == exitDone || !strings.Contains(told.String(), "interrupted") {
			t.Errorf("%s, interrupted: exit %d, %q", line, code, told.String())
		}
	}
}
