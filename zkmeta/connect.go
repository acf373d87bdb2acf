package zkmeta

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"kwhere/internal/text/lazyregexp"
)

const defaultPort = "2181"

// Ensemble is a parsed zookeeper.connect setting.
type Ensemble struct {
	Servers []string // each host:port
	Chroot  string   // empty if none was given
}

// String gives the setting back in its usual form.
func (e Ensemble) String() string { return strings.Join(e.Servers, ",") + e.Chroot }

// ParseConnect parses "host:port,host:port/chroot". The port defaults to 2181,
// an IPv6 address stands in brackets, and a lone "/" is no chroot.
func ParseConnect(connect string) (Ensemble, error) {
	ensemble, err := parseConnect(strings.TrimSpace(connect))
	if err != nil {
		return Ensemble{}, fmt.Errorf("ZooKeeper address %q: %w", connect, err)
	}
	return ensemble, nil
}

var chrootBeforeComma = lazyregexp.New(`/[^,]*,`)

func parseConnect(connect string) (Ensemble, error) {
	if scheme, _, found := strings.Cut(connect, "://"); found {
		return Ensemble{}, fmt.Errorf("leave out %s:// and write host:port,host:port/chroot", scheme)
	}
	hosts, chroot, _ := strings.Cut(connect, "/")
	if strings.Contains(chroot, ",") {
		return Ensemble{}, fmt.Errorf("write the chroot once, after the last host: %s", moveChrootToEnd(connect))
	}
	chroot, err := cleanPath(chroot)
	if err != nil {
		return Ensemble{}, err
	}
	ensemble := Ensemble{Chroot: strings.TrimSuffix(chroot, "/")}
	for host := range strings.SplitSeq(hosts, ",") {
		host = strings.TrimSpace(host)
		if host == "" {
			continue
		}
		server, err := parseServer(host)
		if err != nil {
			return Ensemble{}, err
		}
		ensemble.Servers = append(ensemble.Servers, server)
	}
	if len(ensemble.Servers) == 0 {
		return Ensemble{}, errors.New("no host is named; write host:port,host:port/chroot")
	}
	return ensemble, nil
}

func moveChrootToEnd(connect string) string {
	chroot := strings.TrimSuffix(chrootBeforeComma.FindString(connect), ",")
	return strings.TrimSuffix(chrootBeforeComma.ReplaceAllString(connect+",", ","), ",") + chroot
}

func parseServer(server string) (string, error) {
	if _, err := netip.ParseAddr(server); err == nil && strings.Contains(server, ":") {
		return "", fmt.Errorf("put an IPv6 address in brackets, as in [::1]:%s", defaultPort)
	}
	full := server
	if !strings.Contains(server, ":") || strings.HasSuffix(server, "]") {
		full += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(full)
	if err != nil || host == "" || strings.ContainsFunc(host, unicode.IsSpace) {
		return "", fmt.Errorf("%q is not host:port; separate hosts with commas, and put an IPv6 address in brackets", server)
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", fmt.Errorf("the port of %q must be a number from 1 to 65535", server)
	}
	return net.JoinHostPort(host, port), nil
}

// cleanPath gives a znode path one leading slash and no other spare ones. It
// refuses dots rather than resolve them, so that no path leaves the chroot.
func cleanPath(path string) (string, error) {
	names := splitPath(path)
	for _, name := range names {
		if err := checkName(name); err != nil {
			return "", err
		}
	}
	return "/" + strings.Join(names, "/"), nil
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func checkName(name string) error {
	forbidden := func(r rune) bool {
		return r == '/' || unicode.IsControl(r) || r >= 0xd800 && r <= 0xf8ff || r >= 0xfff0
	}
	if name == "" || name == "." || name == ".." || strings.ContainsFunc(name, forbidden) {
		return fmt.Errorf("%q is %w", name, ErrBadName)
	}
	return nil
}
