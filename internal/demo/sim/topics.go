package sim

import (
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/serde/offsetlog"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// NoLeader is the leader of a partition that is offline.
const NoLeader = -1

type topic struct {
	name        string
	id          [16]byte
	configs     map[string]string
	partitions  []*partition
	firstLeader int // spreads the leaders of different topics
}

// partition's slices are replaced and never changed, since responses share them.
type partition struct {
	index, leader, epoch int32
	replicas, isr        []int32
	fault                *kfake.FaultHandle // set while the partition turns requests away
}

// partition returns nil if there is no such partition, or no such topic.
func (t *topic) partition(index int32) *partition {
	if t == nil || index < 0 || int(index) >= len(t.partitions) {
		return nil
	}
	return t.partitions[index]
}

func (t *topic) isInternal() bool {
	return t != nil && (t.name == offsetlog.Topic || t.name == offsetlog.TransactionsTopic)
}

// CreateTopic makes a topic with three replicas of each partition. Leaders
// take turns: the first topic's partition 0 is on broker 1, the next's on 2.
func (c *Cluster) CreateTopic(name string, partitions int32, configs map[string]string) error {
	return c.locked(func() error {
		if err := c.Kafka.CreateTopic(name, partitions, configs); err != nil {
			return fmt.Errorf("create topic %s: %w", name, err)
		}
		c.refresh(name, nil)
		return nil
	})
}

// SetISR sets a partition's in-sync replicas. If the leader is not among them,
// the first live one takes over; with none live, the partition is offline.
// Below min.insync.replicas, writes with acks=all are refused.
func (c *Cluster) SetISR(topic string, index int32, isr ...int32) error {
	return c.change(topic, index, func(p *partition) int32 {
		p.isr = slices.Clone(isr)
		return p.survivingLeader()
	})
}

// SetReplicas moves a partition at once, with all replicas in sync. Any id but
// 1, 2 and 3 is a broker that is down.
func (c *Cluster) SetReplicas(topic string, index int32, replicas ...int32) error {
	return c.change(topic, index, func(p *partition) int32 { return p.moveTo(replicas) })
}

// SetLeader hands a partition to a broker, or takes it offline with NoLeader.
func (c *Cluster) SetLeader(topic string, index, leader int32) error {
	if leader != NoLeader && !isLive(leader) {
		return fmt.Errorf("broker %d cannot lead: the brokers are 1 to %d", leader, brokerCount)
	}
	return c.change(topic, index, func(*partition) int32 { return leader })
}

// change applies an edit, which returns the partition's next leader.
func (c *Cluster) change(topic string, index int32, edit func(*partition) int32) error {
	return c.locked(func() error {
		t := c.refresh(topic, nil)
		p := t.partition(index)
		if p == nil {
			return fmt.Errorf("there is no partition %s-%d", topic, index)
		}
		c.lead(t, p, edit(p))
		c.publishAssignment(t)
		return nil
	})
}

func (p *partition) moveTo(replicas []int32) (leader int32) {
	p.replicas = slices.Clone(replicas)
	p.isr = p.replicas
	return p.survivingLeader()
}

func (p *partition) survivingLeader() int32 {
	if slices.Contains(p.isr, p.leader) {
		return p.leader
	}
	if i := slices.IndexFunc(p.isr, isLive); i >= 0 {
		return p.isr[i]
	}
	return NoLeader
}

// lead sets the leader here, in kfake and in ZooKeeper. kfake always needs a
// leader, so it holds an offline partition on the controller, behind a fault.
func (c *Cluster) lead(t *topic, p *partition, leader int32) {
	if leader != p.leader {
		host := leader
		if leader == NoLeader {
			host = Controller
		}
		// This fails only for a topic just deleted, which the next refresh drops.
		if c.Kafka.MoveTopicPartition(t.name, p.index, host) == nil {
			p.leader = leader
			p.epoch++
		}
	}
	c.partitionChanged(t, p)
}

func (c *Cluster) partitionChanged(t *topic, p *partition) {
	c.updateFault(t, p)
	c.publishState(t, p)
}

// updateFault makes kfake refuse what a real broker would in the partition's state.
func (c *Cluster) updateFault(t *topic, p *partition) {
	old := p.fault
	p.fault = nil
	fault := kfake.Fault{Topic: t.name, Partitions: []int32{p.index}, Count: -1}
	switch {
	case p.leader == NoLeader:
		fault.Keys = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.DeleteRecords}
		fault.Err = kerr.NotLeaderForPartition
	case len(p.isr) < len(p.replicas) && len(p.isr) < c.topicNumber(t, "min.insync.replicas"):
		fault.Keys = []kmsg.Key{kmsg.Produce}
		fault.Err = kerr.NotEnoughReplicas
		fault.When = func(req kmsg.Request) bool {
			produce, ok := req.(*kmsg.ProduceRequest)
			return ok && produce.Acks == -1
		}
	}
	if fault.Err != nil {
		p.fault = c.Kafka.Fault(fault)
	}
	if old != nil {
		old.Remove()
	}
}

// refresh brings a topic in line with kfake, and returns nil if it is gone.
// New partitions get the replicas that were asked for, or else a rotation.
func (c *Cluster) refresh(name string, asked map[int32][]int32) *topic {
	info := c.Kafka.TopicInfo(name)
	t := c.topics[name]
	if t != nil && (info == nil || info.TopicID != t.id) {
		c.drop(t)
		t = nil
	}
	if info == nil {
		return nil
	}
	if t == nil {
		t = &topic{name: name, id: info.TopicID, firstLeader: len(c.topics)}
		c.topics[name], c.topicsByID[t.id] = t, t
		c.keepOnDisk(t)
	}
	c.setTopicConfigs(t, info.Configs)
	c.addPartitions(t, info.NumReplicas, asked)
	return t
}

func (c *Cluster) setTopicConfigs(t *topic, overrides map[string]*string) {
	configs := map[string]string{}
	for name, value := range overrides {
		if value != nil {
			configs[name] = *value
		}
	}
	if t.configs != nil && maps.Equal(configs, t.configs) {
		return
	}
	t.configs = configs
	c.PublishConfig("topics/"+t.name, configs)
	for _, p := range t.partitions {
		c.updateFault(t, p)
	}
}

func (c *Cluster) addPartitions(t *topic, replicationFactor int, asked map[int32][]int32) {
	known := len(t.partitions)
	infos := c.Kafka.PartitionInfos(t.name)
	if len(infos) <= known {
		return
	}
	for _, info := range infos[known:] {
		p := &partition{index: info.Partition, leader: NoLeader, epoch: info.Epoch, replicas: asked[info.Partition]}
		if len(p.replicas) == 0 {
			p.replicas = rotation(t.firstLeader, int(p.index))[:min(max(replicationFactor, 1), brokerCount)]
		}
		p.isr = p.replicas
		t.partitions = append(t.partitions, p)
	}
	c.publishAssignment(t)
	for _, p := range t.partitions[known:] {
		c.lead(t, p, p.survivingLeader())
	}
}

// rotation places replicas as Kafka does: leaders take turns, and the
// followers change order with each round.
func rotation(firstLeader, index int) []int32 {
	step := 1 + index/brokerCount%(brokerCount-1)
	replicas := make([]int32, brokerCount)
	for i := range replicas {
		replicas[i] = int32((firstLeader+index+i*step)%brokerCount + 1)
	}
	return replicas
}

func (c *Cluster) drop(t *topic) {
	for _, p := range t.partitions {
		if p.fault != nil {
			p.fault.Remove()
		}
	}
	delete(c.topics, t.name)
	delete(c.topicsByID, t.id)
	delete(c.onDisk, t.name)
	c.wake()
	c.unpublishTopic(t)
}
