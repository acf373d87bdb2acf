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
			f.Next, f.weight = "add space, or lower a retention", int64(1000*used)
			if r.shifts()[load.ID].Bytes < 0 {
				f.Next, f.Balances = "add space, lower a retention, or 'kwhere brokers balance'", true
			}
			findings = append(findings, f)
		}
	}
	findings = append(findings, r.diskSkews(sized)...)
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
