package zkmeta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func describeBroker(n Node) (string, error) {
	broker, err := decodeBroker(n.Data)
	var endpoints []string
	for _, e := range broker.Endpoints {
		text := e.Listener + "://" + e.Addr()
		if e.Protocol != e.Listener {
			text += " (" + e.Protocol + ")"
		}
		endpoints = append(endpoints, text)
	}
	summary := fmt.Sprintf("broker %s at %s", n.Name(), joinFirst(endpoints))
	if broker.Rack != "" {
		summary += ", in rack " + broker.Rack
	}
	return summary, err
}

func describeTopic(n Node) (string, error) {
	topic, err := decodeTopic(n.Data)
	if err != nil || len(topic.Partitions) == 0 {
		return "no partitions", err
	}
	var replicas []int
	moving := 0
	for _, p := range topic.Partitions {
		replicas = append(replicas, len(p.Replicas)-len(p.Removing))
		if len(p.Adding)+len(p.Removing) > 0 {
			moving++
		}
	}
	each := count(slices.Max(replicas), "replica")
	if fewest := slices.Min(replicas); fewest != slices.Max(replicas) {
		each = fmt.Sprint(fewest, " to ", each)
	}
	summary := count(len(topic.Partitions), "partition") + " of " + each
	if moving > 0 {
		summary += fmt.Sprintf(", %d being reassigned", moving)
	}
	return summary, nil
}

func describeState(n Node) (string, error) {
	state, err := decodeState(n.Data)
	leader := fmt.Sprint("leader ", state.Leader)
	if state.Leader < 0 {
		leader = "no leader"
	} else if state.Recovering {
		leader += " (recovering)"
	}
	return fmt.Sprintf("%s, ISR %v, leader epoch %d", leader, state.ISR, state.LeaderEpoch), err
}

func describeClusterID(n Node) (string, error) {
	id, err := decodeClusterID(n.Data)
	return "cluster id " + id, err
}

func describeController(n Node) (string, error) {
	controller, err := decodeController(n.Data)
	if controller.KRaft {
		return fmt.Sprintf("KRaft controller %d has taken over", controller.ID), err
	}
	return fmt.Sprintf("broker %d is the controller", controller.ID), err
}

func describeNumber(what string) describer {
	return func(n Node) (string, error) {
		number, err := decodeNumber(n.Data)
		return fmt.Sprint(what, " ", number), err
	}
}

func describeConfig(n Node) (string, error) {
	config, err := decodeConfig(n.Data)
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		settings = append(settings, key+"="+config[key])
	}
	return cmp.Or(joinFirst(settings), "no overrides"), err
}

func describeConfigChange(n Node) (string, error) {
	var raw struct {
		Path string `json:"entity_path"`
		Type string `json:"entity_type"` // version 1
		Name string `json:"entity_name"`
	}
	err := json.Unmarshal(n.Data, &raw)
	return fmt.Sprintf("the settings of %s changed", cmp.Or(raw.Path, raw.Type+"/"+raw.Name)), err
}

func describeRequest(what string) describer {
	return func(n Node) (string, error) {
		var raw struct {
			Partitions []struct {
				Topic     string
				Partition int32
				Replicas  []int32
			}
		}
		err := json.Unmarshal(n.Data, &raw)
		var partitions []string
		for _, p := range raw.Partitions {
			text := fmt.Sprintf("%s-%d", p.Topic, p.Partition)
			if p.Replicas != nil {
				text += fmt.Sprint(" to ", p.Replicas)
			}
			partitions = append(partitions, text)
		}
		return what + " " + cmp.Or(joinFirst(partitions), "no partition"), err
	}
}

func describeMember(n Node) (string, error) {
	member, err := decodeMember(n.Data)
	var topics []string
	for _, topic := range slices.Sorted(maps.Keys(member.Subscription)) {
		topics = append(topics, fmt.Sprintf("%s (%s)", topic, count(member.Subscription[topic], "thread")))
	}
	scope := map[string]string{"white_list": "topics that match ", "black_list": "topics that do not match "}[member.Pattern]
	return "reads " + scope + cmp.Or(joinFirst(topics), "nothing"), err
}

func describeOwner(n Node) (string, error) {
	member, thread := splitOwner(string(n.Data))
	if thread == "" {
		return "owned by " + cmp.Or(member, "nobody"), nil
	}
	return fmt.Sprintf("owned by thread %s of %s", thread, member), nil
}

func describeACLs(n Node) (string, error) {
	acls, err := decodeACLs(n.Data)
	var rules []string
	for _, acl := range acls {
		verb := "may not"
		if !acl.Deny {
			verb = "may"
		}
		rule := fmt.Sprint(acl.Principal, " ", verb, " ", acl.Operation)
		if acl.Host != "*" {
			rule += " from " + acl.Host
		}
		rules = append(rules, rule)
	}
	return cmp.Or(joinFirst(rules), "no ACLs"), err
}

func describeACLChange(n Node) (string, error) {
	resource := string(n.Data)
	var raw struct{ ResourceType, Name string }
	if json.Unmarshal(n.Data, &raw) == nil {
		resource = raw.ResourceType + ":" + raw.Name + "*"
	}
	return fmt.Sprintf("the ACLs of %s changed", resource), nil
}

func describeToken(n Node) (string, error) {
	var raw struct {
		Owner           string
		ExpiryTimestamp int64
	}
	err := json.Unmarshal(n.Data, &raw)
	expiry := time.UnixMilli(raw.ExpiryTimestamp).UTC().Format(time.DateTime)
	// Kafka percent-encodes the principal, whose type and name a colon separates.
	return fmt.Sprintf("a token of %s, valid until %s UTC", strings.Replace(raw.Owner, "%3A", ":", 1), expiry), err
}

func describeTokenChange(n Node) (string, error) { return string(n.Data) + " changed", nil }

func describeFeatures(n Node) (string, error) {
	var raw struct {
		Status   int
		Features map[string]json.RawMessage
	}
	err := json.Unmarshal(n.Data, &raw)
	if raw.Status == 0 {
		return "feature versioning is off", err
	}
	return "feature versioning is on; finalized: " + cmp.Or(joinFirst(slices.Sorted(maps.Keys(raw.Features))), "none"), err
}

func describeProducerIDs(n Node) (string, error) {
	if len(n.Data) == 0 {
		return "no producer ids have been handed out", nil
	}
	var raw struct {
		Broker int32
		Start  json.Number `json:"block_start"`
		End    json.Number `json:"block_end"`
	}
	err := json.Unmarshal(n.Data, &raw)
	return fmt.Sprintf("producer ids %s to %s went to broker %d", raw.Start, raw.End, raw.Broker), err
}

func describeLogDirEvent(n Node) (string, error) {
	var raw struct{ Broker int32 }
	err := json.Unmarshal(n.Data, &raw)
	return fmt.Sprintf("a log directory of broker %d failed", raw.Broker), err
}

func describeMigration(n Node) (string, error) {
	var raw struct {
		Controller int32 `json:"kraft_controller_id"`
		Offset     int64 `json:"kraft_metadata_offset"`
	}
	err := json.Unmarshal(n.Data, &raw)
	if raw.Offset < 0 {
		return "a migration to KRaft has begun; the metadata is not yet copied", err
	}
	return fmt.Sprintf("migration to KRaft: controller %d has written back up to metadata offset %d", raw.Controller, raw.Offset), err
}
