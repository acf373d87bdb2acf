package kerberos

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"

	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/textfile"
)

// realms is what kwhere needs of krb5.conf. The library's own reader follows no include, keeps only the last
// [realms], and refuses values that Linux distributions ship, such as dns_canonicalize_hostname = fallback.
type realms struct {
	defaults map[string]string
	kdcs     map[string][]string
	domains  map[string]string
}

const maxIncludeDepth = 8

var includedName = lazyregexp.New(`^[\w-]+$|^[^.].*\.conf$`)

// read adds a file. As in MIT Kerberos, the first value of a setting wins.
func (r *realms) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	var section string
	var blocks []string
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\r", "\n")) {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch words := strings.Fields(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case len(words) > 1 && (words[0] == "include" || words[0] == "includedir"):
			if err := r.include(strings.TrimSpace(line[len(words[0]):]), words[0] == "includedir", depth+1); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			blocks = nil
		case line[0] == '}':
			blocks = blocks[:max(0, len(blocks)-1)]
		case isSetting && (value == "" && section == "realms" && len(blocks) == 0 || strings.HasPrefix(value, "{")):
			blocks = append(blocks, name) // the brace may stand on the next line
		case isSetting && value != "":
			r.set(section, blocks, strings.ToLower(name), strings.Trim(strings.Fields(value)[0], `"`))
		}
	}
	return nil
}

func (r *realms) include(path string, isDir bool, depth int) error {
	if !isDir {
		return r.read(path, depth)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = r.read(filepath.Join(path, entry.Name()), depth)
		}
	}
	return err
}

func (r *realms) set(section string, blocks []string, name, value string) {
	switch {
	case section == "libdefaults" && len(blocks) == 0:
		r.defaults[name] = cmp.Or(r.defaults[name], value)
	case section == "domain_realm":
		r.domains[name] = cmp.Or(r.domains[name], value)
	case section == "realms" && len(blocks) == 1 && name == "kdc" && !strings.Contains(value, "://"):
		address := strings.TrimPrefix(strings.TrimPrefix(value, "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		r.kdcs[blocks[0]] = append(r.kdcs[blocks[0]], address)
	}
}

func readRealms(paths []string) (*realms, error) {
	r := &realms{map[string]string{}, map[string][]string{}, map[string]string{}}
	for _, path := range paths {
		if err := r.read(path, 0); err != nil {
			return nil, &Error{"krb5.conf cannot be read: " + err.Error(),
				"name it in KRB5_CONFIG, or with -X java.security.krb5.conf=PATH"}
		}
	}
	return r, nil
}

// forLibrary returns a new configuration each time, since the library shuffles its lists.
func (r *realms) forLibrary() *config.Config {
	c := config.New()
	c.DomainRealm, c.LibDefaults.DefaultRealm = r.domains, r.defaults["default_realm"]
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "off", "n", "0"}, strings.ToLower(r.defaults["dns_lookup_kdc"]))
	c.LibDefaults.DefaultTGSEnctypeIDs = aesTypes
	c.LibDefaults.UDPPreferenceLimit = 0 // TCP first: it reports a KDC that is down at once, and has room for any ticket
	if seconds, err := strconv.Atoi(r.defaults["clockskew"]); err == nil {
		c.LibDefaults.Clockskew = time.Duration(seconds) * time.Second
	}
	for name, kdcs := range r.kdcs {
		c.Realms = append(c.Realms, config.Realm{Realm: name, KDC: slices.Clone(kdcs)})
	}
	return c
}
