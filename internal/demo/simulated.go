package demo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/connectserver"
	"kwhere/internal/demo/sim"
)

// simulation adds to the workload what a healthy real cluster cannot have.
type simulation struct {
	*Workload
	cluster *sim.Cluster
}

func startSimulated(ctx context.Context, opts Options) (*Cluster, error) {
	cluster, err := sim.Start(sim.Options{EmptyTopics: opts.Topics, LogDirs: true, ConsumerOffsets: true, Kafka: []kfake.Opt{
		kfake.BrokerConfigs(map[string]string{"group.consumer.heartbeat.interval.ms": "1000"}),
	}})
	if err != nil {
		return nil, err
	}
	workload, err := newWorkload(ctx, cluster.Brokers, "", time.Minute)
	if err == nil {
		s := simulation{workload, cluster}
		err = workload.startSteps(ctx,
			s.createTopics, workload.startProducers, s.loseBroker, s.compact,
			s.addOldConsumer, s.addUser, s.startGroupsWithHistory, workload.startPipeline, cluster.Sync)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	worker, err := connectserver.Start(sim.ClusterID,
		map[string]*connectserver.Connector{"warehouse-sink": connectserver.FailedSink(inventory, "warehouse")})
	if err != nil {
		return nil, errors.Join(err, stopInTurn(workload, cluster)())
	}
	return &Cluster{
		Brokers: cluster.Brokers, ZooKeeper: cluster.ZooKeeper, LogDirs: cluster.LogDirs, Connect: worker.URL,
		Simulated: true, stop: stopInTurn(workload, worker, cluster),
	}, nil
}

const auditLog = "audit_log"

// createTopics makes segments smaller than real Kafka 4 allows, so that there are several.
func (s simulation) createTopics(context.Context) error {
	errs := []error{s.cluster.CreateTopic(auditLog, 4, map[string]string{"min.insync.replicas": "2"})}
	for _, t := range topics {
		configs := map[string]string{}
		maps.Copy(configs, t.configs)
		if t.name != sandbox {
			configs["segment.bytes"] = "65536"
		}
		errs = append(errs, s.cluster.CreateTopic(t.name, t.partitions, configs))
	}
	return errors.Join(errs...)
}

// loseBroker leaves audit_log as it would be after a fourth broker died.
func (s simulation) loseBroker(ctx context.Context) error {
	roundRobin := []kgo.Opt{kgo.RecordPartitioner(kgo.RoundRobinPartitioner())}
	p, err := s.newProducer(stream{auditLog, "auditor", 10 * time.Second, auditRecord, roundRobin})
	if err != nil {
		return err
	}
	if err := errors.Join(p.writeUntil(ctx, s.startedAt.Add(-8*time.Minute)), s.cluster.Sync(ctx)); err != nil {
		return err
	}
	var errs []error
	for partition, state := range map[int32]struct{ replicas, isr []int32 }{
		1: {[]int32{4, 2, 3}, []int32{2, 3}}, // under-replicated
		2: {[]int32{3, 4}, []int32{3}},       // under min ISR
		3: {[]int32{4, 1}, []int32{4}},       // offline
	} {
		errs = append(errs,
			s.cluster.SetReplicas(auditLog, partition, state.replicas...),
			s.cluster.SetISR(auditLog, partition, state.isr...))
	}
	return errors.Join(errs...)
}

// compact must come before any generation is written, or it would clean those too.
func (s simulation) compact(ctx context.Context) error {
	s.cluster.Kafka.Compact()
	return s.cluster.Sync(ctx)
}

// startGroupsWithHistory writes a history in which billing-3 often left and rejoined, last just before the start.
func (s simulation) startGroupsWithHistory(ctx context.Context) error {
	one := map[string][]int32{"billing-1": {0, 1, 2, 3, 4, 5}}
	two := map[string][]int32{"billing-1": {0, 1, 2}, "billing-2": {3, 4, 5}}
	three := map[string][]int32{"billing-1": {0, 1}, "billing-2": {2, 3}, "billing-3": {4, 5}}
	ago := func(seconds time.Duration) time.Time { return s.startedAt.Add(-seconds * time.Second) }
	return s.cluster.ContinuePast(ctx, billing, orders, []sim.Generation{
		{At: ago(3590), Owners: one},
		{At: ago(3580), Owners: two},
		{At: ago(1500), Owners: three},
		{At: ago(240), Owners: two},
		{At: ago(190), Owners: three},
		{At: ago(125), Owners: two},
		{At: ago(70), Owners: three},
		{At: ago(40), Owners: two},
		{At: ago(1), Owners: three},
	}, s.startGroups)
}

// addOldConsumer registers a consumer of the kind that kept its state in ZooKeeper.
func (s simulation) addOldConsumer(ctx context.Context) error {
	offsets, err := s.offsetsAt(ctx, shipments, 2*time.Minute)
	if err != nil {
		return err
	}
	const root = sim.Chroot + "/consumers/legacy-mailer"
	started := s.startedAt.Add(-history).UnixMilli()
	id := fmt.Sprintf("legacy-mailer_mail-1-%d-5f3a9c1e", started)
	zk := s.cluster.ZK
	zk.SetEphemeral(root+"/ids/"+id,
		fmt.Appendf(nil, `{"version":1,"subscription":{%q:1},"pattern":"static","timestamp":"%d"}`, shipments, started))
	offsets.Each(func(o kadm.Offset) {
		zk.SetEphemeral(fmt.Sprintf("%s/owners/%s/%d", root, o.Topic, o.Partition), []byte(id+"-0"))
		zk.Set(fmt.Sprintf("%s/offsets/%s/%d", root, o.Topic, o.Partition), fmt.Append(nil, o.At))
	})
	return nil
}

// addUser adds a SCRAM credential, which unlocks nothing, and ACLs, which are not enforced.
func (s simulation) addUser(ctx context.Context) error {
	s.cluster.PublishConfig("users/reports", map[string]string{
		"SCRAM-SHA-256": "salt=ZGVtby1zYWx0,stored_key=ZGVtby1zdG9yZWQta2V5LW9mLW5vLXZhbHVlLi4uLi4=," +
			"server_key=ZGVtby1zZXJ2ZXIta2V5LW9mLW5vLXZhbHVlLi4uLi4=,iterations=4096",
	})
	for _, acls := range []*kadm.ACLBuilder{
		kadm.NewACLs().Topics(orders).Allow("User:reports").Operations(kadm.OpRead, kadm.OpDescribe).
			ResourcePatternType(kadm.ACLPatternLiteral),
		kadm.NewACLs().Topics(payments).Deny("User:reports").Operations(kadm.OpRead).ResourcePatternType(kadm.ACLPatternLiteral),
		kadm.NewACLs().Groups("reports-").Allow("User:reports").Operations(kadm.OpRead).ResourcePatternType(kadm.ACLPatternPrefixed),
	} {
		results, err := s.admin.CreateACLs(ctx, acls)
		for _, result := range results {
			err = errors.Join(err, result.Err)
		}
		if err != nil {
			return fmt.Errorf("create ACLs: %w", err)
		}
	}
	return nil
}
