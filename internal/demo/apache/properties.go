package apache

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	chroot = "/kafka"

	clientListener      = "PLAINTEXT"
	replicationListener = "REPLICATION"
	controllerListener  = "CONTROLLER"
)

type properties map[string]string

// laptopProperties sizes a broker for a laptop, and shortens what a person or a test would otherwise wait for.
// A broker ignores the settings that its version does not know.
var laptopProperties = properties{
	"num.network.threads":            "2",
	"num.io.threads":                 "4",
	"background.threads":             "4",
	"log.cleaner.dedupe.buffer.size": "16777216",

	"offsets.topic.num.partitions":                 "3",
	"transaction.state.log.num.partitions":         "3",
	"transaction.state.log.min.isr":                "1",
	"share.coordinator.state.topic.num.partitions": "3",
	"share.coordinator.state.topic.min.isr":        "1",

	"group.initial.rebalance.delay.ms":         "0",
	"group.min.session.timeout.ms":             "1000",
	"group.consumer.min.heartbeat.interval.ms": "100",
	"group.consumer.heartbeat.interval.ms":     "500",
	"group.consumer.min.session.timeout.ms":    "1000",
	"group.consumer.session.timeout.ms":        "10000",

	"log.initial.task.delay.ms":       "1000",
	"log.retention.check.interval.ms": "1000",
	"log.cleaner.backoff.ms":          "1000",
	"log.segment.delete.delay.ms":     "1000",

	"replica.fetch.backoff.ms":     "100",
	"replica.lag.time.max.ms":      "10000",
	"auto.leader.rebalance.enable": "false", // leaders move only when someone moves them
}

// A dead broker is noticed after this long. Much less, and a busy machine loses brokers that are alive.
const brokerSessionMillis = "6000"

func (c *Cluster) brokerProperties(id int) properties {
	replicas := strconv.Itoa(min(3, len(c.Brokers)))
	p := properties{
		"broker.rack":                      string(rune('a' + (id-1)%3)),
		"log.dirs":                         c.LogDirs[id-1],
		"offsets.topic.replication.factor": replicas,
		"transaction.state.log.replication.factor":         replicas,
		"share.coordinator.state.topic.replication.factor": replicas,
	}
	maps.Copy(p, laptopProperties)
	maps.Copy(p, c.listenerProperties(id))
	maps.Copy(p, c.modeProperties(id))
	maps.Copy(p, c.options.Properties)
	return p
}

func (c *Cluster) listenerProperties(id int) properties {
	var bound, advertised, protocols []string
	for _, l := range c.listeners() {
		address := c.addresses[l.Name][id-1]
		bound = append(bound, l.Name+"://"+address)
		protocols = append(protocols, l.Name+":"+l.Protocol)
		if l.Name == clientListener && c.options.Advertise != nil {
			address = c.options.Advertise(id, address)
		}
		if l.Name != controllerListener {
			advertised = append(advertised, l.Name+"://"+cmp.Or(l.Advertised, address))
		}
	}
	p := properties{
		"listeners":                      strings.Join(bound, ","),
		"advertised.listeners":           strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
		"inter.broker.listener.name":     clientListener,
	}
	if c.options.Advertise != nil {
		p["inter.broker.listener.name"] = replicationListener
	}
	return p
}

func (c *Cluster) listeners() []Listener {
	all := append([]Listener{{Name: clientListener, Protocol: "PLAINTEXT"}}, c.options.Listeners...)
	if c.options.Advertise != nil {
		all = append(all, Listener{Name: replicationListener, Protocol: "PLAINTEXT"})
	}
	if c.version.kraft() {
		all = append(all, Listener{Name: controllerListener, Protocol: "PLAINTEXT"})
	}
	return all
}

func (c *Cluster) modeProperties(id int) properties {
	if !c.version.kraft() {
		return properties{
			"broker.id":                       strconv.Itoa(id),
			"zookeeper.connect":               c.ZooKeeper,
			"zookeeper.session.timeout.ms":    brokerSessionMillis,
			"zookeeper.connection.timeout.ms": "120000",
		}
	}
	var voters []string
	for i, address := range c.addresses[controllerListener] {
		voters = append(voters, fmt.Sprintf("%d@%s", i+1, address))
	}
	return properties{
		"node.id":                                strconv.Itoa(id),
		"process.roles":                          "broker,controller",
		"controller.listener.names":              controllerListener,
		"controller.quorum.voters":               strings.Join(voters, ","),
		"controller.quorum.fetch.timeout.ms":     "3000",
		"broker.heartbeat.interval.ms":           "500",
		"broker.session.timeout.ms":              brokerSessionMillis,
		"initial.broker.registration.timeout.ms": "180000",
		"metadata.max.idle.interval.ms":          "5000",
	}
}

func (c *Cluster) zooKeeperProperties() properties {
	host, port, _ := net.SplitHostPort(c.zooKeeper.address)
	p := properties{
		"dataDir":                filepath.Join(c.sandbox.dir, "zookeeper"),
		"clientPortAddress":      host,
		"clientPort":             port,
		"admin.enableServer":     "false",
		"maxClientCnxns":         "0",
		"tickTime":               "500",
		"maxSessionTimeout":      "60000",
		"forceSync":              "no",
		"preAllocSize":           "1024",
		"4lw.commands.whitelist": "*",
	}
	maps.Copy(p, c.options.ZooKeeperProperties)
	return p
}

func (p properties) write(path string) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(&text, "%s=%s\n", key, escape(p[key]))
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}

// escape keeps a value to plain ASCII: Java reads these files as Latin-1, and a backslash as an escape.
func escape(value string) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(value)) {
		if unit < ' ' || unit > '~' || unit == '\\' {
			fmt.Fprintf(&text, `\u%04x`, unit)
		} else {
			text.WriteByte(byte(unit))
		}
	}
	return text.String()
}
