// Package certtest makes certificates for tests, so that none is kept that could expire.
package certtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"testing"
	"time"
)

// Identity is a certificate with its key.
type Identity struct {
	Certificate *x509.Certificate
	Key         *ecdsa.PrivateKey
}

// NewAuthority returns an identity that can issue others.
func NewAuthority(t testing.TB, name string) Identity {
	t.Helper()
	template := newTemplate(name, time.Now().Add(24*time.Hour))
	template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign
	return Identity{}.sign(t, template)
}

// Issue returns an identity for a client, or for a server with these host names and IP addresses.
func (id Identity) Issue(t testing.TB, name string, hosts ...string) Identity {
	t.Helper()
	return id.IssueUntil(t, time.Now().Add(24*time.Hour), name, hosts...)
}

// IssueUntil is Issue with an end, which may be past.
func (id Identity) IssueUntil(t testing.TB, end time.Time, name string, hosts ...string) Identity {
	t.Helper()
	template := newTemplate(name, end)
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return id.sign(t, template)
}

func newTemplate(name string, end time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: end.AddDate(0, 0, -30), NotAfter: end,
		KeyUsage: x509.KeyUsageDigitalSignature,
	}
}

// sign makes a self-signed certificate if id is the zero value.
func (id Identity) sign(t testing.TB, template *x509.Certificate) Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if id.Key == nil {
		id = Identity{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, id.Certificate, key.Public(), id.Key)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return Identity{certificate, key}
}

// CertificatePEM is the certificate as text.
func (id Identity) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Certificate.Raw}))
}

// PKCS8 is the key, not encrypted.
func (id Identity) PKCS8() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(id.Key) // never fails for this curve
	return der
}

// KeyPEM is PKCS8 as text.
func (id Identity) KeyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: id.PKCS8()}))
}

// TLS is the identity for a [tls.Config].
func (id Identity) TLS() tls.Certificate {
	return tls.Certificate{Certificate: [][]byte{id.Certificate.Raw}, PrivateKey: id.Key}
}

// Pool trusts this identity alone.
func (id Identity) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(id.Certificate)
	return pool
}

// Handshake returns what a client makes of a server.
func Handshake(t testing.TB, client *tls.Config, server Identity) error {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{server.TLS()}})
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.(*tls.Conn).Handshake() // the client's view is what counts
			conn.Close()
		}
	})
	conn, err := tls.Dial("tcp", listener.Addr().String(), client)
	if err == nil {
		_ = conn.Close()
	}
	return err
}
