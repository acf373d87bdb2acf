package sim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// The znodes below are written as Kafka 3.8 writes them, field order included.

var emptyZnodes = []string{
	"/admin/delete_topics", "/brokers/ids", "/brokers/seqid", "/brokers/topics",
	"/config/brokers", "/config/changes", "/config/clients", "/config/ips", "/config/topics", "/config/users",
	"/consumers", "/isr_change_notification", "/kafka-acl-changes", "/kafka-acl-extended-changes",
	"/log_dir_event_notification",
}

func (c *Cluster) publish(path, format string, args ...any) {
	c.ZK.Set(Chroot+path, fmt.Appendf(nil, format, args...))
}

func (c *Cluster) publishCluster() {
	for _, path := range emptyZnodes {
		c.ZK.Set(Chroot+path, nil)
	}
	for _, resource := range aclResourceTypes {
		c.ZK.Set(Chroot+literalACLs+resource, nil)
		c.ZK.Set(Chroot+prefixedACLs+resource, nil)
	}
	c.publish("/cluster/id", `{"version":"1","id":%q}`, ClusterID)
	c.publish("/controller_epoch", "1")
	c.publish("/feature", `{"features":{},"version":2,"status":1}`)
	c.publish("/latest_producer_id_block", `{"version":1,"broker":%d,"block_start":"0","block_end":"999"}`, Controller)
}

func (c *Cluster) publishBrokers() {
	now := time.Now().UnixMilli()
	for _, l := range c.listeners {
		addr := l.addr.(*net.TCPAddr)
		c.ZK.SetEphemeral(brokerPath(l.broker), fmt.Appendf(nil,
			`{"features":{},"listener_security_protocol_map":{"PLAINTEXT":"PLAINTEXT"},"endpoints":["PLAINTEXT://%s"],`+
				`"rack":%q,"jmx_port":-1,"port":%d,"host":"%s","version":5,"timestamp":"%d"}`,
			addr, rackOf(l.broker), addr.Port, addr.IP, now))
	}
	c.ZK.SetEphemeral(Chroot+"/controller", fmt.Appendf(nil,
		`{"version":2,"brokerid":%d,"timestamp":"%d","kraftControllerEpoch":-1}`, Controller, now))
}

func (c *Cluster) unpublishBrokers() {
	c.ZK.Delete(Chroot + "/controller")
	for _, l := range c.listeners {
		c.ZK.Delete(brokerPath(l.broker))
	}
}

func brokerPath(broker int32) string { return fmt.Sprintf("%s/brokers/ids/%d", Chroot, broker) }

func (c *Cluster) publishAssignment(t *topic) {
	partitions := make([]string, len(t.partitions))
	for i, p := range t.partitions {
		partitions[i] = fmt.Sprintf(`"%d":%s`, p.index, jsonIDs(p.replicas))
	}
	c.publish("/brokers/topics/"+t.name,
		`{"partitions":{%s},"topic_id":%q,"adding_replicas":{},"removing_replicas":{},"version":3}`,
		strings.Join(partitions, ","), t.idText())
}

func (t *topic) idText() string { return base64.RawURLEncoding.EncodeToString(t.id[:]) }

func (c *Cluster) publishState(t *topic, p *partition) {
	c.publish(fmt.Sprintf("/brokers/topics/%s/partitions/%d/state", t.name, p.index),
		`{"controller_epoch":1,"leader":%d,"version":1,"leader_epoch":%d,"isr":%s}`, p.leader, p.epoch, jsonIDs(p.isr))
}

func (c *Cluster) unpublishTopic(t *topic) {
	c.ZK.Delete(Chroot + "/brokers/topics/" + t.name)
	c.ZK.Delete(Chroot + "/config/topics/" + t.name)
}

// PublishConfig writes the config znode of an entity, such as "users/alice".
func (c *Cluster) PublishConfig(entity string, configs map[string]string) {
	c.publish("/config/"+entity, `{"version":1,"config":%s}`, toJSON(configs))
}

func jsonIDs(ids []int32) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(int(id))
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func toJSON[T map[string]string | []aclEntry](v T) []byte {
	data, _ := json.Marshal(v) // strings always marshal
	return data
}
