package zkmeta

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// described has a znode of each kind that the recorded cluster lacks.
var described = []struct{ path, data, summary string }{
	{"/brokers/ids/7", `{"endpoints":["OUT://secret.example:9093"],"listener_security_protocol_map":{"OUT":"SSL"}}`,
		"broker 7 at OUT://secret.example:9093 (SSL)"},
	{"/brokers/ids/8", `{}`, "cannot be decoded: it names no endpoint"},
	{"/brokers/topics/t/partitions/0/state", `{"leader":-1,"isr":[2],"leader_epoch":4}`, "no leader, ISR [2], leader epoch 4"},
	{"/controller", `{"brokerid":3000,"kraftControllerEpoch":2}`, "KRaft controller 3000 has taken over"},
	{"/admin/reassign_partitions", `{"partitions":[{"topic":"t","partition":1,"replicas":[2,3]}]}`, "reassignment of t-1 to [2 3]"},
	{"/admin/preferred_replica_election", `{"partitions":[{"topic":"t","partition":1}]}`, "preferred leader election for t-1"},
	{"/isr_change_notification/isr_change_0", `{"partitions":[{"topic":"t","partition":1}]}`, "the ISR changed for t-1"},
	{"/log_dir_event_notification/log_dir_event_0", `{"version":1,"broker":2,"event":1}`, "a log directory of broker 2 failed"},
	{"/migration", `{"kraft_controller_id":9,"kraft_metadata_offset":55}`,
		"migration to KRaft: controller 9 has written back up to metadata offset 55"},
	{"/config/changes/config_change_9", `{"version":1,"entity_type":"topics","entity_name":"t"}`, "the settings of topics/t changed"},
	{"/config/users/u/clients/c", `{"config":{"request_percentage":"a\nb"}}`, "request_percentage=a b"},
	{"/consumers/g/ids/c", `{"subscription":{"password-.*":2},"pattern":"white_list"}`, "reads topics that match password-.* (2 threads)"},
	{"/consumers/g/owners/t/0", `g_host-1-3`, "owned by thread 3 of g_host-1"},
	{"/consumers/g/offsets/t/0", `42`, "committed offset 42"},
	{"/hbase", `x`, ""},
}

func TestSummaries(t *testing.T) {
	server, client := recordedCluster(t)
	for path := range recorded(t) {
		node := must(client.Get(t.Context(), strings.TrimPrefix(path, "/kafka")))(t)
		if node.Summary == "" || strings.Contains(node.Summary, "cannot") || node.Masked {
			t.Errorf("%s: %+v", path, node)
		}
	}
	for path, want := range map[string]string{
		"/brokers/ids":               "3 live brokers",
		"/brokers/ids/1":             "broker 1 at PLAINTEXT://127.0.0.1:19492, in rack a",
		"/brokers/topics/clicks":     "2 partitions of 2 replicas, 1 being reassigned",
		"/controller":                "broker 2 is the controller",
		"/config/topics/orders":      "min.insync.replicas=2, retention.ms=86400000",
		"/kafka-acl/Topic/audit_log": "User:alice may Read, User:bob may not Write from 127.0.0.1",
		"/latest_producer_id_block":  "producer ids 1000 to 1999 went to broker 2",
	} {
		equal(t, must(client.Get(t.Context(), path))(t).Summary, want)
	}
	for _, c := range described {
		server.Set("/kafka"+c.path, []byte(c.data))
		equal(t, must(client.Get(t.Context(), c.path))(t).Summary, c.summary)
	}
}

func TestTheTree(t *testing.T) {
	server, client := recordedCluster(t)
	for _, name := range []string{"b", "10", "9", "1a"} {
		server.Set("/kafka/x/"+name, []byte{})
	}
	server.Set("/kafka/x/9", []byte("again"))
	server.Deny("/kafka/x/b", "")

	equal(t, must(client.Children(t.Context(), "x/"))(t), []string{"9", "10", "1a", "b"})
	equal(t, must(client.Get(t.Context(), "//x"))(t), Node{Path: "/x", Stat: Stat{Children: 4}})
	equal(t, must(client.List(t.Context(), "/x"))(t), []Node{
		{Path: "/x/9", Data: []byte("again"), Stat: Stat{Version: 1, Size: 5}},
		{Path: "/x/10", Data: []byte{}},
		{Path: "/x/1a", Data: []byte{}},
		{Path: "/x/b", Err: ErrDenied},
	})
	if must(client.Get(t.Context(), "/controller"))(t).Stat.EphemeralOwner == 0 {
		t.Error("the controller is not ephemeral")
	}
	for path, want := range map[string]error{"/x/b": ErrDenied, "/x/c": ErrNotFound, "/..": ErrBadName, "/a\x00": ErrBadName} {
		_, err := client.Get(t.Context(), path)
		equal(t, err, want)
		_, err = client.Children(t.Context(), path)
		equal(t, err, want)
	}
}

// plantedSecrets has S3CR3T wherever a secret can be.
var plantedSecrets = map[string]string{
	"/config/users/alice": `{"version":1,"config":{"SCRAM-SHA-256":"salt=S3CR3T,stored_key=S3CR3T,server_key=S3CR3T,iterations=4096",` +
		`"producer_byte_rate":"9"}}`,
	"/config/users/broken": `{"config":{"SCRAM-SHA-512":"S3CR3T`,
	"/config/users/string": `"{S3CR3T"`,
	"/config/brokers/1": `{"config":{"listener.name.a.ssl.key.password":"S3CR3T","listener.name.a.plain.sasl.jaas.config":"S3CR3T",
		"ssl.keystore.key":"S3CR3T","ssl.keystore.certificate.chain":"S3CR3T","ssl.truststore.certificates":"S3CR3T",
		"delegation.token.secret.key":"S3CR3T","delegation.token.master.key":"S3CR3T","password.encoder.secret" : "S3CR3T"}}`,
	"/config/topics/orders": `{"config":{"tier.Pass\u0077ord":"S3CR3T","tier.url":"https://u:S3CR3T@h",` +
		`"tier.login":"user=u password=\"S3CR3T\""}}`,
	"/delegation_token/tokens/S3CR3T-id": `{"version":1,"owner":"User%3Aalice","renewers":[],` +
		`"expiryTimestamp":86400000,"tokenId":"S3CR3T-id"}`,
	"/delegation_token/tokens/S3CR3T-broken":               `S3CR3T`,
	"/delegation_token/token_changes/token_change_0":       `S3CR3T-id`,
	"/kafka-acl/DelegationToken/S3CR3T-id":                 `{"acls":[{"principal":"User:bob"}]}`,
	"/kafka-acl/DelegationToken/S3CR3T-broken":             `{`,
	"/kafka-acl-extended/prefixed/DelegationToken/S3CR3T-": `{"acls":[{"principal":"User:bob"}]}`,
	"/kafka-acl-changes/acl_changes_1":                     `DELEGATION_TOKEN:S3CR3T-id`,
	"/kafka-acl-extended-changes/acl_changes_1":            `{"resourceType":"DELEGATION_TOKEN","name":"S3CR3T-"}`,
	"/other-cluster/config/users/bob":                      `{"config":{"SCRAM-SHA-512":"S3CR3T"}}`,
	"/other-cluster/delegation_token/tokens/S3CR3T":        `{"tokenId":"S3CR3T"}`,
	"/app/properties":                                      "user=u\ndb.password = S3CR3T\n",
	"/app/json":                                            `[{"db":{"secret":{"a":["S3CR3T"]}}}]`,
}

func TestNoSecretLeaves(t *testing.T) {
	server, client := recordedCluster(t)
	for path, data := range plantedSecrets {
		server.Set("/kafka"+path, []byte(data))
	}
	server.Set("/kafka/delegation_token/tokens/S3CR3T-denied", nil)
	server.Deny("/kafka/delegation_token/tokens/S3CR3T-denied", "")

	var seen strings.Builder
	masked := 0
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		node, getErr := client.Get(t.Context(), queue[0])
		names, _ := client.Children(t.Context(), queue[0])
		list, _ := client.List(t.Context(), queue[0])
		fmt.Fprintln(&seen, node, string(node.Data), getErr, names, list)
		for _, name := range names {
			queue = append(queue, queue[0]+"/"+name)
		}
		if node.Masked {
			masked++
		}
	}
	acls, err := client.ACLs(t.Context())
	fmt.Fprintln(&seen, acls, err, must(client.TopicConfig(t.Context(), "orders"))(t))
	for line := range strings.Lines(seen.String()) {
		if strings.Contains(line, "S3CR3T") {
			t.Error(line)
		}
	}
	equal(t, masked, len(plantedSecrets)-3) // in three ACLs only the name is secret

	alice := must(client.Get(t.Context(), "/config/users/alice"))(t)
	equal(t, string(alice.Data), `{"version":1,"config":{"SCRAM-SHA-256":"[hidden]","producer_byte_rate":"9"}}`)
	standIn := string(must(client.Get(t.Context(), "/delegation_token/token_changes/token_change_0"))(t).Data)
	token := must(client.Get(t.Context(), "/delegation_token/tokens/"+standIn))(t)
	equal(t, token.Summary, "a token of User:alice, valid until 1970-01-02 00:00:00 UTC")
}

func FuzzZnode(f *testing.F) {
	for _, data := range recorded(f) {
		f.Add(data)
	}
	for _, c := range described {
		f.Add([]byte(c.data))
	}
	for _, data := range plantedSecrets {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range kinds {
			path := strings.ReplaceAll(kind.pattern, "*", "1")
			if summary := summarize(Node{Path: path, Data: data}); strings.ContainsAny(summary, "\r\n\x1b") {
				t.Errorf("%s: %q is not one line", path, summary)
			}
		}
		maskACLChange(data)
		if masked := maskData("/config/users/u", data); string(masked) != Mask && json.Valid(data) && !json.Valid(masked) {
			t.Errorf("masking broke the JSON: %s", masked)
		}
	})
}
