package sim

import "github.com/twmb/franz-go/pkg/kmsg"

// exchange is a request that waits for kfake's answer.
type exchange struct {
	broker   int32
	clientID string
	request  kmsg.Request
	diverted bool // kfake saw a stand-in, and the work is left to amend
	amend    amender
}

// amender corrects a response, or follows what it reports, before the client
// sees it. The cluster is locked meanwhile.
type amender func(*Cluster, exchange, kmsg.Response)

func typed[Q kmsg.Request, R kmsg.Response](fn func(*Cluster, exchange, Q, R)) amender {
	return func(c *Cluster, x exchange, resp kmsg.Response) { fn(c, x, x.request.(Q), resp.(R)) }
}

var amenders = map[kmsg.Key]amender{
	kmsg.ApiVersions:               typed((*Cluster).amendVersions),
	kmsg.Metadata:                  typed((*Cluster).amendMetadata),
	kmsg.DescribeCluster:           typed((*Cluster).amendCluster),
	kmsg.DescribeLogDirs:           typed((*Cluster).amendLogDirs),
	kmsg.OffsetForLeaderEpoch:      typed((*Cluster).amendEpochEnds),
	kmsg.DescribeConfigs:           typed((*Cluster).amendConfigs),
	kmsg.AlterConfigs:              typed((*Cluster).configsReplaced),
	kmsg.IncrementalAlterConfigs:   typed((*Cluster).configsAltered),
	kmsg.CreateTopics:              typed((*Cluster).topicsCreated),
	kmsg.CreatePartitions:          typed((*Cluster).topicsGrown),
	kmsg.DeleteTopics:              typed((*Cluster).topicsDeleted),
	kmsg.ElectLeaders:              typed((*Cluster).electLeaders),
	kmsg.AlterPartitionAssignments: typed((*Cluster).reassign),
	kmsg.CreateACLs:                typed((*Cluster).aclsCreated),
	kmsg.DeleteACLs:                typed((*Cluster).aclsDeleted),
	kmsg.Produce:                   typed((*Cluster).produced),
	kmsg.JoinGroup:                 typed((*Cluster).joined),
	kmsg.ConsumerGroupHeartbeat:    typed((*Cluster).heartbeated),
	kmsg.ConsumerGroupDescribe:     typed((*Cluster).nameAssignedTopics),
	kmsg.OffsetCommit:              typed((*Cluster).committed),
	kmsg.TxnOffsetCommit:           typed((*Cluster).committedInTransaction),
	kmsg.SyncGroup:                 wakeSyncer,
	kmsg.LeaveGroup:                wakeSyncer,
	kmsg.EndTxn:                    wakeSyncer,
	kmsg.DeleteRecords:             wakeSyncer,
}

// manyTopics is where listing every topic through kfake gets slow. Below it,
// kfake does the listing, so that faults injected there apply.
const manyTopics = 500

// divert returns a stand-in for a request that kfake would answer wrongly or
// slowly, and nil for all others.
func (c *Cluster) divert(x exchange) kmsg.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch req := x.request.(type) {
	case *kmsg.ProduceRequest:
		return c.divertProduce(x, req)
	case *kmsg.MetadataRequest:
		if req.Topics == nil && req.Version > 0 && len(c.topics) >= manyTopics {
			standIn := *req
			standIn.Topics = []kmsg.MetadataRequestTopic{}
			return &standIn
		}
	case *kmsg.ElectLeadersRequest:
		standIn := *req
		standIn.Topics = []kmsg.ElectLeadersRequestTopic{}
		return &standIn
	}
	return nil
}
