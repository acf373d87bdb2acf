package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"kwhere/zkmeta"
)

const defaultBrokerPort = "9092"

// parseBrokers reads a list of broker addresses into host:port form.
func parseBrokers(list string) ([]string, error) {
	if strings.Contains(list, "@") {
		return nil, errors.New("a broker address cannot hold a user or password: give those with -F or -X")
	}
	if strings.ContainsAny(list, `="'“”#;`) {
		return nil, errors.New("write host:port,host:port, with no quotes around it and nothing after it")
	}
	var addrs []string
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		addr, err := parseBroker(entry)
		if err != nil {
			return nil, err
		}
		addrs = append(addrs, addr)
	}
	if len(addrs) == 0 {
		return nil, errors.New("no address given: write host:port")
	}
	return addrs, nil
}

func parseBroker(entry string) (string, error) {
	addr := entry
	if _, rest, found := strings.Cut(entry, "://"); found {
		addr = rest
	}
	addr = strings.TrimSuffix(addr, "/")
	if strings.Contains(addr, "/") {
		return "", fmt.Errorf("%q has a path, which a broker address never does: for ZooKeeper use -z", entry)
	}
	if ip, err := netip.ParseAddr(strings.Trim(addr, "[]")); err == nil {
		return net.JoinHostPort(ip.String(), defaultBrokerPort), nil
	}
	if !strings.Contains(addr, ":") {
		addr += ":" + defaultBrokerPort
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil || host == "" {
		return "", fmt.Errorf("%q is not host:port", entry)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", fmt.Errorf("%q: the port must be a number from 1 to 65535", entry)
	}
	return addr, nil
}

// parseZooKeeper refuses an address that may hold a password before zkmeta sees it, since zkmeta's errors quote the address.
func parseZooKeeper(connect string) (zkmeta.Ensemble, error) {
	if hosts, _, _ := strings.Cut(connect, "/"); strings.Contains(hosts, "=") || strings.Contains(connect, "@") {
		return zkmeta.Ensemble{}, errors.New("write host:port,host:port/chroot; a user and password go in zookeeper.digest")
	}
	return zkmeta.ParseConnect(connect)
}
