package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
)

// session is what a fault must not break: an explorer on a topic, a producer
// that keeps sending to it, and "consume --follow". None is ever restarted.
type session struct {
	*cluster
	topic    string
	explorer terminal
	pid      int // the explorer's
	producer *numberedProducer
	follower *follower
	pause    func()
}

// startSession makes a topic whose partition 0 is led by broker 1, and so on. via may be nil.
func (c *cluster) startSession(t *testing.T, via *proxy) *session {
	t.Helper()
	s := &session{cluster: c}
	s.topic = c.createTopic(t, topicSpec{assignment: [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}},
		configs: map[string]string{"min.insync.replicas": "2"}})
	address := c.address()
	if via != nil {
		address = via.flags(c)
	}
	cmd := kwhereUntil(t.Context(), t, address...)
	s.explorer, s.pid = openTerminal(t, cmd, 120, 40), cmd.Process.Pid
	s.explorer.openTopic(s.topic)
	s.follower = follow(t, s.topic, address...)
	// With timeouts this long, a producer that just waits for one fails the test.
	s.producer = c.numberedProducer(t, s.topic, via, "request.timeout.ms=600000", "delivery.timeout.ms=900000")
	s.pause = s.producer.keepSending(t)
	s.awaitProgress(t)
	return s
}

func (term terminal) openTopic(topic string) {
	term.t.Helper()
	term.selectTopic(topic)
	term.press("enter")
	term.waitFor("LEADER")
}

// keepSending sends a few hundred records a second until stop is called.
func (p *numberedProducer) keepSending(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		for pace := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-pace {
			_, err := p.Send(t.Context(), producer.Record{Topic: p.topic, Tag: p.next, Value: fmt.Appendf(nil, "%020d", p.next)})
			if err == nil {
				p.next++
			} else if ctx.Err() == nil {
				t.Errorf("record %d was refused: %v", p.next, err)
				return
			}
		}
	})
	stop = func() {
		cancel()
		sending.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// awaitProgress waits until every record sent so far, and one more for each partition, is acknowledged and printed.
func (s *session) awaitProgress(t *testing.T) {
	t.Helper()
	want := s.producer.Snapshot().Totals.Accepted() + 3
	s.producer.until(t, func(now producer.Snapshot) bool { return now.Totals.Accepted() >= want })
	ctx, cancel := context.WithTimeout(t.Context(), maxWait)
	defer cancel()
	if err := s.producer.Flush(ctx); err != nil {
		t.Fatalf("the producer is stuck at %.3000s", fmt.Sprintf("%+v", s.producer.Snapshot()))
	}
	s.follower.awaitLines(t, int(s.producer.Snapshot().Totals.Acked))
}

// awaitHealth waits for a screen with full ISRs and nothing to complain of.
func (s *session) awaitHealth(t *testing.T) {
	t.Helper()
	complaints := []string{"stale", "incomplete", " old", "zk lost", "down", "disagree", "under", "offline", "ZooKeeper", "?  "}
	s.explorer.waitUntil("a healthy topic", func(screen string) bool {
		return strings.Contains(screen, "3 brokers") &&
			!slices.ContainsFunc(complaints, func(word string) bool { return strings.Contains(screen, word) })
	})
	s.awaitProgress(t)
}

// checkKeys opens and closes the help.
func (s *session) checkKeys() {
	s.explorer.t.Helper()
	s.explorer.press("?")
	s.explorer.waitFor("follow and search")
	s.explorer.press("esc")
	s.explorer.waitFor("LEADER")
}

// finish checks that the topic, the follower and the explorer all have each record once.
func (s *session) finish(t *testing.T) {
	t.Helper()
	s.pause()
	total := int64(s.producer.next)
	s.producer.flush(t, producer.Totals{Acked: total})
	s.checkNumbers(t, s.producer)

	printed := s.follower.awaitLines(t, int(total))
	slices.Sort(printed)
	for i, line := range printed {
		if n, _ := strconv.Atoi(line); n != i || int64(i) >= total {
			t.Fatalf("of %d records, the follower printed %q in place of number %d", total, line, i)
		}
	}
	for _, p := range s.producer.Snapshot().Partitions {
		s.explorer.waitForRow(fmt.Sprintf(`\s%d %d [\d\s]+0 %s\s`, p.Partition, p.Leader, human.Count(p.Totals.Acked)))
	}
	s.checkSockets(t)
	s.explorer.press("ctrl+c")
	if s.explorer.exitCode() != 0 {
		t.Errorf("quitting failed:\n%s", s.explorer.Screen())
	}
	must(t, s.explorer.Restored())
	s.follower.stop()
}

// checkSockets counts the explorer's, where the system lists them. Its feeds ask a broker a few things at once.
func (s *session) checkSockets(t *testing.T) {
	t.Helper()
	const most = 3*6 + 1
	eventually(t, func() error {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.pid))
		sockets := slices.DeleteFunc(files, func(file string) bool {
			target, _ := os.Readlink(file)
			return !strings.HasPrefix(target, "socket:")
		})
		if len(sockets) > most {
			return fmt.Errorf("the explorer holds %d sockets", len(sockets))
		}
		return nil
	})
}

// follower is a running "consume --follow --raw".
type follower struct {
	cmd            *exec.Cmd
	stdout, stderr string // files
}

func follow(t *testing.T, topic string, flags ...string) *follower {
	t.Helper()
	dir := t.TempDir()
	f := &follower{kwhereUntil(t.Context(), t, append([]string{"consume", topic, "--follow", "--raw"}, flags...)...),
		filepath.Join(dir, "out"), filepath.Join(dir, "err")}
	stdout, err := os.Create(f.stdout)
	must(t, err)
	stderr, err := os.Create(f.stderr)
	must(t, err)
	f.cmd.Stdout, f.cmd.Stderr = stdout, stderr
	must(t, errors.Join(f.cmd.Start(), stdout.Close(), stderr.Close()))
	t.Cleanup(f.stop)
	return f
}

func (f *follower) stop() {
	_ = f.cmd.Process.Kill() // it may have ended
	_ = f.cmd.Wait()
}

func (f *follower) notes() string {
	text, _ := os.ReadFile(f.stderr)
	return string(text)
}

// awaitLines returns what was printed, once that is count lines or more.
func (f *follower) awaitLines(t *testing.T, count int) (lines []string) {
	t.Helper()
	eventually(t, func() error {
		text, err := os.ReadFile(f.stdout)
		lines = strings.Fields(string(text))
		if err == nil && len(lines) < count {
			err = fmt.Errorf("the follower printed %d of %d records, and said: %s", len(lines), count, f.notes())
		}
		return err
	})
	return lines
}

func (f *follower) awaitNote(t *testing.T, text string) {
	t.Helper()
	eventually(t, func() error {
		if !strings.Contains(f.notes(), text) {
			return fmt.Errorf("the follower did not say %q, but: %s", text, f.notes())
		}
		return nil
	})
}
