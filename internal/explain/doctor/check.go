package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Status is how a check ended. A higher one is worse.
type Status int

// A Noted check is fine for now, and worth a look.
const (
	Passed Status = iota
	Unknown
	Noted
	Failed
)

// String is the word for it.
func (s Status) String() string { return [...]string{"ok", "unknown", "note", "failed"}[s] }

// Mark is the sign for it.
func (s Status) Mark() string { return [...]string{"✓", "?", "!", "✗"}[s] }

// Stage names a check.
type Stage string

// StageWidth is the length of the longest stage's name.
const StageWidth = len(stageSameCluster)

// The stages. Scripts depend on their names.
const (
	stageZooKeeper   Stage = "zookeeper"
	stageChroot      Stage = "chroot"
	stageListener    Stage = "listener"
	stageDNS         Stage = "dns"
	stageTCP         Stage = "tcp"
	stageTLS         Stage = "tls"
	stageKafka       Stage = "kafka"
	stageKerberos    Stage = "kerberos"
	stageSASL        Stage = "sasl"
	stageBootstrap   Stage = "bootstrap"
	stageAdvertised  Stage = "advertised"
	stageQuota       Stage = "quota"
	stageController  Stage = "controller"
	stageBrokers     Stage = "brokers"
	stageSameCluster Stage = "same-cluster"
	stageTopic       Stage = "topic"
	stageDescribe    Stage = "describe"
	stageRead        Stage = "read"
	stageWrite       Stage = "write"
	stageLeaders     Stage = "leaders"
	stageISR         Stage = "isr"
	stageRetention   Stage = "retention"
	stageCompaction  Stage = "compaction"
	stageTime        Stage = "time"
)

// stages are in the order in which they are best read.
var stages = []Stage{
	stageZooKeeper, stageChroot, stageListener,
	stageDNS, stageTCP, stageTLS, stageKafka, stageKerberos, stageSASL, stageQuota, stageBootstrap, stageAdvertised,
	stageController, stageBrokers, stageSameCluster,
	stageTopic, stageDescribe, stageRead, stageWrite, stageLeaders, stageISR, stageRetention, stageCompaction, stageTime,
}

// Check is one finding. Its texts are whole sentences, and may quote a server: sanitise them.
type Check struct {
	Stage    Stage
	Status   Status
	Verdict  string
	Evidence []string
	// Next is what to do about it, if anything.
	Next string

	broker     int32 // orders the checks of one stage
	incomplete bool
}

// Incomplete reports a check that stayed unknown because of a failure or for lack of time. A check that
// needs a missing permission or a newer Kafka is not incomplete: repeating it would tell no more.
func (c Check) Incomplete() bool { return c.Status == Unknown && c.incomplete }

// Compare gives the reading order, for a stable sort.
func Compare(a, b Check) int {
	return cmp.Or(slices.Index(stages, a.Stage)-slices.Index(stages, b.Stage), cmp.Compare(a.broker, b.broker))
}

// String is the whole finding on one line.
func (c Check) String() string {
	return strings.TrimSpace(strings.Join(slices.Concat([]string{c.Verdict}, c.Evidence, []string{c.Next}), " "))
}

// Summary counts the checks: "1 failed, 1 note, 6 ok".
func Summary(checks []Check) string {
	var counts [Failed + 1]int
	for _, check := range checks {
		counts[check.Status]++
	}
	var parts []string
	for status := Failed; status >= Passed; status-- {
		if n := counts[status]; n > 1 && status == Noted {
			parts = append(parts, fmt.Sprintf("%d notes", n))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(parts, ", ")
}

// Worst is the highest status among the checks.
func Worst(checks []Check) Status {
	worst := Passed
	for _, check := range checks {
		worst = max(worst, check.Status)
	}
	return worst
}

func (s Stage) passed(format string, args ...any) Check {
	return Check{Stage: s, Status: Passed, Verdict: fmt.Sprintf(format, args...)}
}

func (s Stage) unknown(format string, args ...any) Check {
	return s.passed(format, args...).as(Unknown)
}
func (s Stage) noted(format string, args ...any) Check  { return s.passed(format, args...).as(Noted) }
func (s Stage) failed(format string, args ...any) Check { return s.passed(format, args...).as(Failed) }

func (c Check) as(status Status) Check {
	c.Status = status
	return c
}

// because adds a sentence of evidence.
func (c Check) because(format string, args ...any) Check {
	c.Evidence = append(slices.Clip(c.Evidence), fmt.Sprintf(format, args...))
	return c
}

func (c Check) outOfTime() Check {
	c.incomplete = true
	return c.then(waitLonger)
}

// withError adds err as evidence. Unless it is a denial or a lack of support, the check becomes incomplete.
func (c Check) withError(err error) Check {
	lasting := errors.Is(err, kafka.ErrDenied) || errors.Is(err, zkmeta.ErrDenied) || errors.Is(err, errors.ErrUnsupported)
	c.incomplete = c.incomplete || !lasting
	return c.because("Error: %s.", strings.TrimSuffix(err.Error(), "."))
}

// withEvidenceOf adds another check's verdict and evidence as evidence.
func (c Check) withEvidenceOf(other Check) Check {
	c.Evidence = slices.Concat(c.Evidence, []string{other.Verdict}, other.Evidence)
	return c
}

// then adds a step for the user to take.
func (c Check) then(format string, args ...any) Check {
	c.Next = strings.TrimSpace(c.Next + " " + fmt.Sprintf(format, args...))
	return c
}

// maxNamed is how many items of a list a check names.
const maxNamed = 5

func some[T any](items []T) string { return evidence.Some(items, maxNamed) }
