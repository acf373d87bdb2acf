// Package tlscheck verifies a server as Kafka's own clients do. Unlike Go, they accept the common name of a certificate that
// lists no host names, and many clusters have such certificates.
package tlscheck

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
	"strings"
)

// For returns a copy of config for a connection to addr, which is host:port.
func For(config *tls.Config, addr string) *tls.Config {
	host, _, _ := net.SplitHostPort(addr)
	own := config.Clone()
	own.ServerName = cmp.Or(config.ServerName, host)
	// A caller's own checks may need the verified chains that Go's verification provides.
	if config.InsecureSkipVerify || config.VerifyConnection != nil || config.VerifyPeerCertificate != nil {
		return own
	}
	own.InsecureSkipVerify = true
	own.VerifyConnection = func(state tls.ConnectionState) error {
		paths, err := verify(state.PeerCertificates, config)
		if err == nil {
			err = checkName(paths, own.ServerName)
		}
		return verificationError(state.PeerCertificates, err)
	}
	return own
}

// Chain checks a server's certificates against config's authorities, whatever host they are for.
func Chain(chain []*x509.Certificate, config *tls.Config) error {
	_, err := verify(chain, config)
	return verificationError(chain, err)
}

// verify returns each path from the server's certificate to an authority.
func verify(chain []*x509.Certificate, config *tls.Config) ([][]*x509.Certificate, error) {
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	if config.Time != nil {
		options.CurrentTime = config.Time()
	}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	return chain[0].Verify(options)
}

func checkName(paths [][]*x509.Certificate, host string) error {
	certificate := paths[0][0]
	err := certificate.VerifyHostname(host)
	if err == nil || len(certificate.DNSNames) > 0 || net.ParseIP(host) != nil {
		return err
	}
	if byCommonName := (&x509.Certificate{DNSNames: []string{certificate.Subject.CommonName}}); byCommonName.VerifyHostname(host) != nil {
		return err
	}
	// Go checks an authority's name constraints only against the listed names. Java checks the common name too.
	for _, path := range paths {
		if !slices.ContainsFunc(path[1:], func(authority *x509.Certificate) bool { return forbids(authority, host) }) {
			return nil
		}
	}
	return x509.CertificateInvalidError{Cert: certificate, Reason: x509.CANotAuthorizedForThisName, Detail: host}
}

func forbids(authority *x509.Certificate, host string) bool {
	dotted := "." + strings.ToLower(strings.TrimSuffix(host, "."))
	covers := func(domain string) bool {
		domain = strings.ToLower(domain)
		if strings.HasPrefix(domain, ".") { // only what lies below it
			return strings.HasSuffix(dotted[1:], domain)
		}
		return domain == "" || strings.HasSuffix(dotted, "."+domain)
	}
	return slices.ContainsFunc(authority.ExcludedDNSDomains, covers) ||
		len(authority.PermittedDNSDomains) > 0 && !slices.ContainsFunc(authority.PermittedDNSDomains, covers)
}

// verificationError gives an error the type that crypto/tls would.
func verificationError(chain []*x509.Certificate, err error) error {
	if err == nil {
		return nil
	}
	return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
}
