package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Ways for a Java member to rebalance. Each is a setting, and the first is the default.
const (
	eagerRebalance       = "partition.assignment.strategy=org.apache.kafka.clients.consumer.RangeAssignor"
	cooperativeRebalance = "partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
	consumerProtocol     = "group.protocol=consumer" // KIP-848, which needs KRaft
)

// javaMember joins a group with Java's consumer. It reads from the earliest offset and commits what it has read,
// until it is stopped or the test ends. Topics are separated by commas; settings are the consumer's, as key=value.
func (c *cluster) javaMember(t *testing.T, group, clientID, topics string, settings ...string) *groupMember {
	t.Helper()
	cmd := c.peer(t.Context(), t, "member", topics, append([]string{"group.id=" + group, "client.id=" + clientID}, settings...))
	// The peer leaves when its input ends, so it cannot outlive the tests.
	input, err := cmd.StdinPipe()
	must(t, err)
	return startMember(t, clientID, cmd, input.Close)
}

// kcat runs kcat with -b set to the cluster.
func (c *cluster) kcat(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return runCommand(t, exec.CommandContext(stepContext(t), needProgram(t, "kcat"), c.kcatArgs(args)...), stdin)
}

// kcatMember is javaMember with kcat, whose commits may come a moment after it has read. Settings are librdkafka's.
func (c *cluster) kcatMember(t *testing.T, group, clientID, topics string, settings ...string) *groupMember {
	t.Helper()
	args := []string{"-u", "-f", `{"consumed":{"topic":"%t","partition":%p,"offset":%o}}\n`}
	for _, setting := range append([]string{"client.id=" + clientID, "auto.offset.reset=earliest",
		"auto.commit.interval.ms=200", "session.timeout.ms=10000", "heartbeat.interval.ms=300"}, settings...) {
		args = append(args, "-X", setting)
	}
	args = slices.Concat(args, []string{"-G", group}, strings.Split(topics, ","))
	cmd := exec.CommandContext(t.Context(), needProgram(t, "kcat"), c.kcatArgs(args)...)
	return startMember(t, clientID, cmd, func() error { return cmd.Process.Signal(os.Interrupt) })
}

// kcatArgs keeps kcat from the user's own configuration file, which may name a real cluster's credentials.
func (c *cluster) kcatArgs(args []string) []string {
	return append([]string{"-F", os.DevNull, "-b", c.bootstrap()}, args...)
}

// groupMember is a consumer in another process, and what it has reported.
type groupMember struct {
	name   string
	cmd    *exec.Cmd
	leave  func() error
	exited chan struct{}

	mu       sync.Mutex
	assigned map[memberPartition]bool
	read     []memberOffset
	log      strings.Builder
}

type memberPartition struct {
	Topic     string
	Partition int32
}

type memberOffset struct {
	Topic     string
	Partition int32
	Offset    int64
}

func startMember(t *testing.T, name string, cmd *exec.Cmd, leave func() error) *groupMember {
	t.Helper()
	m := &groupMember{name: name, cmd: cmd, leave: leave, exited: make(chan struct{}), assigned: map[memberPartition]bool{}}
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	go func() {
		defer close(m.exited)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			m.note(lines.Text())
		}
		_ = cmd.Wait() // stop looks at the outcome
	}()
	t.Cleanup(m.kill)
	return m
}

var (
	kcatRebalance = regexp.MustCompile(`^% Group .* rebalanced.*(assigned:|revoked:|incremental assignment|incremental revoke)`)
	kcatPartition = regexp.MustCompile(`(\S+) \[(\d+)\]`)
)

func (m *groupMember) note(line string) {
	var event struct {
		Assigned, Revoked []memberPartition
		Consumed          *memberOffset
	}
	if rebalance := kcatRebalance.FindStringSubmatch(line); rebalance != nil {
		changed := &event.Assigned
		if strings.Contains(rebalance[1], "revoke") {
			changed = &event.Revoked
		}
		for _, match := range kcatPartition.FindAllStringSubmatch(line, -1) {
			partition, _ := strconv.Atoi(match[2])
			*changed = append(*changed, memberPartition{match[1], int32(partition)})
		}
	} else {
		_ = json.Unmarshal([]byte(line), &event) // any other line is just logged
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if event.Consumed != nil {
		m.read = append(m.read, *event.Consumed)
		return
	}
	m.log.WriteString(line + "\n")
	for _, partition := range event.Revoked {
		delete(m.assigned, partition)
	}
	for _, partition := range event.Assigned {
		m.assigned[partition] = true
	}
}

// owned returns, in order, the partitions of a topic that the member says it has now.
func (m *groupMember) owned(topic string) []int32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	var partitions []int32
	for p := range m.assigned {
		if p.Topic == topic {
			partitions = append(partitions, p.Partition)
		}
	}
	slices.Sort(partitions)
	return partitions
}

// consumed returns the records that the member has read, in that order.
func (m *groupMember) consumed() []memberOffset {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.read)
}

// waitToOwn waits until the member has exactly n partitions of a topic, and returns them.
func (m *groupMember) waitToOwn(t *testing.T, topic string, n int) (partitions []int32) {
	t.Helper()
	m.waitUntil(t, func() error {
		partitions = m.owned(topic)
		if len(partitions) != n {
			return fmt.Errorf("owns %v of %s, not %d partitions", partitions, topic, n)
		}
		return nil
	})
	return partitions
}

// waitToConsume waits until the member has read at least n records, and returns them.
func (m *groupMember) waitToConsume(t *testing.T, n int) (offsets []memberOffset) {
	t.Helper()
	m.waitUntil(t, func() error {
		offsets = m.consumed()
		if len(offsets) < n {
			return fmt.Errorf("has read %d of %d records", len(offsets), n)
		}
		return nil
	})
	return offsets
}

func (m *groupMember) waitUntil(t *testing.T, check func() error) {
	t.Helper()
	eventually(t, func() error {
		t.Helper()
		ended, err := m.ended(), check()
		if err == nil {
			return nil
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if ended {
			t.Fatalf("%s ended (%s) and %v; it printed:\n%s", m.name, m.cmd.ProcessState, err, &m.log)
		}
		return fmt.Errorf("%s %w; it printed:\n%s", m.name, err, &m.log)
	})
}

func (m *groupMember) ended() bool {
	select {
	case <-m.exited:
		return true
	default:
		return false
	}
}

// stop has the member commit and leave its group, and waits until it has.
func (m *groupMember) stop(t *testing.T) {
	t.Helper()
	must(t, m.leave())
	m.waitUntil(t, func() error {
		if !m.ended() || !m.cmd.ProcessState.Success() {
			return errors.New("has not left in good order")
		}
		return nil
	})
}

// kill ends the member as a crash would. Its group notices when the session runs out, after ten seconds.
func (m *groupMember) kill() {
	_ = m.cmd.Process.Kill() // fails only if it has ended
	<-m.exited
}
