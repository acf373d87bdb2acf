package zkmeta

import (
	"errors"
	"testing"
)

func TestTopologyOfARecordedCluster(t *testing.T) {
	server, client := recordedCluster(t)
	server.Set("/kafka/admin/delete_topics/audit_log", nil)
	got := must(client.Topology(t.Context()))(t)

	equal(t, got.ClusterID, "reNKTwaPQgiYr18ElSRGWA")
	equal(t, got.Controller, Controller{ID: 2, Epoch: 1})
	equal(t, got.Problems, nil)
	equal(t, got.Brokers, must(client.Brokers(t.Context()))(t))
	equal(t, len(got.Brokers), 3)
	equal(t, got.Brokers[1], Broker{ID: 2, Rack: "b", Epoch: got.Brokers[0].Epoch + 1,
		Endpoints: []Endpoint{{"PLAINTEXT", "PLAINTEXT", "127.0.0.1", 19493}}})
	equal(t, len(got.Topics), 5)
	equal(t, got.Topics[1:3], []Topic{
		{Name: "audit_log", ID: "dQrKow32Sj2lKIAkWZFeJw", Deleting: true, Partitions: []Partition{{Replicas: []int32{3}}}},
		{Name: "clicks", ID: "YmkiWsykQOKkQ7R40O5pZw", Partitions: []Partition{
			{Partition: 0, Replicas: []int32{2, 3, 1}, Adding: []int32{3}, Removing: []int32{1}},
			{Partition: 1, Replicas: []int32{2, 3}},
		}},
	})
}

func TestBrokerVersions(t *testing.T) {
	for data, want := range map[string]Broker{
		`{"version":1,"host":"a","port":9092}`: {Endpoints: []Endpoint{{"PLAINTEXT", "PLAINTEXT", "a", 9092}}},
		`{"version":2,"host":null,"port":-1,"endpoints":["SSL://a:9093"]}`: {
			Endpoints: []Endpoint{{"SSL", "SSL", "a", 9093}}},
		`{"version":3,"rack":"r","endpoints":["SASL_SSL://[::1]:9094"]}`: {
			Rack: "r", Endpoints: []Endpoint{{"SASL_SSL", "SASL_SSL", "::1", 9094}}},
		`{"version":4,"rack":null,"endpoints":["OUT://b:2","IN://a:1"],"listener_security_protocol_map":{"IN":"PLAINTEXT","OUT":"SSL"}}`: {
			Endpoints: []Endpoint{{"OUT", "SSL", "b", 2}, {"IN", "PLAINTEXT", "a", 1}}},
	} {
		equal(t, must(decodeBroker([]byte(data)))(t), want)
	}
}

func TestController(t *testing.T) {
	server, client := recordedCluster(t)
	for data, want := range map[string]Controller{
		`{"version":1,"brokerid":0}`:                             {ID: 0, Epoch: 1},
		`{"version":2,"brokerid":3000,"kraftControllerEpoch":4}`: {ID: 3000, Epoch: 1, KRaft: true},
		`3`: {ID: 3, Epoch: 1},
	} {
		server.Set("/kafka/controller", []byte(data))
		equal(t, must(client.Topology(t.Context()))(t).Controller, want)
	}
	server.Delete("/kafka/controller")
	got := must(client.Topology(t.Context()))(t)
	equal(t, got.Controller.ID, -1)
	equal(t, got.Problems, nil)
}

func TestABadZnodeHidesNothingElse(t *testing.T) {
	server, client := recordedCluster(t)
	server.Set("/kafka/brokers/ids/2", []byte("{"))
	server.Set("/kafka/brokers/topics/clicks", nil)
	server.Set("/kafka/controller", []byte("{}"))
	server.Deny("/kafka/brokers/topics/audit_log", "")
	got := must(client.Topology(t.Context()))(t)

	equal(t, got.Problems, []error{ErrUndecodable, ErrUndecodable, ErrDenied, ErrUndecodable})
	mentions(t, errors.Join(got.Problems...), "/kafka/controller", "/ids/2", "/topics/clicks", "/topics/audit_log")
	equal(t, got.Controller.ID, -1)
	equal(t, []error{got.Brokers[0].Err, got.Brokers[1].Err, got.Brokers[2].Err}, []error{nil, ErrUndecodable, nil})
	equal(t, got.Topics[2], Topic{Name: "clicks", Err: ErrUndecodable})
	equal(t, len(got.Topics[3].Partitions), 6)
}

func TestADeniedListIsNotAnEmptyOne(t *testing.T) {
	server, client := recordedCluster(t)
	server.Deny("/kafka/brokers/topics", "")
	_, err := client.Topology(t.Context())
	equal(t, err, ErrDenied)
}

func TestPartitionStates(t *testing.T) {
	server, client := recordedCluster(t)
	const partitions = "/kafka/brokers/topics/orders/partitions/"
	server.Set(partitions+"0/state", []byte(`{"leader":3,"isr":[3,2],"leader_epoch":7,"controller_epoch":2,"leader_recovery_state":1}`))
	server.Set(partitions+"1/state", []byte(`{"leader":-1,"isr":[2]}`))
	server.Delete(partitions + "2")
	server.Set(partitions+"3/state", []byte(`{"isr":[]}`))
	orders, _ := must(client.Topology(t.Context()))(t).Topic("orders")

	got := must(client.PartitionStates(t.Context(), orders))(t)
	equal(t, got[0].Partitions[:4], []Partition{
		{Partition: 0, Replicas: []int32{1, 3, 2}, State: &PartitionState{
			Leader: 3, ISR: []int32{3, 2}, LeaderEpoch: 7, PartitionEpoch: 1, ControllerEpoch: 2, Recovering: true}},
		{Partition: 1, Replicas: []int32{2, 1, 3}, State: &PartitionState{Leader: -1, ISR: []int32{2}, PartitionEpoch: 1}},
		{Partition: 2, Replicas: []int32{3, 2, 1}},
		{Partition: 3, Replicas: []int32{1, 2, 3}, Err: ErrUndecodable},
	})
	if orders.Partitions[0].State != nil {
		t.Error("the argument was changed")
	}
}

func TestTopicConfig(t *testing.T) {
	server, client := recordedCluster(t)
	equal(t, must(client.TopicConfig(t.Context(), "orders"))(t), map[string]string{"min.insync.replicas": "2", "retention.ms": "86400000"})
	server.Delete("/kafka/config/topics/clicks")
	equal(t, must(client.TopicConfig(t.Context(), "clicks"))(t), map[string]string{})
	_, err := client.TopicConfig(t.Context(), "typo")
	equal(t, err, ErrNotFound)
	_, err = client.TopicConfig(t.Context(), "../users")
	equal(t, err, ErrBadName)
}

func TestACLs(t *testing.T) {
	server, client := recordedCluster(t)
	want := []ACL{
		{"User:alice", "*", "Read", false, "Topic", "audit_log", false},
		{"User:bob", "127.0.0.1", "Write", true, "Topic", "audit_log", false},
		{"User:alice", "*", "Read", false, "Group", "reports-", true},
	}
	equal(t, must(client.ACLs(t.Context()))(t), want)

	server.Set("/kafka/kafka-acl/Group/broken", []byte("x"))
	got, err := client.ACLs(t.Context())
	equal(t, got, want)
	mentions(t, err, "cannot decode /kafka/kafka-acl/Group/broken")
}

func TestOldConsumers(t *testing.T) {
	server, client := recordedCluster(t)
	const group, member = "/kafka/consumers/billing", "billing_host-1-1500000000000-ab12cd34"
	server.SetEphemeral(group+"/ids/"+member, []byte(`{"version":1,"subscription":{"orders":2},"pattern":"static","timestamp":"1"}`))
	server.SetEphemeral(group+"/owners/orders/10", []byte(member+"-1"))
	server.SetEphemeral(group+"/owners/orders/2", []byte(member+"-0"))
	server.Set(group+"/offsets/orders/2", []byte("42"))
	server.Set(group+"/offsets/clicks/0", []byte("0"))
	server.Set(group+"/offsets/clicks/1", []byte("many"))

	equal(t, must(client.ConsumerGroups(t.Context()))(t), []string{"billing"})
	equal(t, must(client.ConsumerGroup(t.Context(), "billing"))(t), ConsumerGroup{
		Name:    "billing",
		Members: []Member{{ID: member, Subscription: map[string]int{"orders": 2}, Pattern: "static"}},
		Partitions: []GroupPartition{
			{Topic: "clicks", Partition: 0, Offset: 0},
			{Topic: "clicks", Partition: 1, Offset: -1},
			{Topic: "orders", Partition: 2, Owner: member + "-0", MemberID: member, Offset: 42},
			{Topic: "orders", Partition: 10, Owner: member + "-1", MemberID: member, Offset: -1},
		},
		Problems: []error{ErrUndecodable},
	})
	for _, name := range []string{"typo", "billing/ids", ""} {
		_, err := client.ConsumerGroup(t.Context(), name)
		equal(t, err, ErrNotFound)
	}
}

func TestAPermissionIsReadInAnyCase(t *testing.T) {
	acls := must(decodeACLs([]byte(`{"acls":[{"permissionType":"DENY"},{"permissionType":"allow"}]}`)))(t)
	equal(t, acls, []ACL{{Deny: true}, {}})
}
