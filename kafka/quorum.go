package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The roles of a node, as [QuorumNode.Role] names them. The leader and the followers are the voters.
const (
	QuorumLeader   = "leader"
	QuorumFollower = "follower"
	QuorumObserver = "observer"
)

// QuorumSilence is how long a node may go without fetching before it counts as silent. It fetches twice a second.
const QuorumSilence = 5 * time.Second

var (
	// ErrNoQuorum says that the cluster is not run by KRaft. It matches [errors.ErrUnsupported].
	ErrNoQuorum error = tooOldError("this cluster has no quorum to describe: ZooKeeper keeps its metadata, or its brokers are too old")
	// ErrQuorumLost says that the brokers answer, but reach no leader of the quorum.
	ErrQuorumLost = errors.New("the quorum has no leader: most KRaft controller nodes must be up, and within the brokers' reach")
)

// Quorum is the metadata log's replicas, as its leader sees them.
type Quorum struct {
	Leader, Epoch int32
	HighWatermark int64
	// Nodes has the leader, the followers and the observers, each by id. An observer that has gone stays for five minutes.
	Nodes []QuorumNode
}

// QuorumNode is a controller or a broker that replicates the metadata log.
type QuorumNode struct {
	ID   int32
	Role string
	// LogEndOffset and Lag are -1 if the node has not fetched from this leader. Lag counts from the leader's end.
	LogEndOffset, Lag int64
	// SinceFetch and SinceCaughtUp are by the leader's clock. They are negative if it has not happened under this leader,
	// or the brokers are older than 3.3.
	SinceFetch, SinceCaughtUp time.Duration
}

// Voter reports a node that counts towards the majority.
func (n QuorumNode) Voter() bool { return n.Role != QuorumObserver }

// Silent reports a node that has stopped fetching, or has never fetched from this leader.
func (n QuorumNode) Silent() bool { return n.LogEndOffset < 0 || n.SinceFetch > QuorumSilence }

// Voters counts the voters, and those of them that are not silent. The quorum works while those are more than half.
func (q Quorum) Voters() (all, fetching int) {
	for _, node := range q.Nodes {
		if node.Voter() {
			all++
		}
		if node.Voter() && !node.Silent() {
			fetching++
		}
	}
	return all, fetching
}

// Quorum describes the KRaft quorum, which takes Describe on the cluster. It may fail with [ErrNoQuorum] or [ErrQuorumLost].
func (c *Client) Quorum(ctx context.Context) (Quorum, error) {
	start := time.Now()
	if _, err := c.Brokers(ctx); err != nil {
		return Quorum{}, err
	}
	// A broker forwards this request, and holds it for a minute while it knows no controller.
	limited, cancel := context.WithTimeout(ctx, c.controllerTimeout()+2*time.Since(start))
	defer cancel()
	reply, err := c.describeQuorum(limited)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return Quorum{}, cmp.Or(c.otherCauseOfTimeout(ctx), ErrQuorumLost)
	case err != nil:
		return Quorum{}, err
	case reply == nil:
		return Quorum{}, ErrNoQuorum
	}
	code := reply.ErrorCode
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			code = p.ErrorCode
			if code == 0 {
				return quorumOf(p), nil
			}
		}
	}
	err = codeError(code, "Describe", "the cluster", nil)
	if err == nil || hasCode(err, kerr.NotLeaderForPartition, kerr.NotController, kerr.RequestTimedOut) {
		err = ErrQuorumLost
	}
	return Quorum{}, err
}

func quorumOf(p kmsg.DescribeQuorumResponseTopicPartition) Quorum {
	type replica = kmsg.DescribeQuorumResponseTopicPartitionReplicaState
	var now, end int64 // the leader's own fetch time is that of the reply
	for _, voter := range p.CurrentVoters {
		now, end = max(now, voter.LastFetchTimestamp), max(end, voter.LogEndOffset)
	}
	since := func(millis int64) time.Duration {
		if millis <= 0 {
			return -1
		}
		return time.Duration(max(now-millis, 0)) * time.Millisecond
	}
	q := Quorum{Leader: p.LeaderID, Epoch: p.LeaderEpoch, HighWatermark: p.HighWatermark}
	add := func(role string, replicas []replica) {
		for _, r := range replicas {
			node := QuorumNode{r.ReplicaID, role, r.LogEndOffset, -1, since(r.LastFetchTimestamp), since(r.LastCaughtUpTimestamp)}
			if r.ReplicaID == p.LeaderID && role == QuorumFollower {
				node.Role = QuorumLeader
			}
			if r.LogEndOffset >= 0 {
				node.Lag = max(end-r.LogEndOffset, 0)
			}
			q.Nodes = append(q.Nodes, node)
		}
	}
	add(QuorumFollower, p.CurrentVoters)
	add(QuorumObserver, p.Observers)
	roles := []string{QuorumLeader, QuorumFollower, QuorumObserver}
	slices.SortStableFunc(q.Nodes, func(a, b QuorumNode) int {
		return cmp.Or(cmp.Compare(slices.Index(roles, a.Role), slices.Index(roles, b.Role)), cmp.Compare(a.ID, b.ID))
	})
	return q
}
