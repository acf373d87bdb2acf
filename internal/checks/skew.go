package checks

import (
	"context"
	"slices"

	"kwhere/internal/brokers"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// Racks, unequal disks and large partitions can keep brokers uneven for good. So a skew is only what a balance or an election would mend.

// A difference under these does no harm, whatever its share.
const minSkewBytes, minSkewLeaders = 1 << 30, 10

// readShifts plans a balance, which takes a while on a large cluster: it is for when a broker looks uneven.
func (r *run) readShifts(ctx context.Context) map[int32]brokers.Shift {
	layout, err := topics.ReadArrangement(ctx, r.cluster)
	if err != nil { // brokers that are too old, or a user who may not list moves
		layout = topics.Arrangement{Topology: r.overview.Topology}
	}
	dirs, _ := r.logDirs() // the section on disks reports it
	return brokers.Shifts(layout, dirs)
}

// far reports a value that differs from another by too much of a broker's fair share.
func (r *run) far(value, other, share, floor int64) bool {
	off := distance(value, other)
	return off >= floor && float64(off) > float64(share)*float64(r.options.MaxSkew)/100
}

// mends reports that a value is far from the share, and that a remedy would take it far, and closer to that.
func (r *run) mends(value, share, floor int64, after func() int64) bool {
	return r.far(value, share, share, floor) && r.far(value, after(), share, floor) && distance(after(), share) < distance(value, share)
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

// diskSkews gives a larger disk a larger share, as a balance does.
func (r *run) diskSkews(loads []cluster.Load) (findings []Finding) {
	weight := func(load cluster.Load) float64 { return float64(brokers.Capacity(load)) }
	if slices.ContainsFunc(loads, func(load cluster.Load) bool { return weight(load) <= 0 }) {
		weight = func(cluster.Load) float64 { return 1 }
	}
	var bytes, weights float64
	for _, load := range loads {
		bytes, weights = bytes+float64(load.Bytes), weights+weight(load)
	}
	for _, load := range loads {
		balanced := func() int64 { return max(load.Bytes+r.shifts()[load.ID].Bytes, 0) }
		if r.mends(load.Bytes, int64(bytes*weight(load)/weights), minSkewBytes, balanced) {
			f := brokerFinding(Warning, DiskSkew, load.ID, "it holds %s, and would hold %s after a balance",
				human.Bytes(load.Bytes), human.Bytes(balanced()))
			f.Hurts, f.Next = "the clients of the fullest brokers, whose disks fill first", "'kwhere brokers balance'"
			f.Balances, f.weight = true, load.Bytes
			findings = append(findings, f)
		}
	}
	return findings
}

// leaders is silent while a broker is down: the others then must lead more, and that broker has a finding of its own.
func (r *run) leaders(context.Context) (findings []Finding, _ error) {
	loads := cluster.Loads(r.overview.Topology, nil)
	if len(loads) == 0 || slices.ContainsFunc(loads, func(l cluster.Load) bool { return !l.Alive }) {
		return nil, nil
	}
	var total int64
	for _, load := range loads {
		total += int64(load.Leaders)
	}
	mean, electable := total/int64(len(loads)), electionShifts(r.topics)
	for _, load := range loads {
		leads := int64(load.Leaders)
		elected := leads + electable[load.ID]
		balanced := func() int64 { return elected + r.shifts()[load.ID].Leaders }
		if !r.mends(leads, mean, minSkewLeaders, balanced) {
			continue
		}
		f := brokerFinding(Warning, LeaderSkew, load.ID, "it leads %s, and the brokers' mean is %s",
			human.Plural(leads, "partition"), human.Count(mean))
		f.Hurts, f.weight = "the clients of the busiest brokers", leads
		if r.mends(elected, mean, minSkewLeaders, balanced) {
			f.Next, f.Balances = "'kwhere brokers balance', and then 'kwhere brokers elect'", true
		} else {
			f.Next, f.Electable = "'kwhere brokers elect': the preferred leaders are in sync", true
		}
		findings = append(findings, f)
	}
	return findings, r.topicsErr
}

// electionShifts is how many leaders each broker would gain if the preferred ones were elected.
func electionShifts(all []kafka.Topic) map[int32]int64 {
	shifts := map[int32]int64{}
	for _, topic := range all {
		for _, p := range topic.Partitions {
			if !p.Offline() && len(p.Replicas) > 0 && p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0]) {
				shifts[p.Leader]--
				shifts[p.Replicas[0]]++
			}
		}
	}
	return shifts
}
