package transactions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/txn"
	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

// rig has the transaction of the id "pay" open in t-0, from offset 2 of 4.
type rig struct {
	plantest.Rig
	producer *kgo.Client
	// changes counts the requests that could end a transaction.
	changes *atomic.Int32
}

func newRig(t *testing.T) rig {
	r := rig{Rig: plantest.New(t, nil), changes: new(atomic.Int32)}
	var err error
	r.producer, err = kgo.NewClient(kgo.SeedBrokers(r.Sim.Brokers...), kgo.DefaultProduceTopic("t"), kgo.TransactionalID("pay"),
		kgo.TransactionTimeout(10*time.Minute))
	r.Check(err)
	t.Cleanup(r.producer.Close)
	r.begin()
	r.commit()
	r.begin()
	r.Produce(1)
	for _, key := range []kmsg.Key{kmsg.InitProducerID, kmsg.WriteTxnMarkers} {
		r.answer(key, func(kmsg.Request) kmsg.Response {
			r.changes.Add(1)
			return nil
		})
	}
	return r
}

func (r rig) begin() {
	r.Check(r.producer.BeginTransaction())
	r.Check(r.producer.ProduceSync(r.Context(), kgo.StringRecord("v")).FirstErr())
}

func (r rig) commit() { r.Check(txn.End(r.Context(), r.producer, kgo.TryCommit)) }

// answer replaces the brokers' replies, except where reply returns nil.
func (r rig) answer(key kmsg.Key, reply func(kmsg.Request) kmsg.Response) {
	r.Sim.Kafka.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.Sim.Kafka.KeepControl()
		response := reply(req)
		return response, nil, response != nil
	})
}

// forget has the coordinators list nothing.
func (r rig) forget() {
	r.answer(kmsg.ListTransactions, func(req kmsg.Request) kmsg.Response { return req.ResponseKind() })
}

func (r rig) fail(key kmsg.Key, err *kerr.Error) {
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: -1})
}

func (r rig) only() (Transaction, error) {
	r.Helper()
	all, err := Read(r.Context(), r.Cluster, Query{})
	if len(all) != 1 {
		r.Fatalf("read %+v, %v", all, err)
	}
	return all[0], err
}

func (r rig) expectUnchanged() {
	r.Helper()
	if n := r.changes.Load(); n != 0 {
		r.Errorf("%d changes were sent", n)
	}
}

func TestAnOpenTransactionHoldsBackTheGroupsBeforeIt(t *testing.T) {
	r := newRig(t)
	for group, offset := range map[string]int64{"behind": 0, "at-marker": 1, "there": 2, "uncommitted": 3} {
		r.Check(r.Cluster.Kafka.SetCommits(t.Context(), group, kafka.Offsets{{Topic: "t"}: offset}))
	}
	got, err := r.only()
	r.Check(errors.Join(err, ReadReaders(t.Context(), r.Cluster, []Transaction{got})))
	if got.ID != "pay" || !got.Coordinated() || got.Held() != 2 || got.Deadline().Sub(got.Started) != 10*time.Minute {
		t.Errorf("read %+v", got)
	}
	if !slices.Equal(got.Groups(false), []string{"at-marker", "behind", "there"}) ||
		!slices.Equal(got.Groups(true), []string{"at-marker", "there"}) {
		t.Errorf("the readers are %+v", got.Holds[0].Readers)
	}
	if all, err := Read(t.Context(), r.Cluster, Query{Topics: []string{"other"}}); len(all) > 0 || err != nil {
		t.Errorf("another topic has %+v, %v", all, err)
	}
	if result := r.Applied(Abort(t.Context(), r.Cluster, "pay")); !strings.HasPrefix(result, "Aborted") {
		t.Error(result)
	}
}

func TestOnlyEvidenceMakesATransactionHang(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(rig)
		doubt string
	}{
		"no coordinator knows it": {rig.forget, ""},
		"a coordinator is away": {func(r rig) {
			r.answer(kmsg.ListTransactions, func(req kmsg.Request) kmsg.Response {
				reply := req.ResponseKind().(*kmsg.ListTransactionsResponse)
				reply.ErrorCode = kerr.CoordinatorNotAvailable.Code
				return reply
			})
		}, "COORDINATOR_NOT_AVAILABLE"},
		"its id has just moved": {func(r rig) { r.fail(kmsg.DescribeTransactions, kerr.NotCoordinator) }, "NOT_COORDINATOR"},
		"a new coordinator has yet to load it": {func(r rig) {
			r.Check(r.Sim.CreateTopic(kafka.TransactionsTopic, 3, nil))
			r.forget()
			r.fail(kmsg.DescribeTransactions, kerr.NotCoordinator)
		}, "changing brokers"},
		"its id is hidden": {func(r rig) {
			r.forget()
			r.fail(kmsg.DescribeTransactions, kerr.TransactionalIDAuthorizationFailed)
		}, "needs Describe on every transactional id"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.fault(r)
			got, err := r.only()
			if got.Hanging != (c.doubt == "") || (err == nil) != got.Hanging || got.Holds[0].From != 2 || got.Started.IsZero() {
				t.Fatalf("read %+v, %v", got, err)
			}
			if c.doubt != "" {
				r.Fails(c.doubt)(AbortShown(t.Context(), r.Cluster, got))
				r.Fails("")(Abort(t.Context(), r.Cluster, got.Argument()))
			}
			r.expectUnchanged()
		})
	}
}

func TestATransactionThatEndsBetweenTheLooksDoesNotHang(t *testing.T) {
	r := newRig(t)
	asked, ended := make(chan struct{}, 100), make(chan struct{})
	r.answer(kmsg.ListTransactions, func(kmsg.Request) kmsg.Response {
		asked <- struct{}{}
		r.Sim.Kafka.SleepControl(func() { <-ended })
		return nil
	})
	go func() {
		defer close(ended)
		<-asked
		if err := txn.End(t.Context(), r.producer, kgo.TryCommit); err != nil {
			t.Error(err)
		}
	}()
	if all, err := Read(t.Context(), r.Cluster, Query{}); len(all) > 0 || err != nil {
		t.Errorf("read %+v, %v", all, err)
	}
}

func TestAbortLeavesACommitAndTheNextTransactionAlone(t *testing.T) {
	r := newRig(t)
	shown, err := r.only()
	r.Check(err)
	plan := plantest.Must(Abort(t.Context(), r.Cluster, "pay"))(r.Rig)
	if plan.TypedName != "pay" {
		t.Errorf("the name to type is %q", plan.TypedName)
	}
	r.commit()
	time.Sleep(2 * time.Millisecond) // transactions are told apart by their start, in milliseconds
	r.begin()
	r.Refused(plan, "nothing was changed")
	if plan := plantest.Must(AbortShown(t.Context(), r.Cluster, shown))(r.Rig); plan.Needless == "" {
		t.Errorf("the next transaction would be aborted: %+v", plan)
	}

	plan = plantest.Must(Abort(t.Context(), r.Cluster, "pay"))(r.Rig)
	next, err := r.only()
	r.Check(err)
	r.answer(kmsg.DescribeTransactions, func(req kmsg.Request) kmsg.Response {
		reply := req.ResponseKind().(*kmsg.DescribeTransactionsResponse)
		reply.TransactionStates = []kmsg.DescribeTransactionsResponseTransactionState{{
			TransactionalID: "pay", State: kafka.TransactionCommitting, ProducerID: next.ProducerID,
			StartTimestamp: next.Started.UnixMilli(),
			Topics:         []kmsg.DescribeTransactionsResponseTransactionStateTopic{{Topic: "t", Partitions: []int32{0}}},
		}}
		return reply
	})
	r.Refused(plan, "nothing was changed")
	r.Fails("is committed, so it cannot be aborted")(Abort(t.Context(), r.Cluster, "pay"))
	r.expectUnchanged()
}

func TestNoMarkerIsWrittenOnceATransactionHasStoppedHanging(t *testing.T) {
	r := newRig(t)
	r.forget()
	hanging, err := r.only()
	r.Check(err)
	plan := plantest.Must(Abort(t.Context(), r.Cluster, hanging.Argument()))(r.Rig)
	r.commit()
	r.begin()
	r.Refused(plan, "nothing was changed")
	r.expectUnchanged()
}

func TestOffsetsAloneShowWhatADeniedPartitionHoldsBack(t *testing.T) {
	r := newRig(t)
	r.forget()
	r.fail(kmsg.DescribeProducers, kerr.TopicAuthorizationFailed)
	got, err := r.only()
	if !errors.Is(err, kafka.ErrDenied) || got.Hanging || got.Name() != "in t-0" || got.Held() != 2 {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestOldBrokers(t *testing.T) {
	t.Parallel()
	servers := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"), kfake.MaxVersions(kversion.V2_7_0()))
	t.Cleanup(servers.Close)
	c, err := cluster.Open(config.Settings{Kafka: kafka.Config{Brokers: servers.ListenAddrs()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	if all, err := Read(t.Context(), c, Query{}); len(all) > 0 || err != nil {
		t.Errorf("with nothing held back: %+v, %v", all, err)
	}
	_, listErr := Read(t.Context(), c, Query{Idle: true})
	_, abortErr := Abort(t.Context(), c, "pay")
	_, producersErr := ReadWriters(t.Context(), c, "t")
	for _, err := range []error{listErr, abortErr, producersErr} {
		if err == nil || !strings.HasPrefix(err.Error(), "the brokers are too old") {
			t.Errorf("got %v", err)
		}
	}
}

func TestANumberDoesNotAbortTheTransactionOfAnotherID(t *testing.T) {
	r := newRig(t)
	open, err := r.only()
	r.Check(err)
	r.Fails("has the transactional id pay")(Abort(t.Context(), r.Cluster, fmt.Sprint(open.ProducerID)))
	r.expectUnchanged()
}
