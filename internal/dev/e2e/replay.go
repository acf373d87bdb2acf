package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// writeLetters writes dead letters of a topic with three partitions, many of them alike.
// It returns the lines that kcatLines must give for each partition once they are replayed.
func (c *cluster) writeLetters(t *testing.T, origin string, count int) (letters string, want [3][]string) {
	letters, random := c.createTopic(t, topicSpec{partitions: 1, replicas: 1}), rand.New(rand.NewPCG(1, 2))
	records := make([]*kgo.Record, count)
	for i := range records {
		p, n := random.IntN(3), random.IntN(300)
		r := kgo.KeyStringRecord(fmt.Sprint("k", n), fmt.Sprintf(`{"z": 9007199254740993, "n": %d}`, n))
		r.Headers = []kgo.RecordHeader{
			{Key: "trace", Value: []byte("t")}, {Key: "__connect.errors.topic", Value: []byte(origin)},
			{Key: "__connect.errors.partition", Value: []byte(strconv.Itoa(p))},
		}
		records[i], want[p] = r, append(want[p], fmt.Sprintf("%s %s trace=t\n", r.Key, r.Value))
	}
	c.produce(t, letters, records...)
	return letters, want
}

func (c *cluster) expectReplayed(t *testing.T, topic string, want [3][]string) {
	t.Helper()
	for p := range want {
		got := slices.Collect(strings.Lines(c.kcat(t, "", "-C", "-t", topic, "-p", strconv.Itoa(p), "-e", "-q", "-f", `%k %s %h\n`).ok(t)))
		if !slices.Equal(got, want[p]) {
			t.Errorf("kcat reads %d records in partition %d, which are not the %d letters in their order", len(got), p, len(want[p]))
		}
	}
}

// A crash is what happens at the nth reply to a kind of request.
type crash struct {
	at     kmsg.Key
	nth    int
	signal os.Signal // nil loses the brokers instead
	// delivered lets that reply through, so that the signal races with what the program does next.
	delivered bool
}

func (s kraftMode) ReplayGoesOnAfterEveryKindOfCrash(t *testing.T) {
	origin, state := s.createTopic(t, topicSpec{partitions: 3, replicas: 3}), "XDG_STATE_HOME="+t.TempDir()
	letters, want := s.writeLetters(t, origin, 14_000)
	seed := uint64(1)
	if given, err := strconv.ParseUint(os.Getenv("KWHERE_REPLAY_SEED"), 10, 64); err == nil {
		seed = given
	}
	random := rand.New(rand.NewPCG(seed, 0))
	crashes := []crash{
		{at: kmsg.InitProducerID, nth: 1, signal: os.Kill}, // a round is entered, and none of it sent
		{at: kmsg.Produce, nth: 1 + random.IntN(9), signal: os.Kill},
		{at: kmsg.Produce, nth: 1 + random.IntN(9), signal: os.Kill, delivered: true},
		{at: kmsg.Produce, nth: 6, signal: os.Kill, delivered: true}, // the last of a round
		{at: kmsg.Produce, nth: 1 + random.IntN(9), signal: os.Interrupt},
		{at: kmsg.Produce, nth: 1 + random.IntN(9)},
	}
	random.Shuffle(len(crashes), func(i, j int) { crashes[i], crashes[j] = crashes[j], crashes[i] })
	for _, c := range crashes {
		o := s.replayUntil(t, c, state, letters)
		t.Logf("%v at %s reply %d: %d lines, and %s", c.signal, c.at.Name(), c.nth, strings.Count(o.stdout, "\n"), o.stderr)
		told := o.exit == 1 && strings.Contains(o.stdout, `"unknown"`) && strings.Contains(o.stderr, "in doubt")
		if c.signal == os.Kill && o.exit == 0 || c.signal != os.Kill && !told {
			t.Fatalf("seed %d: exit %d with %s", seed, o.exit, o.stderr)
		}
	}
	for _, phrase := range []string{"goes on with an interrupted replay", "nothing left to send"} {
		cmd := kwhereCommand(t, "-b", s.bootstrap(), "replay", letters, "--yes")
		cmd.Env = append(cmd.Env, state)
		if o := runCommand(t, cmd, ""); o.exit != 0 || !strings.Contains(o.stderr, phrase) {
			t.Fatalf("seed %d: exit %d with %s", seed, o.exit, o.stderr)
		}
	}
	s.expectReplayed(t, origin, want)
}

// replayUntil withholds the reply at which the crash happens, and all later ones of its kind.
func (c *cluster) replayUntil(t *testing.T, when crash, state, letters string) outcome {
	p := startProxy(t)
	cmd := kwhereCommand(t, append(p.flags(c), "replay", letters, "--yes", "-o", "json")...)
	if when.signal == nil {
		cmd.Args = append(cmd.Args, "-X", "request.timeout.ms=2000", "-X", "delivery.timeout.ms=3000")
	}
	var stdout, stderr lockedText
	var replies atomic.Int64
	started := make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, state), &stdout, &stderr
	p.set(func(r reply) []byte {
		if r.to != when.at {
			return r.frame
		}
		n := int(replies.Add(1))
		if n < when.nth {
			return r.frame
		}
		<-started
		if n == when.nth && when.delivered {
			go func() { _ = cmd.Process.Signal(when.signal) }()
			return r.frame
		}
		if n == when.nth && when.signal != nil {
			_ = cmd.Process.Signal(when.signal) // fails only if it has ended
		}
		<-r.hungUp
		return nil
	})
	err := cmd.Start()
	close(started)
	must(t, err)
	_ = cmd.Wait() // the exit code says it all
	return outcome{commandLine(cmd), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (s kraftMode) StuckRecordIsExplainedSavedAndSkipped(t *testing.T) {
	topic, group, ctx := s.createTopic(t, topicSpec{partitions: 1, replicas: 3}), uniqueName(t), t.Context()
	writer := s.client(t, kgo.TransactionalID(group), kgo.DefaultProduceTopic(topic))
	write := func(end kgo.TransactionEndTry, values ...string) {
		must(t, writer.BeginTransaction())
		for _, value := range values {
			must(t, writer.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
		}
		must(t, writer.EndTransaction(ctx, end))
	}
	write(kgo.TryCommit, `{"n":0}`, `{"n":1}`, `{"n":2}`) // its marker is offset 3
	write(kgo.TryAbort, `{"n":4}`)
	write(kgo.TryCommit, `{"n":"6"}`, `{"n":7}`, `{"n":"8"}`)
	var commits kadm.Offsets
	commits.AddOffset(topic, 0, 3, -1)
	eventually(t, func() error { return s.admin(t).CommitAllOffsets(ctx, group, commits) })

	found := s.kwhere(t, "groups", "stuck", group, "-o", "json").ok(t)
	if !strings.Contains(found, `"offset":6,"kind":"type","path":".value.n","like_ahead":1,`) || strings.Count(found, "\n") != 1 {
		t.Errorf("the diagnosis is %s", found)
	}
	file := filepath.Join(t.TempDir(), "bad.json")
	skip := []string{"groups", "skip", group, "--topic", topic, "--partition", "0", "--save", file, "--yes"}
	s.kwhere(t, skip...).ok(t)
	if saved, _ := os.ReadFile(file); !strings.Contains(string(saved), `"offset":6,`) || strings.Count(string(saved), "\n") != 1 {
		t.Errorf("the file holds %s", saved)
	}
	member := s.kcatMember(t, group, "reader", topic)
	if got := member.waitToConsume(t, 1); got[0].Offset != 7 {
		t.Errorf("kcat goes on at %v", got)
	}
	if o := s.kwhere(t, skip...); o.exit != 1 || !strings.Contains(o.stderr, "Stop all its consumers (reader at ") {
		t.Errorf("with a running member: %s", o)
	}
}

// followConnectLetter takes a record that a real worker could not convert to its dead letter, and back with an edit.
func (c *cluster) followConnectLetter(t *testing.T, topic, letters, connector string) {
	t.Helper()
	eventually(t, func() error {
		o := c.kwhere(t, "journey", topic, "--key", "bad", "-o", "json")
		if !slices.ContainsFunc(jsonLines[journeyLine](t, o.stdout), func(l journeyLine) bool {
			return l.Outcome == "dead-letter" && l.Link == "dead-letter" && l.Topic == letters && l.Via == connector && l.Certain
		}) {
			return fmt.Errorf("the journey does not reach the dead letter: %s", o)
		}
		return nil
	})
	source := fmt.Sprintf(`"dead_letter":{"topic":%q,"partition":0,"offset":1,"group":%q,"error":"Json`, topic, "connect-"+connector)
	if got := c.kwhere(t, "consume", letters, "-o", "json").ok(t); !strings.Contains(got, source) {
		t.Errorf("the letter lacks %s: %s", source, got)
	}
	if got := c.kwhere(t, "dead-letters", letters, "-o", "json").ok(t); !strings.Contains(got, `{"count":1,`) {
		t.Errorf("the errors are %s", got)
	}
	c.kwhere(t, "replay", letters, "--edit", `.value += "2}"`, "--yes").ok(t)
	if got := c.kcat(t, "", "-C", "-t", topic, "-o", "2", "-e", "-q", "-f", "%k %s %h").ok(t); got != `bad {"id":2} ` {
		t.Errorf("kcat reads %q", got)
	}
}
