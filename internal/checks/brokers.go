package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// controller runs in a confined check too: without one, that cannot trust any leader or ISR.
func (r *run) controller(ctx context.Context) ([]Finding, error) {
	err := r.cluster.Staleness(ctx, r.overview)
	if !errors.Is(err, cluster.ErrNoController) {
		return nil, cluster.WithoutPartial(err)
	}
	return []Finding{{
		Severity: Error, Kind: NoController, Subject: "cluster", Detail: err.Error(),
		Hurts: "every client: no partition gets a new leader, and this list may lack brokers that are down",
		Next:  "bring back the controller nodes, or ZooKeeper: 'kwhere doctor' looks closer",
	}}, nil
}

func (r *run) voters(ctx context.Context) (findings []Finding, _ error) {
	quorum, err := r.cluster.Kafka.Quorum(ctx)
	if errors.Is(err, kafka.ErrNoQuorum) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	all, fetching := quorum.Voters()
	for _, node := range quorum.Nodes {
		var detail string
		switch {
		case node.Role != kafka.QuorumFollower:
			continue
		case node.LogEndOffset < 0:
			detail = "it has not fetched from the quorum's present leader"
		case node.Silent():
			detail = fmt.Sprintf("it has not fetched for %s, and is %s behind",
				human.Duration(node.SinceFetch), human.Plural(node.Lag, "offset"))
		case node.SinceCaughtUp > kafka.QuorumSilence || node.SinceCaughtUp < 0 && node.Lag > maxVoterLag:
			detail = fmt.Sprintf("it fetches, but stays %s behind", human.Plural(node.Lag, "offset"))
		default:
			continue
		}
		hurts := fmt.Sprintf("nobody yet: %d of %d voters fetch", fetching, all)
		if 2*(fetching-1) <= all {
			hurts = fmt.Sprintf("every client, if one more voter fails: %d of %d fetch", fetching, all)
		}
		findings = append(findings, Finding{Severity: Warning, Kind: LaggingVoter, Subject: fmt.Sprint("voter ", node.ID), Detail: detail,
			Hurts: hurts, Next: "bring the node back, or find what slows it: 'kwhere quorum' shows its progress", weight: node.Lag})
	}
	return findings, nil
}

// maxVoterLag is for a leader that does not tell when a voter last caught up. A healthy one is a fetch behind.
const maxVoterLag = 1000

func brokerFinding(severity Severity, kind Kind, id int32, format string, args ...any) Finding {
	return Finding{Severity: severity, Kind: kind, Subject: cluster.BrokerName(id), Detail: fmt.Sprintf(format, args...),
		Place: Place{Broker: &id}}
}

func (r *run) downBrokers(ctx context.Context) (findings []Finding, _ error) {
	down := cluster.Down(r.overview.Topology)
	for _, id := range down {
		var replicas int
		var topics, offline []string
		for _, topic := range r.topics {
			held := partitionsWhere(topic, func(p kafka.Partition) bool { return slices.Contains(p.Replicas, id) })
			if len(held) > 0 {
				replicas, topics = replicas+len(held), append(topics, topic.Name)
			}
			if slices.ContainsFunc(held, kafka.Partition.Offline) {
				offline = append(offline, topic.Name)
			}
		}
		f := brokerFinding(Error, BrokerDown, id, "it is down, and holds %s of %s",
			human.Plural(replicas, "replica"), named("topic", topics))
		f.Hurts, f.Next = "the clients of those topics, which have one copy less", fmt.Sprintf("start it, or 'kwhere brokers drain %d'", id)
		if len(offline) > 0 {
			f.Hurts, f.Next, f.starves = "every client of "+named("topic", offline), "start it", offline
		}
		findings = append(findings, f)
	}
	// An older cluster keeps no list of the brokers that have gone, so there is nothing more to check.
	fenced, err := r.cluster.Kafka.FencedBrokers(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	for _, broker := range fenced {
		if !slices.Contains(down, broker.ID) {
			f := brokerFinding(Note, BrokerDown, broker.ID, "it is registered at %s, but fenced, and holds no replica that can be seen",
				broker.Addr())
			f.Hurts, f.Next = "nobody", "start it, or unregister it with Kafka's kafka-cluster.sh"
			findings = append(findings, f)
		}
	}
	return findings, err
}

func (r *run) disks(context.Context) (findings []Finding, _ error) {
	dirs, err := r.logDirs()
	var sized []cluster.Load
	for _, load := range cluster.Loads(r.overview.Topology, dirs) {
		if failed := failedPaths(load); len(failed) > 0 {
			f := brokerFinding(Error, DiskFailed, load.ID, "the log directory %s has failed", evidence.And(failed))
			f.Hurts = "the clients of the partitions that it held, which have one copy less"
			f.Next = "mend or replace the disk, and restart the broker"
			findings = append(findings, f)
		} else if len(load.Dirs) > 0 {
			sized = append(sized, load)
		}
		if used, known := load.FullestVolume(); known && 100*used > float64(r.options.MaxDisk) {
			f := brokerFinding(Warning, DiskFull, load.ID, "a volume is %s full", evidence.Percent(used))
			f.Hurts = fmt.Sprintf("the clients of its %s: a directory that fills up goes offline", human.Plural(load.Replicas, "replica"))
			f.Next, f.weight = "add space, lower a retention, or 'kwhere brokers balance'", int64(1000*used)
			findings = append(findings, f)
		}
	}
	const minBytes = 1 << 30
	for _, s := range r.skewed(sized, minBytes, func(l cluster.Load) int64 { return l.Bytes }) {
		f := brokerFinding(Warning, DiskSkew, s.id, "it holds %s, and the brokers' mean is %s", human.Bytes(s.value), human.Bytes(s.mean))
		f.Hurts, f.Next, f.weight = "the clients of the fullest brokers, whose disks fill first", "'kwhere brokers balance'", s.value
		findings = append(findings, f)
	}
	return findings, err
}

func failedPaths(load cluster.Load) (paths []string) {
	for _, dir := range load.Dirs {
		if dir.Err != nil {
			paths = append(paths, dir.Path)
		}
	}
	return paths
}

type skew struct {
	id          int32
	value, mean int64
}

// skewed returns the brokers that are too far from the mean. A difference under floor does no harm, whatever its share.
func (r *run) skewed(loads []cluster.Load, floor int64, value func(cluster.Load) int64) (skews []skew) {
	var total int64
	for _, load := range loads {
		total += value(load)
	}
	for _, load := range loads {
		mean := total / int64(len(loads))
		if off := max(value(load)-mean, mean-value(load)); off >= floor && float64(off) > float64(mean)*float64(r.options.MaxSkew)/100 {
			skews = append(skews, skew{load.ID, value(load), mean})
		}
	}
	return skews
}

// leaders is silent while a broker is down: the others then must lead more, and that broker has a finding of its own.
func (r *run) leaders(context.Context) (findings []Finding, _ error) {
	const minLeaders = 10
	loads := cluster.Loads(r.overview.Topology, nil)
	if slices.ContainsFunc(loads, func(l cluster.Load) bool { return !l.Alive }) {
		return nil, nil
	}
	electable := map[int32]int64{} // what an election of the preferred leaders would change
	for _, topic := range r.topics {
		for _, p := range topic.Partitions {
			if !p.Offline() && len(p.Replicas) > 0 && p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0]) {
				electable[p.Leader]--
				electable[p.Replicas[0]]++
			}
		}
	}
	afterElection := r.skewed(loads, minLeaders, func(l cluster.Load) int64 { return int64(l.Leaders) + electable[l.ID] })
	for _, s := range r.skewed(loads, minLeaders, func(l cluster.Load) int64 { return int64(l.Leaders) }) {
		f := brokerFinding(Warning, LeaderSkew, s.id, "it leads %s, and the brokers' mean is %s", human.Plural(s.value, "partition"),
			human.Count(s.mean))
		f.Hurts, f.Next, f.weight = "the clients of the busiest brokers", "'kwhere brokers balance'", s.value
		if !slices.ContainsFunc(afterElection, func(after skew) bool { return after.id == s.id }) {
			f.Next, f.Electable = "'kwhere brokers elect': the preferred leaders are in sync", true
		}
		findings = append(findings, f)
	}
	return findings, r.topicsErr
}
