package config

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"kwhere/internal/config/configfile"
	"kwhere/internal/config/tunnel"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// location is what tells one cluster from another without connecting to it.
type location struct {
	name, properties string
	// brokers has each address as it is written, and as rewrites change it.
	brokers   []string
	zooKeeper zkmeta.Ensemble
}

// locationOf reads what it can: a cluster whose file is missing is still known by its own addresses. It runs no command.
func locationOf(c configfile.Cluster) location {
	var way tunnel.Tunnel
	for _, rule := range c.Rewrites {
		_ = way.AddRewrite(rule) // a bad rule is reported on connecting
	}
	bare := configfile.Cluster{Brokers: c.Brokers, ZooKeeper: c.ZooKeeper}
	for _, setting := range c.Settings {
		name := javaName(strings.ToLower(setting.Name))
		if (name == brokersName || name == zooKeeperName) && setting.Value.Command == "" {
			bare.Settings = append(bare.Settings, setting)
		}
	}
	withFile := bare
	withFile.Properties = c.Properties
	var at location
	for _, source := range []configfile.Cluster{withFile, bare, {Brokers: c.Brokers, ZooKeeper: c.ZooKeeper}} {
		if vs, err := readCluster(context.Background(), source, func(string) bool { return true }); err == nil {
			at = locate(vs, way)
			break
		}
	}
	if len(at.brokers) == 0 && len(at.zooKeeper.Servers) > 0 {
		for _, addr := range configfile.KnownBrokers(c.Name, at.zooKeeper.String()) {
			at.brokers = append(at.brokers, addr, way.Rewritten(addr))
		}
	}
	at.name, at.properties = c.Name, configfile.Locate(c.Properties, configfile.Dir())
	return at
}

func locate(vs values, way tunnel.Tunnel) (l location) {
	addrs, _ := parseBrokers(vs.peek(brokersName).text)
	for _, addr := range addrs {
		l.brokers = append(l.brokers, addr, way.Original(addr), way.Rewritten(addr))
	}
	l.zooKeeper, _ = parseZooKeeper(vs.peek(zooKeeperName).text)
	return l
}

func (l location) overlaps(other location) bool {
	shares := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(addr string) bool { return hasServer(b, addr) })
	}
	// Without a chroot, kwhere looks for one.
	ours, theirs := l.zooKeeper, other.zooKeeper
	sameRoot := ours.Chroot == theirs.Chroot || ours.Chroot == "" || theirs.Chroot == ""
	return shares(l.brokers, other.brokers) || sameRoot && shares(ours.Servers, theirs.Servers) || sameFile(l.properties, other.properties)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// inheritReadOnly makes the settings read-only if they lead to a saved read-only cluster. That happens at once if they name
// its file or servers, and otherwise as soon as the brokers list one of its addresses.
func (s *Settings) inheritReadOnly(file configfile.File, fileErr error, properties string) {
	if s.Kafka.ReadOnly || !s.HasCluster() {
		return
	}
	cause := new(atomic.Pointer[string])
	s.readOnlyCause = cause
	if fileErr != nil && configfile.MayHaveReadOnly() {
		s.Kafka.ReadOnly = true
		cause.Store(new(fmt.Sprintf("the config file may mark this cluster as read-only, so mend it first: %v", fileErr)))
		return
	}
	var protected []location
	for _, c := range file.Clusters {
		if c.ReadOnly {
			protected = append(protected, locationOf(c))
		}
	}
	isProtected := func(at location) bool {
		i := slices.IndexFunc(protected, at.overlaps)
		if i >= 0 {
			cause.Store(new(fmt.Sprintf("this cluster is saved as read-only, under the name %s; "+
				"to change it, save it under another name with 'kwhere clusters add', and give that with -c", protected[i].name)))
		}
		return i >= 0
	}
	s.location.properties = properties
	s.Kafka.ReadOnly = isProtected(s.location)
	if len(protected) == 0 || s.Kafka.ReadOnly {
		return
	}
	s.Kafka.ReadOnlyIf = func(brokers []kafka.Broker) bool {
		var listed location
		for _, broker := range brokers {
			listed.brokers = append(listed.brokers, broker.Addr())
		}
		return isProtected(listed)
	}
}

// RemembersBrokers reports that the settings are those of a read-only named cluster that has only ZooKeeper's address. Its brokers
// must be stored, or it could be recognised at their addresses only by asking its ZooKeeper before any change to any cluster.
func (s Settings) RemembersBrokers() bool {
	return s.readOnlyEntry != "" && len(s.Kafka.Brokers) == 0 && s.ZooKeeper.Connect != ""
}

// RememberBrokers stores the address of every listener, if [Settings.RemembersBrokers].
func (s Settings) RememberBrokers(brokers []zkmeta.Broker) error {
	if !s.RemembersBrokers() {
		return nil
	}
	var addrs []string
	for _, broker := range brokers {
		for _, endpoint := range broker.Endpoints {
			addrs = append(addrs, endpoint.Addr())
		}
	}
	if len(addrs) == 0 {
		return errors.New("no broker is registered in ZooKeeper")
	}
	return configfile.SaveKnownBrokers(s.readOnlyEntry, s.location.zooKeeper.String(), addrs)
}

// ReadOnlyCause says why the cluster is read-only when no flag and no entry of its own asked for that. Otherwise it is
// empty.
func (s Settings) ReadOnlyCause() string {
	if s.readOnlyCause == nil || s.readOnlyCause.Load() == nil {
		return ""
	}
	return *s.readOnlyCause.Load()
}
