package e2e

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/demo/apache"
	"kwhere/internal/explain/doctor"
)

type doctorCheck struct {
	Check, Status, Detail string
	OK                    *bool
}

type diagnosis []doctorCheck

func (d diagnosis) String() string {
	var text strings.Builder
	for _, c := range d {
		fmt.Fprintf(&text, "\n%s %s: %s", c.Status, c.Check, c.Detail)
	}
	return text.String()
}

// runDoctor runs the binary, with more time than the usual five seconds, since machines are busy.
func runDoctor(t *testing.T, args ...string) diagnosis {
	t.Helper()
	result := runKwhere(t, append([]string{"doctor", "--read-only", "--timeout", "40s", "-o", "json"}, args...)...)
	d := diagnosis(jsonLines[doctorCheck](t, result.stdout))
	wantExit := 0
	if slices.ContainsFunc(d, func(c doctorCheck) bool { return c.OK != nil && !*c.OK }) {
		wantExit = 1
	}
	if result.exit != wantExit || len(d) == 0 || strings.Contains(result.stdout+result.stderr, "s3cret") {
		t.Fatal(result)
	}
	t.Log(d)
	return d
}

func (d diagnosis) find(check, status string, phrases ...string) error {
	for _, c := range d {
		if c.Check == check && c.Status == status &&
			!slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(c.Detail, p) }) {
			return nil
		}
	}
	return fmt.Errorf("no %s check is %s with %q in%v", check, status, phrases, d)
}

func (d diagnosis) has(t *testing.T, check, status string, phrases ...string) diagnosis {
	t.Helper()
	if err := d.find(check, status, phrases...); err != nil {
		t.Error(err)
	}
	return d
}

// failing wants exactly these kinds of check to have failed.
func (d diagnosis) failing(t *testing.T, checks ...string) diagnosis {
	t.Helper()
	var failed []string
	for _, c := range d {
		if c.Status == "failed" && !slices.Contains(failed, c.Check) {
			failed = append(failed, c.Check)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(failed)), slices.Sorted(slices.Values(checks))) {
		t.Errorf("%v failed, want %v, in%v", failed, checks, d)
	}
	return d
}

func (d diagnosis) failsAt(t *testing.T, check string, phrases ...string) diagnosis {
	t.Helper()
	return d.failing(t, check).has(t, check, "failed", phrases...)
}

func closedAddress(t *testing.T) string {
	t.Helper()
	address, err := apache.FreeAddress()
	must(t, err)
	return address
}

func (s bothModes) DoctorFindsNothingWrong(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 3, replicas: 3, configs: map[string]string{"min.insync.replicas": "2"}})
	args := []string{"-b", s.bootstrap(), topic}
	if !s.kraft() {
		args = append(args, "-z", s.ZooKeeper)
	}
	d := runDoctor(t, args...).has(t, "advertised", "ok", "Broker 3 answers at "+s.Brokers[2]).has(t, "isr", "ok", "is 2")
	for _, c := range d {
		if old := strings.Contains(c.Detail, "from Kafka 2.3 on"); c.Status != "ok" && !old {
			t.Errorf("a healthy cluster gives %+v", c)
		}
	}

	dead := closedAddress(t)
	runDoctor(t, "-b", dead+","+s.Brokers[0]).failing(t).has(t, "bootstrap", "note", "Nothing listens at "+dead)
}

func (s bothModes) DoctorCreatesNoMissingTopic(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	runDoctor(t, "-b", s.Brokers[0], topic+"x").failsAt(t, "topic", "does not exist", "Did you mean "+topic, "Auto-creation is on")
	topics, err := s.admin(t).ListTopics(stepContext(t))
	must(t, err)
	if topics.Has(topic + "x") {
		t.Error("the doctor created the topic")
	}
}

// Kafka 3.7 changed what a min.insync.replicas above the number of replicas does.
func (s bothModes) DoctorAgreesWithAWrite(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"min.insync.replicas": "2"}})
	d := runDoctor(t, "-b", s.Brokers[0], topic)
	client := s.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordRetries(3))
	if err := client.ProduceSync(stepContext(t), kgo.StringRecord("x")).FirstErr(); err == nil {
		d.failing(t).has(t, "isr", "note", "acks=all work, on fewer replicas")
	} else {
		d.failsAt(t, "isr", "always fail")
	}
}

// One port-forward for all brokers is the usual way to get here.
func (s bothModes) DoctorSeesWhichBrokerAnswers(t *testing.T) {
	var settings config.Settings
	settings.Kafka.Brokers = s.Brokers[:1]
	settings.Kafka.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Brokers[0])
	}
	var d diagnosis
	doctor.Run(t.Context(), settings, doctor.Options{Limit: maxWait}, func(c doctor.Check) {
		d = append(d, doctorCheck{Check: string(c.Stage), Status: c.Status.String(), Detail: c.String()})
	})
	d.failsAt(t, "advertised", "Broker 2 advertises "+s.Brokers[1], "leads to broker 1", "advertised.listeners").
		has(t, "advertised", "ok", "Broker 1")
}

func (s kraftMode) DoctorKnowsAControllerPort(t *testing.T) {
	runDoctor(t, "-b", s.Addresses("CONTROLLER")[0]).failsAt(t, "kafka", "KRaft controller")
}

func (s zooKeeperMode) DoctorSortsOutZooKeeper(t *testing.T) {
	server, _, _ := strings.Cut(s.ZooKeeper, "/")
	runDoctor(t, "-z", s.ZooKeeper).failing(t).has(t, "listener", "ok", "PLAINTEXT").has(t, "same-cluster", "ok")
	runDoctor(t, "-z", server+"/elsewhere").failsAt(t, "chroot", "-z "+s.ZooKeeper)
	runDoctor(t, "-z", s.ZooKeeper, "--listener", "OUTSIDE").failsAt(t, "listener", "They have PLAINTEXT")
	runDoctor(t, "-b", server).failsAt(t, "kafka", "is ZooKeeper", "-z "+s.ZooKeeper)
	// The broker leaves ZooKeeper's greeting unanswered, so this takes half of the time given.
	runDoctor(t, "-z", s.Brokers[0], "--timeout", "5s").failsAt(t, "zookeeper", "is Kafka, not ZooKeeper")
}

func (s faults) DoctorSeesWhatALostBrokerBreaks(t *testing.T) {
	strict := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 3}}, configs: map[string]string{"min.insync.replicas": "2"}})
	lenient := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 3}}})
	lone := s.createTopic(t, topicSpec{assignment: [][]int32{{1}, {3}}})
	must(t, s.Stop(stepContext(t), 3))
	for topic, want := range map[string][]string{
		strict:  {"isr", "failed", "acks=all fail on partition 0", "in sync on broker 1."},
		lenient: {"isr", "note", "a replica of partition 0 is out of sync"},
		lone:    {"leaders", "failed", "No leader for partition 1", "on broker 3"},
	} {
		eventually(t, func() error { return runDoctor(t, "-b", s.bootstrap(), topic).find(want[0], want[1], want[2:]...) })
	}
	eventually(t, func() error {
		return runDoctor(t, "-b", s.bootstrap()).find("brokers", "note", "holding replicas: broker 3")
	})
}

func (s zooKeeperFaults) DoctorGivesUpOnAFrozenBroker(t *testing.T) {
	must(t, s.Freeze(2))
	d := runDoctor(t, "-b", s.Brokers[1], "--timeout", "2s")
	must(t, s.Thaw(2))
	d.failsAt(t, "kafka", "accepts a connection, but does not answer")
}
