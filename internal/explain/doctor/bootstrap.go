package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// enterBootstrap returns the first given address that leads to a broker, or nil. The stages are
// shown for that one; the others are summed up when they have ended.
func (e *exam) enterBootstrap(ctx context.Context, running *sync.WaitGroup) *visit {
	addrs := slices.Compact(slices.Sorted(slices.Values(e.Kafka.Brokers)))
	r := newRace()
	for _, addr := range addrs {
		v := e.brokerVisit(addr)
		if len(addrs) == 1 {
			v.live = e.report
		}
		r.start(ctx, v, (*visit).walkToBroker)
	}
	entry := r.next(nil)
	if entry == nil {
		e.reportLost(r.lost)
		return nil
	}
	entry.reportPassed()
	running.Go(func() {
		others := r.rest()
		e.report(bootstrapVerdict(entry, others, byAddress(r.lost)))
	})
	return entry
}

func (v *visit) reportPassed() {
	for _, check := range v.passed {
		v.report(check)
	}
}

// reportLost tells why no address worked: the way of the one that got furthest, and where each stopped.
// Those that stopped for the same reason are told once.
func (e *exam) reportLost(lost []*visit) {
	lost = byAddress(lost)
	slices.MaxFunc(lost, func(a, b *visit) int { return Compare(*a.stopped, *b.stopped) }).reportPassed()
	for len(lost) > 0 {
		first := lost[0]
		var alike []string
		lost = slices.DeleteFunc(lost[1:], func(v *visit) bool {
			same := strings.ReplaceAll(v.stopped.String(), v.addr, first.addr) == first.stopped.String()
			if same {
				alike = append(alike, v.addr)
			}
			return same
		})
		check := first.stopped.as(Failed) // even if only the time ran out, nothing could be reached
		if len(alike) > 0 {
			check = check.because("The same goes for %s.", some(alike))
		}
		e.report(check)
	}
}

func byAddress(visits []*visit) []*visit {
	return slices.SortedFunc(slices.Values(visits), func(a, b *visit) int { return cmp.Compare(a.addr, b.addr) })
}

func bootstrapVerdict(entry *visit, others, lost []*visit) Check {
	if i := slices.IndexFunc(others, func(v *visit) bool { return v.cluster.ClusterID != entry.cluster.ClusterID }); i >= 0 {
		return stageBootstrap.failed("The bootstrap addresses lead to different clusters.").
			because("%s is in %s.", entry.addr, entry.describe()).because("%s is in %s.", others[i].addr, others[i].describe()).
			then("Keep the addresses of one: a client uses whichever answers first.")
	}
	working := 1 + len(others)
	switch {
	case len(lost) > 0:
		return partly(stageBootstrap, "bootstrap addresses", working, lost).because("The rest lead to %s.", entry.describe())
	case working > 1:
		return stageBootstrap.passed("All %d addresses lead to %s.", working, entry.describe())
	}
	return stageBootstrap.passed("It belongs to %s.", entry.describe())
}

// partly words a list of addresses of which one is enough, and some do not work.
func partly(stage Stage, what string, working int, lost []*visit) Check {
	var addrs []string
	for _, v := range lost {
		addrs = append(addrs, v.addr)
	}
	check := stage.noted("%d of %d %s can be used, which is enough; %s cannot.", working, working+len(lost), what, some(addrs))
	for _, v := range lost {
		check = check.quoting(*v.stopped)
	}
	return check.then("Correct or drop what is out of date: it slows a client's start.")
}
