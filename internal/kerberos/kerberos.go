// Package kerberos logs in to brokers with SASL's GSSAPI, from a keytab or a ticket cache, in pure Go.
package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Options say who logs in, and to what.
type Options struct {
	// ConfigFiles are krb5.conf and any others, of which the first wins.
	ConfigFiles []string
	// Service is the first part of the brokers' principals.
	Service string
	// Principal may be empty if the keytab or the cache has only one.
	Principal string
	Keytab    string
	// UseCache tries a ticket cache before any keytab: Cache, or else the user's own.
	UseCache bool
	Cache    string
}

// Older kinds of session key need another format of GSS token.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// Login gets tickets as they are needed, and replaces each halfway through its life. It writes no file.
type Login struct {
	options Options
	realms  *realms

	prepared atomic.Bool

	mu       sync.Mutex // held while the KDC is asked
	granting attempt
	byHost   map[string]attempt
	renewal  *time.Timer
}

// attempt is the last ticket, and the last failure to get a newer one.
type attempt struct {
	ticket
	err     error
	retryAt time.Time
}

// update asks for a ticket unless it has a fresh one. It keeps an older one for as long as that is valid.
func (a *attempt) update(ask func() (ticket, error)) (ticket, error) {
	// Every connection would ask, and a KDC locks an account after a few wrong keys.
	const retryDelay, wrongKeyDelay = 2 * time.Second, 5 * time.Minute
	if !a.fresh() && time.Now().After(a.retryAt) {
		got, err := ask()
		a.err, a.retryAt = err, time.Now().Add(retryDelay)
		if err == nil {
			a.ticket = got
		} else if hasCause(err, wrongKey) {
			a.retryAt = time.Now().Add(wrongKeyDelay)
		}
	}
	if a.err != nil && !a.valid() {
		return ticket{}, a.err
	}
	return a.ticket, nil
}

// New reads krb5.conf, and asks no server yet.
func New(options Options) (*Login, error) {
	r, err := readRealms(options.ConfigFiles)
	if err != nil {
		return nil, err
	}
	return &Login{options: options, realms: r, byHost: map[string]attempt{}}, nil
}

// Format prints no key, whatever the verb.
func (l *Login) Format(f fmt.State, _ rune) { fmt.Fprint(f, "Kerberos login to ", l.options.Service) }

// Ticket describes a ticket for a broker.
type Ticket struct {
	Client, Service, Source string
	Expires                 time.Time
}

// Check gets a ticket for a broker's host, as logging in does. Its error is an *[Error], or the context's.
func (l *Login) Check(ctx context.Context, host string) (Ticket, error) {
	t, err := l.ticketFor(ctx, host)
	return Ticket{t.client.String(), t.SName.PrincipalNameString() + "@" + t.Realm, t.source, t.end}, err
}

// Prepare asks the KDC ahead of the first request, so that a slow KDC is not taken for a slow broker.
func (l *Login) Prepare(ctx context.Context) error {
	if l.prepared.Load() {
		return nil
	}
	_, err := l.locked(ctx, l.grantingTicket)
	l.prepared.Store(err == nil)
	return err
}

// locked lets a caller give up on the library, which takes no context.
func (l *Login) locked(ctx context.Context, ask func() (ticket, error)) (ticket, error) {
	done := make(chan attempt, 1)
	go func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		t, err := ask()
		done <- attempt{ticket: t, err: err}
	}()
	select {
	case a := <-done:
		return a.ticket, a.err
	case <-ctx.Done():
		return ticket{}, fmt.Errorf("the KDC has not answered: %w", ctx.Err())
	}
}

func (l *Login) grantingTicket() (ticket, error) {
	return l.granting.update(func() (ticket, error) {
		if !l.options.UseCache {
			return l.fromKeytab()
		}
		t, err := l.fromCacheOrRenewed()
		if err != nil && l.options.Keytab != "" {
			return l.fromKeytab()
		}
		return t, err
	})
}

// fromCacheOrRenewed takes up what a later kinit has put into the cache, and otherwise renews the ticket that it has.
func (l *Login) fromCacheOrRenewed() (ticket, error) {
	t, err := l.fromCache()
	// Only the first ticket may be anybody's: a later kinit for someone else must not change who we are.
	if held := l.granting.ticket; held.valid() && (err != nil || held.end.After(t.end) || held.client != t.client) {
		t = held
	} else if err != nil {
		return ticket{}, err
	}
	l.options.Principal = t.client.String()
	if !t.fresh() && t.renewUntil.After(t.end) {
		if renewed, err := l.exchange(t, t.SName.PrincipalNameString(), t.client.realm, true); err == nil {
			t = renewed
		}
	}
	if t.renewUntil.After(t.end) {
		l.renewAt(t.halfLife())
	}
	return t, nil
}

// renewAt has the ticket renewed even while no connection needs one, since an expired one cannot be.
// The timer does not keep the login alive.
func (l *Login) renewAt(at time.Time) {
	const minDelay = 3 * time.Second
	if l.renewal != nil {
		l.renewal.Stop()
	}
	login := weak.Make(l)
	l.renewal = time.AfterFunc(max(time.Until(at), minDelay), func() {
		if l := login.Value(); l != nil {
			_, _ = l.locked(context.Background(), l.grantingTicket) // the next login reports a failure
		}
	})
}

// exchange asks a realm's KDC for a ticket, in return for a ticket-granting one.
func (l *Login) exchange(granting ticket, service, realm string, renew bool) (ticket, error) {
	kdc := client.NewWithKeytab(granting.client.name, granting.client.realm, keytab.New(), l.realms.forLibrary())
	defer kdc.Destroy() // a referral starts a goroutine
	_, reply, err := kdc.TGSREQGenerateAndExchange(nameOf(service), realm, granting.Ticket, granting.key, renew)
	if err != nil {
		return ticket{}, explain(err, principal{granting.client.name, realm}, granting.source, service+"@"+realm)
	}
	return granting.from(reply.KDCRepFields), nil
}

func (l *Login) ticketFor(ctx context.Context, host string) (ticket, error) {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return l.locked(ctx, func() (ticket, error) {
		a := l.byHost[host]
		defer func() { l.byHost[host] = a }()
		return a.update(func() (ticket, error) {
			t, err := l.serviceTicket(host)
			if hasCause(err, unknownService) {
				if full := fullName(ctx, host); full != "" {
					return l.serviceTicket(full)
				}
			}
			return t, err
		})
	})
}

func (l *Login) serviceTicket(host string) (ticket, error) {
	granting, err := l.grantingTicket()
	if err != nil {
		return ticket{}, err
	}
	realm := cmp.Or(l.realms.forLibrary().ResolveRealm(host), l.realms.defaults["default_realm"], granting.client.realm)
	if realm != granting.client.realm {
		granting, err = l.exchange(granting, "krbtgt/"+realm, granting.client.realm, false)
		if err != nil {
			return ticket{}, err
		}
	}
	t, err := l.exchange(granting, l.options.Service+"/"+host, realm, false)
	if err == nil && !slices.Contains(aesTypes, t.key.KeyType) {
		return ticket{}, errNoAES
	}
	return t, err
}

// fullName is the name that Java would use for an IP address or a short name, or empty.
func fullName(ctx context.Context, host string) string {
	var name string
	if net.ParseIP(host) != nil {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
			name = names[0]
		}
	} else if !strings.Contains(host, ".") && host != "localhost" {
		if full, _ := net.DefaultResolver.LookupCNAME(ctx, host); strings.HasPrefix(strings.ToLower(full), host+".") {
			name = full
		}
	}
	return strings.ToLower(strings.TrimSuffix(name, "."))
}
