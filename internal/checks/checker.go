package checks

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// NoLimit turns off MaxLag or MaxBehind.
const NoLimit = -1

// Options confine a check and set its thresholds. Start from [Defaults].
type Options struct {
	// Topics may have patterns. With Topics or Groups, nothing is said of the brokers.
	Topics, Groups []string
	Skip           []Kind

	MaxLag                    int64
	MaxBehind, MaxTransaction time.Duration
	// MaxSkew is how far a broker may be from its share, and MaxDisk how full a volume may be, in percent.
	MaxSkew, MaxDisk int
	UnusedAfter      time.Duration
	// Wait is how long commits that look stuck are watched.
	Wait time.Duration
	// Scan is how many bytes of each partition of __consumer_offsets are searched for rebalances.
	Scan int64
}

// Defaults raise no alarm on a healthy cluster. How much lag is too much, only its owner knows.
func Defaults() Options {
	return Options{
		MaxLag: NoLimit, MaxBehind: NoLimit, MaxTransaction: time.Minute, MaxSkew: 30, MaxDisk: 95,
		UnusedAfter: 7 * 24 * time.Hour, Wait: lag.WatchFor, Scan: rebalance.DefaultScan,
	}
}

func (o Options) confined() bool { return len(o.Topics)+len(o.Groups) > 0 }

func (o Options) wants(kind Kind) bool {
	off := kind == Lag && o.MaxLag == NoLimit || kind == Behind && o.MaxBehind == NoLimit
	return !off && !slices.Contains(o.Skip, kind)
}

// section is the checks that rest on the same reads. With an error, its findings are true but may not be all.
type section struct {
	name  string
	kinds []Kind
	// whole marks one that is only about the cluster as a whole.
	whole bool
	check func(*run, context.Context) ([]Finding, error)
}

var sections = []section{
	{"controller", []Kind{NoController}, false, (*run).controller},
	{"quorum", []Kind{LaggingVoter}, true, (*run).voters},
	{"brokers", []Kind{BrokerDown}, true, (*run).downBrokers},
	{"disks", []Kind{DiskFailed, DiskFull, DiskSkew}, true, (*run).disks},
	{"leaders", []Kind{LeaderSkew}, true, (*run).leaders},
	{"partitions", []Kind{Offline, OneReplica, OneRack}, false, (*run).placement},
	{"permissions", []Kind{Offline, UnderMinISR}, true, (*run).hiddenTopics},
	{"replicas", []Kind{UnderMinISR, UnderReplicated}, false, (*run).replication},
	{"settings", []Kind{UnsafeSetting}, false, (*run).settings},
	{groupsSection, []Kind{Expired, Stuck, Lag, Behind, PastEnd}, false, (*run).progress},
	{"retention", []Kind{Expiring}, false, (*run).expiring},
	{"rebalances", []Kind{Flapping}, false, (*run).flapping},
	{"transactions", []Kind{HangingTransaction, LongTransaction}, false, (*run).openTransactions},
	{"connectors", []Kind{Connector}, false, (*run).connectors},
	{"unused topics", []Kind{Unused}, false, (*run).unused},
}

const groupsSection = "groups"

type result struct {
	findings []Finding
	err      error
}

// Checker checks one cluster, once or again and again. It remembers how long each commit has stood.
type Checker struct {
	cluster  *cluster.Cluster
	options  Options
	sections []section

	running  sync.Mutex
	trackers map[cluster.GroupKey]*lag.Tracker
	recent   *rebalance.Recent

	mu                sync.Mutex
	results           map[string]result // by section
	pending, watching []string
	readers           map[string][]string // group names by topic
}

// New returns a checker that has read nothing yet.
func New(c *cluster.Cluster, options Options) *Checker {
	wanted := slices.DeleteFunc(slices.Clone(sections), func(s section) bool {
		return s.whole && options.confined() || !slices.ContainsFunc(s.kinds, options.wants)
	})
	return &Checker{cluster: c, options: options, sections: wanted,
		results: map[string]result{}, recent: rebalance.NewRecent(c.Kafka, options.Scan)}
}

// Run checks everything side by side, so that a silent broker delays only what needs it. progress is called with each
// step's report, by one goroutine at a time. With an error there is no report: no broker answers, or a name is wrong.
func (c *Checker) Run(ctx context.Context, progress func(Report)) (Report, error) {
	c.running.Lock()
	defer c.running.Unlock()
	r, err := c.begin(ctx, progress)
	if err != nil {
		return Report{}, cluster.WithoutPartial(err)
	}
	r.update(ctx, func() {
		c.pending, c.watching = nil, nil
		for _, s := range c.sections {
			c.pending = append(c.pending, s.name)
		}
	})
	var checking sync.WaitGroup
	checking.Go(func() { r.noteReaders(ctx) })
	for _, s := range c.sections {
		checking.Go(func() {
			findings, err := s.check(r, ctx)
			err = kafka.Partial(withoutDeleted(err), r.disowned(ctx, err))
			r.update(ctx, func() {
				c.results[s.name] = result{findings, err}
				c.pending = slices.DeleteFunc(c.pending, func(name string) bool { return name == s.name })
			})
		})
	}
	checking.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.report(), ctx.Err()
}

// Repeat runs until ctx ends. It rests longer after a slow run, to spare a large cluster.
func (c *Checker) Repeat(ctx context.Context, feed *live.Feed[Report]) {
	const minRest, maxRest = 10 * time.Second, time.Minute
	var rest time.Duration // none at first: what a screen has from its last visit may be old
	feed.Poll(ctx, func(Report) time.Duration { return rest }, func(ctx context.Context, _ Report) (Report, error) {
		began, busy := time.Now(), time.Duration(0)
		report, err := c.Run(ctx, func(r Report) {
			if len(r.Watching) == 0 && len(r.Pending) > 0 {
				busy = time.Since(began)
			}
			feed.Publish(r, nil)
		})
		rest = min(minRest+10*busy, maxRest)
		return report, err
	})
}

// update changes the checker's state and tells of it, unless the run was cut short: its errors are then no news.
func (r *run) update(ctx context.Context, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() == nil {
		change()
		r.tell(r.report())
	}
}

func (c *Checker) report() Report {
	report := Report{Pending: slices.Clone(c.pending), Watching: c.watching}
	for _, s := range c.sections {
		result := c.results[s.name]
		for _, f := range result.findings {
			if c.options.wants(f.Kind) {
				report.Findings = append(report.Findings, c.withReaders(f))
			}
		}
		if result.err == nil {
			continue
		}
		kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(kind Kind) bool { return !c.options.wants(kind) })
		if i := slices.IndexFunc(report.Gaps, func(g Gap) bool { return g.Err.Error() == result.err.Error() }); i >= 0 {
			report.Gaps[i].Kinds = append(report.Gaps[i].Kinds, kinds...)
		} else {
			report.Gaps = append(report.Gaps, Gap{kinds, result.err})
		}
	}
	slices.SortFunc(report.Findings, compare)
	return report
}

func (c *Checker) withReaders(f Finding) Finding {
	groups := slices.Clone(f.Groups)
	for _, topic := range f.starves {
		groups = append(groups, c.readers[topic]...)
	}
	slices.Sort(groups)
	f.Groups = slices.Compact(groups)
	return f
}

// withoutDeleted drops the failures of what was deleted during the check: nothing is wrong with that any more.
func withoutDeleted(err error) error {
	all, ok := errors.AsType[*kafka.PartialError](kafka.Partial(err))
	if !ok {
		return nil
	}
	return kafka.Partial(slices.DeleteFunc(all.Failures, func(err error) bool { return errors.Is(err, kafka.ErrNotFound) })...)
}
