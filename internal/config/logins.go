package config

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"kwhere/internal/httpapi"
)

// A login may be sent only to the servers that it was configured with. Each setting from a file or a named cluster remembers
// the addresses of that source, and is checked against them just before it is used.

// addressNames are the settings that name a server to which a login is sent.
var addressNames = []string{brokersName, zooKeeperName, registryName, connectName, tokenEndpointName}

// servers holds a source's addresses, by the names in addressNames. If a source has no address for a kind of server, its
// login may go to whichever one the user gives. A name is missing if the user has freed the login from that kind of server.
type servers map[string]string

// onlyZooKeeper reports that the source names its brokers by their ZooKeeper, so no address of a broker is known to be theirs.
func (s servers) onlyZooKeeper() bool {
	brokers, bound := s[brokersName]
	return bound && brokers == "" && s[zooKeeperName] != ""
}

// bind ties every setting to the addresses that are in effect, unless it is tied to others already.
func (vs values) bind() {
	for _, v := range vs {
		if v.boundTo == nil {
			v.boundTo = servers{}
		}
		for _, name := range addressNames {
			if v.boundTo[name] == "" && (name != brokersName || !v.boundTo.onlyZooKeeper()) {
				v.boundTo[name] = vs.peek(name).text
			}
		}
	}
}

// unbind frees the settings from one kind of server. Users ask for it with an empty address, as in -X bootstrap.servers=.
// A properties file cannot: it may come from someone else.
func (vs values) unbind(name string) {
	for _, v := range vs {
		delete(v.boundTo, name)
	}
}

// serverKey spells an address so that two spellings of one server are equal.
func serverKey(addr string) string {
	host, port, err := net.SplitHostPort(strings.ToLower(addr))
	if err != nil {
		return addr
	}
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return net.JoinHostPort(strings.TrimSuffix(host, "."), strings.TrimLeft(port, "0"))
}

func hasServer(addrs []string, addr string) bool {
	return slices.ContainsFunc(addrs, func(other string) bool { return serverKey(other) == serverKey(addr) })
}

// withinEnsemble reports that every ZooKeeper server of given is one of own.
func withinEnsemble(own, given string) bool {
	ours, _ := parseZooKeeper(own)
	theirs, _ := parseZooKeeper(given)
	return !slices.ContainsFunc(theirs.Servers, func(addr string) bool { return !hasServer(ours.Servers, addr) })
}

// withinOrigins reports that every URL of given has the scheme, host and port of one of own.
func withinOrigins(own, given string) bool {
	ours, theirs := originsOf(own), originsOf(given)
	return len(theirs) > 0 && !slices.ContainsFunc(theirs, func(origin string) bool { return !slices.Contains(ours, origin) })
}

func originsOf(list string) (origins []string) {
	// A Config prints its URLs without their passwords, which may hold commas.
	for text := range strings.SplitSeq(fmt.Sprint(httpapi.Config{URL: list}), ",") {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" {
			continue
		}
		port := u.Port()
		if port == "" {
			port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
		}
		origins = append(origins, u.Scheme+"://"+serverKey(net.JoinHostPort(u.Hostname(), port)))
	}
	return origins
}

// belongsTo reports whether a login may go to the ZooKeeper, registry, Connect worker or token endpoint at an address.
func (v value) belongsTo(name, address string) bool {
	switch own := v.boundTo[name]; {
	case own == "" || own == address:
		return true
	case name == zooKeeperName:
		return withinEnsemble(own, address)
	default:
		return withinOrigins(own, address)
	}
}

func (r *resolver) noteWithheld(login value, server string) {
	const note = "%s did not come with this %s, so it is not sent there: give its login with -X"
	r.Notes = append(r.Notes, fmt.Sprintf(note, login.origin, server))
}

// restrictLoginToItsBrokers refuses to send the brokers' login to another cluster. If only some of the given brokers belong
// to the login, the others are dropped.
func (r *resolver) restrictLoginToItsBrokers() error {
	const elsewhere = "%s came with other servers, and is not sent to these: if they are the same cluster, add -X %s= to say so"
	for _, login := range r.brokerLogins {
		own, _ := parseBrokers(login.boundTo[brokersName])
		given := r.peek(brokersName)
		if given.text == "" { // the brokers will be found through ZooKeeper
			if connect := r.peek(zooKeeperName); !login.belongsTo(zooKeeperName, connect.text) {
				return connect.errorf(elsewhere, "the login at "+login.origin, zooKeeperName)
			}
			continue
		}
		addrs, _ := parseBrokers(given.text)
		var kept []string
		for _, addr := range addrs {
			// A rewrite says that one of the cluster's brokers stands behind this address.
			original := r.tunnel.Original(addr)
			if len(own) == 0 && !login.boundTo.onlyZooKeeper() || hasServer(own, addr) || original != addr {
				kept = append(kept, original)
			}
		}
		if len(kept) == 0 {
			return given.errorf(elsewhere, "the login at "+login.origin, brokersName)
		}
		r.Kafka.Brokers = slices.DeleteFunc(r.Kafka.Brokers, func(addr string) bool { return !slices.Contains(kept, addr) })
	}
	return nil
}
