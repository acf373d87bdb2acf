package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

func (r rig) fails(want string) func(*Plan, error) {
	return func(_ *Plan, err error) {
		r.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			r.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASlipThatWouldMeanTheEndIsRefused(t *testing.T) {
	r, now := newRig(t, nil), time.Now().UTC()
	r.produce(3)
	for text, want := range map[string]string{
		now.Add(time.Hour).Format(time.DateTime): "is in the future",
		now.AddDate(0, 0, -1).Format("20060102"): "did you mean the time",
		fmt.Sprint(now.Unix() - 60):              "did you mean the time",
	} {
		position, err := when.Parse(text, now, time.UTC)
		r.check(err)
		r.fails(want)(Purge(t.Context(), r.c, "t", nil, position))
		r.fails(want)(Reset(t.Context(), r.c, "g", Target{Topic: "t", To: &position}))
	}
}

func TestABrokersNameForASettingGetsTheTopicsName(t *testing.T) {
	r := newRig(t, nil)
	for pair, want := range map[string]string{
		"log.retention.ms=1000":   "(did you mean retention.ms=1000?)",
		"log.retention.hours=24":  "(did you mean retention.ms=86400000?)",
		"log.retention.hours=-1":  "(did you mean retention.ms=-1?)",
		"log.roll.hours=1.5":      "(did you mean segment.ms, in milliseconds?)",
		"message.max.bytes=10000": "(did you mean max.message.bytes=10000?)",
	} {
		settings, err := ParseSettings([]string{pair})
		r.check(err)
		r.fails(want)(Configure(t.Context(), r.c, "t", kafka.ConfigEdit{Set: settings}))
		r.fails(want)(Create(t.Context(), r.c, kafka.TopicSpec{Name: "new", Partitions: 1, Configs: settings}))
	}
	r.fails("(did you mean cleanup.policy?)")(Configure(t.Context(), r.c, "t", kafka.ConfigEdit{Unset: []string{"log.cleanup.policy"}}))
}

func TestALowerCompactionLagNeedsConsent(t *testing.T) {
	r := newRig(t, map[string]string{"min.compaction.lag.ms": "60000", "max.compaction.lag.ms": "600000"})
	for pair, want := range map[string]bool{
		"min.compaction.lag.ms=0": true, "max.compaction.lag.ms=70000": true,
		"min.compaction.lag.ms=70000": false, "max.compaction.lag.ms=700000": false,
	} {
		settings, err := ParseSettings([]string{pair})
		r.check(err)
		if plan := r.planned(Configure(t.Context(), r.c, "t", kafka.ConfigEdit{Set: settings})); plan.Destructive != want {
			t.Errorf("%s: %+v", pair, plan)
		}
	}
}

func TestAnInterruptionSaysWhetherTheChangeWasSent(t *testing.T) {
	r := newRig(t, nil)
	r.produce(3)
	for key, want := range map[kmsg.Key]string{kmsg.ListOffsets: "nothing was changed", kmsg.DeleteRecords: "may have happened"} {
		plan := r.planned(Purge(t.Context(), r.c, "t", nil, when.Position{Kind: when.Latest}))
		ctx, interrupt := context.WithCancel(t.Context())
		r.sim.Kafka.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			interrupt()
			return nil, errors.New("no reply"), true
		})
		if _, err := plan.Apply(ctx); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "context") {
			t.Errorf("during %s: %v, want %q", key.Name(), err, want)
		}
	}
}

func TestAResetThatIsUndoneFailsWhereTheCommitLogIsDenied(t *testing.T) {
	r, ctx := newRigOf(t, sim.Options{ConsumerOffsets: true}, nil), t.Context()
	r.produce(3)
	r.check(r.c.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 3}))
	r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: kafka.OffsetsTopic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	plan := r.planned(Reset(ctx, r.c, "g", Target{Topic: "t", To: &when.Position{}}))

	// The consumer commits again once the reset has been read back and the watch has begun.
	var consumer sync.WaitGroup
	defer consumer.Wait()
	watch := plan.afterwards
	if watch == nil {
		t.Fatal("the plan does not watch the commits")
	}
	plan.afterwards = func(ctx context.Context) error {
		fetches := 0
		r.sim.Kafka.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			fetches++
			if fetches == 2 {
				consumer.Go(func() { _ = r.c.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 3}) })
			}
			return nil, nil, false
		})
		return watch(ctx)
	}
	r.refused(plan, "made and then undone")
}
