package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func (s kraftMode) ConsoleRemembersAcrossRuns(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 1, replicas: 3})
	home := t.TempDir()
	shared := []string{"XDG_STATE_HOME=" + home, "KWHERE_MESSAGES=" + home}
	open := func() terminal {
		cmd := kwhereCommand(t, append(s.address(), "-X", "linger.ms=0")...)
		cmd.Env = slices.Concat(cmd.Env, shared)
		term := openTerminal(t, cmd, 80, 24)
		term.selectTopic(topic)
		return term
	}
	sendAndQuit := func(term terminal) {
		term.press("enter")
		term.waitFor("This writes 1 record")
		term.press("y")
		term.waitFor("1 acked")
		term.press("ctrl+c")
		expectSame(t, "the exit code", 0, term.exitCode())
	}

	term := open()
	term.press("P")
	term.waitFor("(null: no key)")
	term.typeText("k{seq}")
	term.press("tab")
	term.typeText(`{"n":{seq}}`)
	term.press("f2", "ctrl+d")
	term.typeText("probe")
	term.press("enter")
	term.waitFor("saved as", `"n": {seq}`)
	sendAndQuit(term)

	term = open()
	term.press(".")
	term.waitFor("k{seq}", "on broker")
	sendAndQuit(term)
	s.kwhere(t, "produce", "--saved", filepath.Join(home, "probe.yaml"), "--count", "2").ok(t)

	var got []string
	for _, r := range s.javaRead(t, topic) {
		got = append(got, fmt.Sprintf("%s %s", r.Key, r.Value))
	}
	expectSame(t, "what Java read", []string{`k1 {"n":1}`, `k1 {"n":1}`, `k1 {"n":1}`, `k2 {"n":2}`}, got)
}
