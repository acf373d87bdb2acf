package cli

import (
	"errors"
	"testing"
)

func TestCheckExitsByItsWorstFinding(t *testing.T) {
	simulated := simulate(t)
	if err := simulated.CreateTopic("orders", 2, map[string]string{"min.insync.replicas": "2"}); err != nil {
		t.Fatal(err)
	}
	check := func(args ...string) outcome {
		return run(t, "", append([]string{"-b", simulated.Brokers[0], "--read-only", "check"}, args...)...)
	}
	if healthy := check().expect(t, exitDone, "nothing is wrong"); healthy.stdout != "" {
		t.Errorf("a healthy cluster gives %q", healthy.stdout)
	}
	check("--topic", "ordres").expect(t, exitFailed, "orders")
	check("-X", "connect.status.topic=missing").expect(t, exitPartial, "not checked in full (connector)")
	check("-X", "connect.status.topic=missing", "--skip", "connector").expect(t, exitDone)

	err := simulated.SetISR("orders", 0, 1, 2)
	check().expect(t, exitDone, "1 warning")
	check("--fail-on", "warning").expect(t, exitFailed, "1 warning")

	if err := errors.Join(err, simulated.SetISR("orders", 1, 2)); err != nil {
		t.Fatal(err)
	}
	rows := rowsOf[findingRow](t, check("-o", "json").expect(t, exitFailed, "1 error, 1 warning"))
	if len(rows) != 2 || rows[0].Severity != "error" || rows[0].Kind != "under-min-isr" || rows[0].Subject != "orders" ||
		len(rows[0].Partitions) != 1 || rows[0].Partitions[0].Partition != 1 {
		t.Errorf("got %+v", rows)
	}

	simulated.StopBrokers()
	check().expect(t, exitFailed, "no broker answers")
}

func TestCheckRefusesBadThresholds(t *testing.T) {
	for want, args := range map[string][]string{
		"is empty":           {"--topic", ""},
		"--group is empty":   {"--group", ""},
		"cannot be negative": {"--max-lag", "-1"},
		"with its unit":      {"--max-behind", "5"},
		"such as 90s":        {"--max-behind", "-5m"},
		"a percentage":       {"--max-disk", "101"},
		"warning or note":    {"--fail-on", "fatal"},
		"stuck":              {"--skip", "stuk"},
	} {
		run(t, "", append([]string{"check"}, args...)...).expect(t, exitUsage, want)
	}
	for text, want := range map[string]string{"0": "0ms", "90s": "90s", "1h30m": "90min", "2w": "14d", "250ms": "250ms"} {
		var length lengthOfTime
		if err := length.Set(text); err != nil || length.String() != want {
			t.Errorf("%s gives %s, %v", text, &length, err)
		}
	}
}
