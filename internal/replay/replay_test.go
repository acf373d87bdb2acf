package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/config/userstate"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

func TestMain(m *testing.M) {
	settleTime = time.Millisecond
	os.Exit(m.Run())
}

type rig struct{ plantest.Rig }

func newRig(t *testing.T, count int) rig {
	r := rig{plantest.New(t, nil)}
	r.Cluster.Settings.State = userstate.Folder(t.TempDir())
	r.Produce(count)
	return r
}

// plan replays topic t, by default into the topic other.
func (r rig) plan(options Options) (*Replay, *change.Plan, error) {
	if options.Into == "" {
		options.Into = "other"
	}
	job, err := New(r.Cluster, options)
	r.Check(err)
	scan := &records.Scan{Source: records.Brokers(r.Cluster.Kafka, "t")}
	_, err = scan.LookUp(r.Context(), records.Span{To: when.Position{Kind: when.Latest}})
	r.Check(errors.Join(err, job.AddFrom(r.Context(), scan, nil)))
	plan, err := job.Plan(r.Context())
	return job, plan, err
}

func (r rig) replay(options Options, want string) {
	r.Helper()
	_, plan, err := r.plan(options)
	if got := r.Applied(plan, err); !strings.Contains(got, want) {
		r.Errorf("got %q, want %q", got, want)
	}
}

func (r rig) expectEnd(topic string, want int64) {
	r.Helper()
	bounds, err := records.Brokers(r.Cluster.Kafka, topic).Bounds(r.Context(), true)
	if err != nil || bounds.End() != want {
		r.Errorf("%s ends at %d, not %d: %v", topic, bounds.End(), want, err)
	}
}

// crash leaves a round of all records in the progress file, of which the first ones have arrived.
func (r rig) crash(arrived int) part {
	job, _, err := r.plan(Options{})
	r.Check(err)
	p := job.parts[0]
	r.Check(p.rewrite())
	s, err := job.newSender(r.Context())
	r.Check(err)
	defer s.producer.Abort()
	announced := s.describe(p.items)
	s.round = p.items[:arrived]
	r.Check(errors.Join(p.append(entry{Round: &announced}), s.send(r.Context(), time.UnixMilli(announced.Timestamp))))
	return p
}

func TestAReplayIsRepeatedOnlyOnRequest(t *testing.T) {
	r := newRig(t, 3)
	r.replay(Options{}, "Replayed 3 records")
	r.replay(Options{}, "nothing left")
	r.Produce(1)
	r.replay(Options{}, "Replayed 1 record,")
	if _, plan, err := r.plan(Options{KeepHeaders: true}); err != nil || !strings.Contains(fmt.Sprint(plan.Warnings), "once more: 4") {
		t.Errorf("another recipe gives %+v, %v", plan, err)
	}
	r.replay(Options{Again: true}, "Replayed 4 records")
	r.expectEnd("other", 8)
	r.replay(Options{Into: "t"}, "Replayed 4 records")
	r.expectEnd("t", 8)
}

func TestALetterIsSentHomeOnceWhetherOrNotItsTopicIsNamed(t *testing.T) {
	for _, ways := range [][2]string{{"", "other"}, {"other", ""}} {
		t.Run(fmt.Sprint(ways), func(t *testing.T) {
			r := newRig(t, 0)
			for _, into := range ways {
				job, err := New(r.Cluster, Options{Into: into})
				r.Check(err)
				letter := &records.Record{Batch: &records.Batch{TopicPartition: kafka.TopicPartition{Topic: "t"}}}
				letter.Value, letter.Headers = []byte("v"), []record.Header{
					{Key: "__connect.errors.topic", Value: []byte("other")}, {Key: "__connect.errors.partition", Value: []byte("0")},
				}
				r.Check(job.Add(t.Context(), letter))
				r.Applied(job.Plan(t.Context()))
				r.expectEnd("other", 1)
			}
		})
	}
}

func TestWhatWasInFlightIsLookedFor(t *testing.T) {
	for arrived := range 4 {
		t.Run(fmt.Sprint(arrived), func(t *testing.T) {
			r := newRig(t, 3)
			r.crash(arrived)
			r.replay(Options{Again: true, KeepHeaders: true}, fmt.Sprint("Replayed ", 3-arrived))
			r.expectEnd("other", 3)
		})
	}
}

func TestAnAcknowledgedRecordIsNotTakenForItsTwin(t *testing.T) {
	r := newRig(t, 3) // all alike
	p := r.crash(1)
	r.Check(p.append(entry{Sent: []string{p.items[0].id}}))
	r.replay(Options{}, "Replayed 2")
	r.expectEnd("other", 3)
}

func TestATargetThatHasLostOffsetsProvesNothing(t *testing.T) {
	for doubt, end := range map[Doubt]int64{SendInDoubt: 4, SkipInDoubt: 2} {
		t.Run(string(doubt), func(t *testing.T) {
			r := newRig(t, 3)
			r.crash(2)
			r.Check(r.Cluster.Kafka.DeleteRecords(t.Context(), kafka.Offsets{{Topic: "other"}: 1}))
			if _, _, err := r.plan(Options{}); !errors.Is(err, ErrInDoubt) {
				t.Fatalf("got %v", err)
			}
			r.replay(Options{InDoubt: doubt}, "Replayed")
			r.expectEnd("other", end)
		})
	}
}

func TestAnInterruptedRepeatSaysHowFarItCameAndGoesOn(t *testing.T) {
	r := newRig(t, 0)
	plan := func(options Options) *change.Plan {
		options.Into, options.Again = "other", true
		job, err := New(r.Cluster, options)
		r.Check(err)
		for offset := range int64(roundRecords + 5) {
			read := &records.Record{Batch: &records.Batch{TopicPartition: kafka.TopicPartition{Topic: "t"}}}
			read.Offset, read.Value = offset, []byte("same")
			r.Check(job.Add(t.Context(), read))
		}
		return plantest.Must(job.Plan(t.Context()))(r.Rig)
	}
	r.Applied(plan(Options{}), nil)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stale := plan(Options{})
	_, err := plan(Options{Report: func([]Outcome) { interrupt() }}).Apply(ctx)
	if !strings.Contains(fmt.Sprint(err), "interrupted. Of 1,005 records, 1,000 sent, 0 in doubt and 5 not sent") {
		t.Errorf("got %v", err)
	}
	r.Refused(stale, "another replay of t has run")
	r.Applied(plan(Options{}), nil)
	r.expectEnd("other", 2*(roundRecords+5))
}

func TestTwoReplaysDoNotRunAtOnce(t *testing.T) {
	r := newRig(t, 1)
	var second error
	r.replay(Options{Report: func([]Outcome) { _, _, second = r.plan(Options{}) }}, "Replayed 1")
	if !strings.Contains(fmt.Sprint(second), "another kwhere is replaying t") {
		t.Errorf("got %v", second)
	}
}
