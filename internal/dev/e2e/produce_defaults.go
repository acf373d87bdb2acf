package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// The buffers of grown batches are reused, so a slip would show as a record that is doubled, lost or out of place.
func (s kraftMode) GrownBatchesKeepOrderAndOffsets(t *testing.T) {
	const lines = 60_000
	topic := s.createTopic(t, topicSpec{partitions: 3, replicas: 3})
	var input strings.Builder
	for i := range lines {
		fmt.Fprintf(&input, "k%d:%d %s\n", i%101, i+1, strings.Repeat("x", i%400))
	}
	type place struct{ Partition, Offset, Line int }
	reported := map[place]bool{}
	for _, p := range jsonLines[place](t, s.kwhereWithInput(t, input.String(), "produce", topic, "-K", ":", "-o", "json").ok(t)) {
		reported[p] = true
	}
	last := map[int]int{}
	for line := range strings.Lines(s.kcat(t, "", "-C", "-t", topic, "-e", "-q", "-f", `%p %o %s\n`).ok(t)) {
		var p place
		_, err := fmt.Sscan(line, &p.Partition, &p.Offset, &p.Line)
		if err != nil || !reported[p] || p.Line <= last[p.Partition] || strings.Count(line, "x") != (p.Line-1)%400 {
			t.Fatalf("kcat read %.60q after line %d: %v", line, last[p.Partition], err)
		}
		last[p.Partition] = p.Line
		delete(reported, p)
	}
	if len(reported) > 0 || len(last) != 3 {
		t.Errorf("kcat read %d partitions, and missed %d records", len(last), len(reported))
	}
}

func (s kraftMode) ASignalEndsAWriteToAFullPipe(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 1, replicas: 1})
	s.kwhereWithInput(t, strings.Repeat(strings.Repeat("x", 500_000)+"\n", 8), "produce", topic).ok(t)
	r, w, err := os.Pipe()
	must(t, err)
	defer func() { _ = r.Close() }()
	var stderr strings.Builder
	cmd := kwhereCommand(t, "-b", s.bootstrap(), "consume", topic, "--raw")
	cmd.Stdout, cmd.Stderr = w, &stderr
	must(t, cmd.Start())
	must(t, w.Close())
	_, err = r.Read(make([]byte, 1)) // the rest of the first record cannot fit
	must(t, err)
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("it ended with %v: %s", err, &stderr)
	}
}
