package e2e

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/apache"
	"kwhere/internal/demo/txn"
)

// journeys run real applications in both modes, and springJourneys those that need Kafka 4. They have a cluster of their
// own, since a journey looks at every topic.
type (
	journeys       struct{ *cluster }
	springJourneys struct{ *cluster }
)

// RunJourneys runs the tests that follow records through applications.
func RunJourneys(t *testing.T, mode Mode) {
	install(t, mode.version())
	c := new(cluster)
	// Where epochs stay, the markers of one transaction must be matched across brokers.
	options, suites := apache.Options{Version: mode.version(), Brokers: 2}, []reflect.Value{reflect.ValueOf(journeys{c})}
	if mode == KRaft {
		options.Brokers, suites = 1, append(suites, reflect.ValueOf(springJourneys{c}))
	}
	start := sync.OnceValue(func() error { return c.start(t, options) })
	runTogether(t, start, testsOf(t, suites...))
	if mode == KRaft { // last and alone, since its topics would be in every other search
		runTogether(t, start, []suiteTest{{"AmongBusyTopics", c.journeyAmongBusyTopics}})
	}
}

// startApplication runs a class of testdata that needs Streams or Spring.
func (c *cluster) startApplication(t *testing.T, class string, properties ...string) *apache.Application {
	t.Helper()
	libraries, err := c.ApplicationClassPath(stepContext(t))
	must(t, err)
	classPath := libraries + string(os.PathListSeparator) + compileJavaWith(t, c.Release, libraries, class)
	return c.startJavaWith(t, classPath, class, append(properties, "bootstrap.servers="+c.bootstrap())...)
}

type journeyPlace struct {
	Topic     string
	Partition int32
	Offset    int64
}

type journeyLine struct {
	journeyPlace
	Outcome, Via, Link, Evidence, Detail, Error string
	Certain                                     bool
	From                                        *journeyPlace
}

// expectJourney waits for a journey to have these steps after its start, in any order: outcome, topic, via and link, and a ?
// unless certain. The prefix is cut from all names. A step that ends in * may be certain or not.
func (c *cluster) expectJourney(t *testing.T, prefix string, r *kgo.Record, want ...string) (lines []journeyLine) {
	t.Helper()
	slices.Sort(want)
	eventually(t, func() error {
		run := c.kwhere(t, "journey", r.Topic, "--partition", fmt.Sprint(r.Partition), "--offset", fmt.Sprint(r.Offset), "-o", "json")
		if run.exit != 0 { // another test's topic may have no leader yet
			return fmt.Errorf("%v", run)
		}
		lines = jsonLines[journeyLine](t, run.stdout)
		var got []string
		for _, l := range lines[1:] {
			step := strings.Join(strings.Fields(strings.ReplaceAll(l.Outcome+" "+l.Topic+" "+l.Via+" "+l.Link, prefix, "")), " ")
			if slices.Contains(want, step+"*") {
				step += "*"
			} else if !l.Certain {
				step += "?"
			}
			got = append(got, step)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("the journey of %s is %q, want %q\n%v", r.Key, got, want, run)
		}
		return nil
	})
	return lines
}

// send writes one record to partition 0.
func (c *cluster) send(t *testing.T, topic, key, value string) *kgo.Record {
	t.Helper()
	r := &kgo.Record{Key: []byte(key), Value: []byte(value)}
	c.produce(t, topic, r)
	return r
}

// awaitCommits waits until a group has committed past every record of its topics that a consumer gets.
func (c *cluster) awaitCommits(t *testing.T, group string, topics ...string) {
	t.Helper()
	admin := c.admin(t)
	for _, topic := range topics {
		eventually(t, func() error {
			ends, err := admin.ListEndOffsets(t.Context(), topic)
			if err != nil || ends.Error() != nil {
				return fmt.Errorf("the ends of %s: %w, %w", topic, err, ends.Error())
			}
			commits, err := admin.FetchOffsets(t.Context(), group)
			if err != nil {
				return err
			}
			for partition, end := range ends[topic] {
				slack := int64(0)
				if strings.HasSuffix(topic, "-repartition") && !strings.HasSuffix(group, "plain") {
					slack = 2 // the last marker of each of two threads
				}
				if commit, _ := commits.Lookup(topic, partition); commit.At < end.Offset-slack {
					return fmt.Errorf("%s is at %d of %d in %s-%d", group, commit.At, end.Offset, topic, partition)
				}
			}
			return nil
		})
	}
}

func (s journeys) KafkaStreams(t *testing.T) {
	prefix := uniqueName(t)
	once, plain, sums := prefix+"-once", prefix+"-plain", prefix+"-sums"
	for _, app := range []string{once, plain, sums} {
		for topic, partitions := range map[string]int32{"in": 3, "audit": 2, "out": 2, "rejects": 1} {
			if app != sums || topic == "in" || topic == "out" {
				s.createTopic(t, topicSpec{name: app + "-" + topic, partitions: partitions})
			}
		}
	}
	// These wait for the start, and so share the first transaction.
	sum := []*kgo.Record{s.send(t, sums+"-in", "sum-1", "a"), s.send(t, sums+"-in", "sum-1", "b")}
	jvm := s.startApplication(t, "Pipelines", "pipelines="+once+","+plain+","+sums, "state.dir="+t.TempDir(), "num.stream.threads=2",
		"commit.interval.ms=100", "repartition.purge.interval.ms=9000000000000", "consumer.heartbeat.interval.ms=500",
		"transaction.timeout.ms=60000",
		"processing.exception.handler=org.apache.kafka.streams.errors.LogAndContinueProcessingExceptionHandler")

	// Where epochs stay, a busy machine can put a marker too far from its transaction's others for a step to be certain.
	tied := " transaction"
	if !s.kraft() {
		tied += "*"
	}
	first := s.send(t, once+"-in", "order-1", "customer-1 twice 100")
	s.awaitCommits(t, once, once+"-in")
	s.expectJourney(t, once, first, "written -audit"+tied, "written -audit"+tied,
		"written -customers-repartition"+tied, "written -out"+tied)
	s.expectJourney(t, once, s.send(t, once+"-in", "order-2", "customer-1 skip 200"), "no-output transaction")
	unsure := s.send(t, plain+"-in", "order-3", "customer-2 plain 300")
	s.awaitCommits(t, plain, plain+"-in")
	s.expectJourney(t, plain, unsure, "written -audit timestamp?", "written -customers-repartition timestamp?", "written -out timestamp?")
	s.expectJourney(t, plain, s.send(t, plain+"-in", "order-4", "customer-2 skip 400"), "passed*")
	s.awaitCommits(t, sums, sums+"-in")
	for _, r := range sum { // whether or not the cache has merged the two, neither was dropped
		s.expectJourney(t, sums, r, "written -joined-changelog transaction*", "written -out transaction*")
	}
	if s.kraft() {
		s.checkStreamsDeadLetters(t, once, plain)
	}
	runs := s.checkSeededRun(t, once, plain)
	s.checkFlow(t, once, plain)

	jvm.Kill()
	s.purgeRepartition(t, once)
	s.expectJourney(t, once, first, "written -audit"+tied, "written -audit"+tied, "written -out timestamp?")
	runs[0].checkPurged(t, s.open(t))
	s.checkHeldUp(t, once)
}

func (s journeys) checkStreamsDeadLetters(t *testing.T, apps ...string) {
	for _, app := range apps {
		lines := s.expectJourney(t, app, s.send(t, app+"-in", app, "customer-3 poison 500"), "dead-letter -rejects dead-letter")
		if lines[1].Via != app || !strings.Contains(lines[1].Error, "zip is null") {
			t.Errorf("the dead letter of %s is %+v", app, lines[1])
		}
	}
}

func (s journeys) checkFlow(t *testing.T, apps ...string) {
	type edge struct{ From, To, Via, Source string }
	for i, app := range apps {
		source, middle := []string{"transaction", "timestamp"}[i], app+"-customers-repartition"
		want := []edge{{middle, app + "-out", app, source}, {app + "-in", app + "-audit", app, source}, {app + "-in", middle, app, source}}
		if s.kraft() {
			want = append(want, edge{app + "-in", app + "-rejects", app, "dead-letter"})
		}
		var run outcome
		eventually(t, func() error {
			run = s.kwhere(t, "flow", app+"-in", "-o", "json")
			if run.exit != 0 { // another test's topic may have no leader yet
				return fmt.Errorf("%v", run)
			}
			return nil
		})
		expectSame(t, "the flow of "+app, want, jsonLines[edge](t, run.stdout))
	}
}

// purgeRepartition does what Streams does every half minute.
func (s journeys) purgeRepartition(t *testing.T, app string) {
	admin := s.admin(t)
	ends, err := admin.ListEndOffsets(t.Context(), app+"-customers-repartition")
	must(t, err)
	deleted, err := admin.DeleteRecords(t.Context(), ends.Offsets())
	must(t, err)
	must(t, deleted.Error())
}

// checkHeldUp is for an application that has stopped.
func (s journeys) checkHeldUp(t *testing.T, app string) {
	s.expectJourney(t, app, s.send(t, app+"-in", "order-5", "customer-1 plain 600"), "waiting")
	hanging := s.client(t, kgo.TransactionalID("checkout"), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.TransactionTimeout(5*time.Minute))
	must(t, hanging.BeginTransaction())
	must(t, hanging.ProduceSync(stepContext(t), &kgo.Record{Topic: app + "-in", Value: []byte("customer-1 plain 700")}).FirstErr())
	lines := s.expectJourney(t, app, s.send(t, app+"-in", "order-6", "customer-1 plain 800"), "blocked")
	if !strings.Contains(lines[1].Evidence, "checkout") {
		t.Errorf("the transaction is not named: %+v", lines[1])
	}
	must(t, txn.End(stepContext(t), hanging, kgo.TryAbort))
}

func (s springJourneys) SpringDeadLetters(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	s.createTopic(t, topicSpec{name: topic + "-dlt"})
	s.createTopic(t, topicSpec{name: topic + "-paid"})
	good, bad, dropped := s.send(t, topic, "cart-1", "fine"), s.send(t, topic, "cart-2", "poison"), s.send(t, topic, "cart-3", "skip")
	s.startApplication(t, "SpringListener", "topic="+topic, "group.id="+topic+"-listener", "auto.offset.reset=earliest")
	s.awaitCommits(t, topic+"-listener", topic)
	s.expectJourney(t, topic, good, "written -paid -listener key?")
	s.expectJourney(t, topic, dropped, "passed -listener*")
	lines := s.expectJourney(t, topic, bad, "dead-letter -dlt -listener dead-letter")
	if lines[1].Error != "NullPointerException: zip is null" {
		t.Errorf("the error is %q", lines[1].Error)
	}
	s.expectJourney(t, topic, &kgo.Record{Topic: topic + "-dlt"}, "source -listener dead-letter")
	s.kwhere(t, "journey", topic, "--key", "cart-2").
		says(t, 0, "cart-2 was dead-lettered by "+topic+"-listener: NullPointerException: zip is null.")
}

// A topic that is made again has the same offsets, and its first record has not been read.
func (s journeys) RecreatedTopic(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	out, group, admin := s.createTopic(t, topicSpec{name: topic + "-out"}), topic+"-app", s.admin(t)
	r := s.send(t, topic, "again-1", "first")
	session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(s.Brokers...), kgo.TransactionalID(group), kgo.ConsumerGroup(group),
		kgo.ConsumeTopics(topic))
	must(t, err)
	must(t, session.PollFetches(stepContext(t)).Err())
	must(t, session.Begin())
	must(t, session.ProduceSync(stepContext(t), &kgo.Record{Topic: out, Key: []byte("another key")}).FirstErr())
	session.Client().PurgeTopicsFromProducing("") // see txn.End
	_, err = session.End(stepContext(t), kgo.TryCommit)
	must(t, err)
	session.Close()
	s.expectJourney(t, topic, r, "written -out -app transaction*")

	_, err = admin.DeleteTopic(t.Context(), topic)
	must(t, err)
	eventually(t, func() error {
		if commits, err := admin.FetchOffsets(t.Context(), group); err != nil || len(commits[topic]) > 0 {
			return fmt.Errorf("the group still has %v: %w", commits, err)
		}
		_, err := admin.CreateTopic(t.Context(), 1, 1, nil, topic)
		return err
	})
	r = s.send(t, topic, "again-1", "first")
	var start kadm.Offsets
	start.AddOffset(topic, 0, 0, -1)
	eventually(t, func() error { return admin.CommitAllOffsets(t.Context(), group, start) })
	s.expectJourney(t, topic, r, "waiting -app")
}
