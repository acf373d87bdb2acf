package e2e

import (
	"strings"
	"testing"
)

func (s faults) ReplayOutlastsItsTargetsLeader(t *testing.T) {
	origin := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}})
	letters, want := s.writeLetters(t, origin, 12_000)
	replay := startKwhere(t, "-b", s.bootstrap(), "replay", letters, "--yes", "-o", "json", "-X", "batch.size=2000") // slowly
	eventually(t, func() error { return replay.hasLines(1) })
	must(t, s.Kill(2))
	if o := replay.wait(t); o.exit != 0 || strings.Count(o.stdout, `"acked"`) != 12_000 {
		t.Fatalf("exit %d with %s", o.exit, o.stderr)
	}
	s.expectReplayed(t, origin, want)
}
