package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// connectBootstrap returns the first bootstrap address that leads to a broker, or nil. Each stage is
// reported for that address. The others get one summary, once all have ended.
func (d *diagnosis) connectBootstrap(ctx context.Context, running *sync.WaitGroup) *endpoint {
	addrs := slices.Compact(slices.Sorted(slices.Values(d.Kafka.Brokers)))
	r := newRace()
	for _, addr := range addrs {
		ep := d.brokerEndpoint(addr)
		if len(addrs) == 1 {
			ep.onPass = d.report
		}
		r.start(ctx, ep, (*endpoint).checkBroker)
	}
	entry := r.next(nil)
	if entry == nil {
		d.reportFailed(r.failed)
		return nil
	}
	entry.reportPassed()
	running.Go(func() {
		others := r.rest()
		d.report(bootstrapVerdict(entry, others, byAddress(r.failed)))
	})
	return entry
}

func (ep *endpoint) reportPassed() {
	for _, check := range ep.passed {
		ep.report(check)
	}
}

// reportFailed tells why no address worked: the stages passed by the one that got furthest, then each
// one's failure. Addresses that failed for the same reason share one check.
func (d *diagnosis) reportFailed(failed []*endpoint) {
	failed = byAddress(failed)
	slices.MaxFunc(failed, func(a, b *endpoint) int { return Compare(*a.failure, *b.failure) }).reportPassed()
	for len(failed) > 0 {
		first := failed[0]
		var alike []string
		failed = slices.DeleteFunc(failed[1:], func(ep *endpoint) bool {
			same := strings.ReplaceAll(ep.failure.String(), ep.addr, first.addr) == first.failure.String()
			if same {
				alike = append(alike, ep.addr)
			}
			return same
		})
		check := first.failure.as(Failed) // even if only the time ran out, nothing could be reached
		if len(alike) > 0 {
			check = check.because("The same goes for %s.", some(alike))
		}
		d.report(check)
	}
}

func byAddress(visits []*endpoint) []*endpoint {
	return slices.SortedFunc(slices.Values(visits), func(a, b *endpoint) int { return cmp.Compare(a.addr, b.addr) })
}

func bootstrapVerdict(entry *endpoint, others, failed []*endpoint) Check {
	if i := slices.IndexFunc(others, func(ep *endpoint) bool { return ep.cluster.ClusterID != entry.cluster.ClusterID }); i >= 0 {
		return stageBootstrap.failed("The bootstrap addresses lead to different clusters.").
			because("%s is in %s.", entry.addr, entry.describe()).because("%s is in %s.", others[i].addr, others[i].describe()).
			then("Keep the addresses of one: a client uses whichever answers first.")
	}
	working := 1 + len(others)
	switch {
	case len(failed) > 0:
		return partlyUsable(stageBootstrap, "bootstrap addresses", working, failed).because("The rest lead to %s.", entry.describe())
	case working > 1:
		return stageBootstrap.passed("All %d addresses lead to %s.", working, entry.describe())
	}
	return stageBootstrap.passed("It belongs to %s.", entry.describe())
}

// partlyUsable is the verdict on a list of addresses of which some work, and one is enough.
func partlyUsable(stage Stage, what string, working int, failed []*endpoint) Check {
	var addrs []string
	for _, ep := range failed {
		addrs = append(addrs, ep.addr)
	}
	check := stage.noted("%d of %d %s can be used, which is enough; %s cannot.", working, working+len(failed), what, some(addrs))
	for _, ep := range failed {
		check = check.withEvidenceOf(*ep.failure)
	}
	return check.then("Correct or drop what is out of date: it slows a client's start.")
}
