package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"kwhere/internal/text/human"
)

type principal struct{ name, realm string }

func (p principal) String() string { return p.name + "@" + p.realm }

// is takes a name without a realm to mean any realm.
func (p principal) is(given string) bool {
	return given == "" || given == p.name || given == p.String()
}

func nameOf(text string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, text)
}

// ticket is a ticket with its session key.
type ticket struct {
	messages.Ticket
	key                    types.EncryptionKey
	client                 principal
	source                 string // the keytab or the cache
	start, end, renewUntil time.Time
}

func (t ticket) from(reply messages.KDCRepFields) ticket {
	part := reply.DecryptedEncPart
	return ticket{reply.Ticket, part.Key, t.client, t.source, time.Now().Round(0), part.EndTime, part.RenewTill}
}

func (t ticket) valid() bool { return time.Now().Before(t.end) }

// halfLife is when to replace it.
func (t ticket) halfLife() time.Time { return t.start.Add(t.end.Sub(t.start) / 2) }

func (t ticket) fresh() bool { return time.Now().Before(t.halfLife()) }

// load hides the library's errors, which quote the keys, and its panic on a file that is cut short.
func load(path, what, next string, parse func([]byte) error) (err error) {
	damaged := &Error{fmt.Sprintf("%s is not a %s, or is damaged", path, what), next}
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	data, err := os.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return &Error{fmt.Sprintf("the %s %s cannot be read: %v", what, path, failed.Err), next}
	}
	if parse(data) != nil {
		return damaged
	}
	return nil
}

// fromKeytab reads the keytab anew each time, so that one that was replaced is taken up.
func (l *Login) fromKeytab() (ticket, error) {
	path, keys := l.options.Keytab, keytab.New()
	if err := load(path, "keytab", "check its path, and copy it as a binary file", keys.Unmarshal); err != nil {
		return ticket{}, err
	}
	var all, matching []string
	var keyTypes []int32
	got := ticket{source: path}
	for _, entry := range keys.Entries {
		p := principal{strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm}
		all = append(all, p.String())
		if !p.is(l.options.Principal) {
			continue
		}
		got.client, matching = p, append(matching, p.String())
		if _, err := crypto.GetEtype(entry.Key.KeyType); err == nil && !slices.Contains(keyTypes, entry.Key.KeyType) {
			keyTypes = append(keyTypes, entry.Key.KeyType)
		}
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	if len(distinct(matching)) != 1 {
		return ticket{}, &Error{fmt.Sprintf("the keytab %s has keys for %s", path, cmp.Or(strings.Join(distinct(all), ", "), "nobody")),
			"give one of those as the principal"}
	}
	config := l.realms.forLibrary()
	config.LibDefaults.DefaultTktEnctypeIDs = keyTypes
	kdc := client.NewWithKeytab(got.client.name, got.client.realm, keys, config, client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(got.client.realm, config, kdc.Credentials.CName())
	if err != nil {
		return ticket{}, err
	}
	reply, err := kdc.ASExchange(got.client.realm, request, 0)
	if err != nil {
		return ticket{}, explain(err, got.client, path, "")
	}
	return got.from(reply.KDCRepFields), nil
}

// cachePath looks where Java does. Like Java, it passes over a default that is no file.
func (l *Login) cachePath() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	configured := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", os.TempDir()).
		Replace(l.realms.defaults["default_ccache_name"])
	if strings.HasPrefix(configured, "KEYRING:") || strings.HasPrefix(configured, "KCM:") {
		configured = ""
	}
	name := cmp.Or(l.options.Cache, os.Getenv("KRB5CCNAME"), configured, "/tmp/krb5cc_"+uid)
	switch kind, path, _ := strings.Cut(name, ":"); kind {
	case "FILE":
		return path, nil
	case "DIR":
		if file, isFile := strings.CutPrefix(path, ":"); isFile {
			return file, nil
		}
		primary, _ := os.ReadFile(filepath.Join(path, "primary")) // without it, the first cache counts
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	case "KEYRING", "KCM", "API", "MEMORY", "MSLSA":
		return "", &Error{fmt.Sprintf("the ticket cache %s is not a file", name), "set KRB5CCNAME=FILE:PATH, and run kinit"}
	}
	return name, nil
}

func (l *Login) fromCache() (ticket, error) {
	path, err := l.cachePath()
	if err != nil {
		return ticket{}, err
	}
	var cache credentials.CCache
	next := "run kinit -c FILE:" + path
	if err := load(path, "ticket cache", next, cache.Unmarshal); err != nil {
		return ticket{}, err
	}
	got := ticket{source: path, client: principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}}
	if !got.client.is(l.options.Principal) {
		return ticket{}, &Error{fmt.Sprintf("the ticket cache %s is that of %s, not of %s", path, got.client, l.options.Principal), next}
	}
	entry, found := cache.GetEntry(nameOf("krbtgt/" + got.client.realm))
	if !found || got.Unmarshal(entry.Ticket) != nil {
		return ticket{}, &Error{fmt.Sprintf("the ticket cache %s has no ticket-granting ticket", path), next}
	}
	got.key, got.end, got.renewUntil = entry.Key, entry.EndTime, entry.RenewTill
	got.start = slices.MaxFunc([]time.Time{entry.AuthTime, entry.StartTime}, time.Time.Compare)
	if !got.valid() {
		return ticket{}, &Error{fmt.Sprintf("the ticket of %s in %s expired at %s", got.client, path, human.Time(got.end)), next}
	}
	return got, nil
}
