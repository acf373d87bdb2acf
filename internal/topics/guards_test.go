package topics

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/dev/plantest"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

func TestABrokersNameForASettingGetsTheTopicsName(t *testing.T) {
	r := plantest.New(t, nil)
	for pair, want := range map[string]string{
		"log.retention.ms=1000":   "(did you mean retention.ms=1000?)",
		"log.retention.hours=24":  "(did you mean retention.ms=86400000?)",
		"log.retention.hours=-1":  "(did you mean retention.ms=-1?)",
		"log.roll.hours=1.5":      "(did you mean segment.ms, in milliseconds?)",
		"message.max.bytes=10000": "(did you mean max.message.bytes=10000?)",
	} {
		settings, err := ParseSettings([]string{pair})
		r.Check(err)
		r.Fails(want)(Configure(t.Context(), r.Cluster, "t", kafka.ConfigEdit{Set: settings}))
		r.Fails(want)(Create(t.Context(), r.Cluster, kafka.TopicSpec{Name: "new", Partitions: 1, Configs: settings}))
	}
	r.Fails("(did you mean cleanup.policy?)")(Configure(t.Context(), r.Cluster, "t",
		kafka.ConfigEdit{Unset: []string{"log.cleanup.policy"}}))
}

func TestALowerCompactionLagNeedsConsent(t *testing.T) {
	r := plantest.New(t, map[string]string{"min.compaction.lag.ms": "60000", "max.compaction.lag.ms": "600000"})
	for pair, want := range map[string]bool{
		"min.compaction.lag.ms=0": true, "max.compaction.lag.ms=70000": true,
		"min.compaction.lag.ms=70000": false, "max.compaction.lag.ms=700000": false,
	} {
		settings, err := ParseSettings([]string{pair})
		r.Check(err)
		if plan := plantest.Must(Configure(t.Context(), r.Cluster, "t", kafka.ConfigEdit{Set: settings}))(r); plan.Destructive != want {
			t.Errorf("%s: %+v", pair, plan)
		}
	}
}

func TestAnInterruptionSaysWhetherTheChangeWasSent(t *testing.T) {
	r := plantest.New(t, nil)
	r.Produce(3)
	for key, want := range map[kmsg.Key]string{kmsg.ListOffsets: "nothing was changed", kmsg.DeleteRecords: "may have happened"} {
		plan := plantest.Must(Purge(t.Context(), r.Cluster, "t", nil, when.Position{Kind: when.Latest}))(r)
		ctx, interrupt := context.WithCancel(t.Context())
		r.Sim.Kafka.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			interrupt()
			return nil, errors.New("no reply"), true
		})
		if _, err := plan.Apply(ctx); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "context") {
			t.Errorf("during %s: %v, want %q", key.Name(), err, want)
		}
	}
}
