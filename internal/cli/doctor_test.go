package cli

import (
	"slices"
	"strings"
	"testing"

	"kwhere/internal/explain/doctor"
)

func TestDoctorExitsByItsChecks(t *testing.T) {
	simulated := simulate(t)
	if err := simulated.CreateTopic("orders", 2, nil); err != nil {
		t.Fatal(err)
	}
	args := []string{"-b", simulated.Brokers[0], "--read-only", "--timeout", "1m", "-o", "json", "doctor"}
	for _, row := range rowsOf[checkRow](t, run(t, "", append(args, "orders")...).expect(t, exitDone)) {
		if row.OK == nil || !*row.OK || row.Detail == "" {
			t.Errorf("a healthy cluster gives %+v", row)
		}
	}
	rows := rowsOf[checkRow](t, run(t, "", append(args, "ordres")...).expect(t, exitFailed, "1 failed"))
	i := slices.IndexFunc(rows, func(row checkRow) bool { return row.Check == "topic" })
	if i < 0 || *rows[i].OK || !strings.Contains(rows[i].Detail, "Did you mean orders?") {
		t.Errorf("a mistyped topic gives %+v", rows)
	}

	simulated.StopBrokers()
	down := run(t, "", append(args, "orders")...).expect(t, exitFailed).stdout
	if !strings.Contains(down, `{"check":"tcp","ok":false,`) || !strings.Contains(down, `{"check":"topic","ok":null,`) {
		t.Errorf("a cluster that is down gives %s", down)
	}
}

func TestDoctorNeedsAClusterAndAName(t *testing.T) {
	run(t, "", "doctor").expect(t, exitUsage, "no cluster given")
	run(t, "", "doctor", "").expect(t, exitUsage, "TOPIC is empty")
}

func TestDoctorTableWrapsAndSanitises(t *testing.T) {
	got := checkLines(doctor.Check{
		Stage: "tcp", Status: doctor.Failed, Verdict: "Nothing listens at kafka-1.example:9092.",
		Evidence: []string{"a\x1b[2Jb"}, Next: "Check the port.",
	}, 54)
	want := "✗ failed   tcp           Nothing listens at\n                         kafka-1.example:9092.\n"
	if !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "  → Check the port.\n") || strings.Contains(got, "\x1b") {
		t.Errorf("got\n%s", got)
	}
}
