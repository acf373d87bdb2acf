// Package tlscheck verifies a server as Kafka's own clients do. Unlike Go, they take the common name
// of a certificate that lists no host names, and many a cluster's certificates were made that way.
package tlscheck

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
)

// For returns a copy of config for a connection to addr, which is host:port.
func For(config *tls.Config, addr string) *tls.Config {
	host, _, _ := net.SplitHostPort(addr)
	own := config.Clone()
	own.ServerName = cmp.Or(config.ServerName, host)
	// A caller's own checks may count on the verified chains that Go's gives them.
	if config.InsecureSkipVerify || config.VerifyConnection != nil || config.VerifyPeerCertificate != nil {
		return own
	}
	own.InsecureSkipVerify = true
	own.VerifyConnection = func(state tls.ConnectionState) error {
		if err := Chain(state.PeerCertificates, config); err != nil {
			return err
		}
		return refusal(state.PeerCertificates, checkName(state.PeerCertificates[0], own.ServerName))
	}
	return own
}

// Chain checks a server's certificates against config's authorities, whatever host they are for.
func Chain(chain []*x509.Certificate, config *tls.Config) error {
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	if config.Time != nil {
		options.CurrentTime = config.Time()
	}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err := chain[0].Verify(options)
	return refusal(chain, err)
}

func checkName(certificate *x509.Certificate, host string) error {
	err := certificate.VerifyHostname(host)
	if err == nil || len(certificate.DNSNames) > 0 || net.ParseIP(host) != nil {
		return err
	}
	if byCommonName := (&x509.Certificate{DNSNames: []string{certificate.Subject.CommonName}}); byCommonName.VerifyHostname(host) == nil {
		return nil
	}
	return err
}

// refusal gives an error the type that crypto/tls would.
func refusal(chain []*x509.Certificate, err error) error {
	if err == nil {
		return nil
	}
	return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
}
