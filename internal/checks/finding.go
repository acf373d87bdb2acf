// Package checks lists what is wrong with a cluster now, worst first. It changes nothing.
package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/internal/text/safetext"
	"kwhere/internal/transactions"
	"kwhere/kafka"
)

// Severity says how bad a finding is. A higher one is worse.
type Severity int

// With an Error something fails or is lost now, and with a Warning it soon may. A Note is for a quiet day.
const (
	Note Severity = iota
	Warning
	Error
)

func (s Severity) String() string { return [...]string{"note", "warning", "error"}[s] }

// Kind names what is wrong. Scripts depend on these names.
type Kind string

// The kinds of finding.
const (
	NoController       Kind = "no-controller"
	LaggingVoter       Kind = "lagging-voter"
	BrokerDown         Kind = "broker-down"
	DiskFailed         Kind = "disk-failed"
	Offline            Kind = "offline"
	UnderMinISR        Kind = "under-min-isr"
	HangingTransaction Kind = "hanging-transaction"
	Expired            Kind = "expired"
	Stuck              Kind = "stuck"
	Connector          Kind = "connector"
	Lag                Kind = "lag"
	Behind             Kind = "behind"
	DiskFull           Kind = "disk-full"
	Expiring           Kind = "expiring"
	UnderReplicated    Kind = "under-replicated"
	LongTransaction    Kind = "long-transaction"
	Flapping           Kind = "flapping"
	PastEnd            Kind = "past-end"
	UnsafeSetting      Kind = "unsafe-setting"
	OneReplica         Kind = "one-replica"
	OneRack            Kind = "one-rack"
	LeaderSkew         Kind = "leader-skew"
	DiskSkew           Kind = "disk-skew"
	Unused             Kind = "unused"
)

// Kinds are in the order in which findings of one severity are listed: causes before their effects, and then by harm.
var Kinds = []Kind{
	NoController, LaggingVoter, BrokerDown, DiskFailed, Offline, UnderMinISR, HangingTransaction, Expired, Stuck, Connector, Lag, Behind,
	DiskFull, Expiring, UnderReplicated, LongTransaction, Flapping, PastEnd, UnsafeSetting, OneReplica, OneRack,
	LeaderSkew, DiskSkew, Unused,
}

// Finding is one thing that is wrong. Its texts may quote a server: sanitise them.
type Finding struct {
	Severity Severity
	Kind     Kind
	// Subject is the name of a topic, a group, a connector or a transaction, or else such as "broker 2".
	Subject string
	Detail  string
	// Hurts says who suffers, and Next what to do.
	Hurts, Next string
	// Groups are those that suffer, as far as they are known.
	Groups []string
	Place
	// Parts are the findings that a folded one stands for.
	Parts []Finding

	// starves has the topics whose readers suffer.
	starves []string
	// cause is the same for findings of one kind that may be folded, and reads as their detail. It is empty for the others.
	cause string
	// weight orders the findings of one kind: the higher, the worse.
	weight int64
}

// Place is where a finding can be seen or mended. What does not apply is zero.
type Place struct {
	Topic       string
	Partitions  []kafka.TopicPartition
	Setting     string
	Group       cluster.GroupKey
	Broker      *int32
	Connector   string
	Transaction *transactions.Transaction
	// Electable says that electing the preferred leaders is enough to mend a skew.
	Electable bool
	// Balances says that a balance of all topics would help.
	Balances bool
}

// ID tells a finding from the others, and stays the same while it lasts.
func (f Finding) ID() string {
	if len(f.Parts) > 0 {
		return fmt.Sprint(f.Kind, "\x00", f.cause)
	}
	return fmt.Sprint(f.Kind, "\x00", f.Subject, "\x00", f.Setting, "\x00", f.Group.InZooKeeper)
}

func compare(a, b Finding) int {
	if order := cmp.Or(cmp.Compare(b.Severity, a.Severity), slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind)); order != 0 {
		return order
	}
	return cmp.Or(len(b.Groups)-len(a.Groups), cmp.Compare(b.weight, a.weight),
		cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Detail, b.Detail))
}

// Gap is something that could not be checked, or not in full.
type Gap struct {
	// Kinds are those that may be missing.
	Kinds []Kind
	Err   error
}

// Names is the kinds as --skip takes them.
func (g Gap) Names() string {
	names := make([]string, len(g.Kinds))
	for i, kind := range g.Kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, ",")
}

// Report is what a check has found. It never changes.
type Report struct {
	// Findings come worst first.
	Findings []Finding
	Gaps     []Gap
	// Pending names what is still being checked. Until it is empty, the findings may lack some or be those of the last run.
	Pending []string
	// Watching names the groups whose commits are being watched, since they may be stuck.
	Watching []string
}

// Count counts the findings of a severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Summary is "1 error, 3 warnings", or empty.
func (r Report) Summary() string {
	var parts []string
	for severity := Error; severity >= Note; severity-- {
		if n := r.Count(severity); n > 0 {
			parts = append(parts, human.Plural(n, severity.String()))
		}
	}
	return strings.Join(parts, ", ")
}

// Folded has one finding for each cause that many topics share, so that a broker's death does not bury all else.
func (r Report) Folded() (folded []Finding) {
	const minFolded = 6
	key := func(f Finding) string { return fmt.Sprint(f.Severity, f.Kind, f.cause) }
	alike := map[string][]Finding{}
	for _, f := range r.Findings {
		if f.cause != "" {
			alike[key(f)] = append(alike[key(f)], f)
		}
	}
	for _, f := range r.Findings {
		switch parts := alike[key(f)]; {
		case len(parts) < minFolded:
			folded = append(folded, f)
		case parts[0].Subject == f.Subject:
			folded = append(folded, fold(parts))
		}
	}
	return folded
}

func fold(parts []Finding) Finding {
	first := parts[0]
	f := Finding{Severity: first.Severity, Kind: first.Kind, Subject: human.Plural(len(parts), "topic"), Hurts: first.Hurts,
		Parts: parts, cause: first.cause}
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i], f.Groups = part.Subject, append(f.Groups, part.Groups...)
	}
	slices.Sort(f.Groups)
	f.Groups, f.Detail = slices.Compact(f.Groups), first.cause+": "+some(names)
	return f
}

// Who is Hurts with the names of the groups.
func (f Finding) Who() string {
	if len(f.Groups) == 0 || f.Group.Name != "" {
		return f.Hurts
	}
	return f.Hurts + "; " + named("group", f.Groups)
}

// command is a line to paste into a shell, with the names that need it quoted. Only a line without any is put in quotes itself.
func command(words ...string) string {
	line := "kwhere " + safetext.Command(words...)
	if strings.Contains(line, "'") {
		return line
	}
	return "'" + line + "'"
}

// maxNamed is how many items of a list a finding names.
const maxNamed = 3

func some[T any](items []T) string { return evidence.Some(items, maxNamed) }

func named[T any](noun string, items []T) string { return evidence.Named(noun, items, maxNamed) }

// StandsFor reports that a folded finding has, or would now have, another among its parts.
func (f Finding) StandsFor(part Finding) bool {
	return f.Severity == part.Severity && f.Kind == part.Kind && f.cause == part.cause
}
