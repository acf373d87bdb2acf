package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"net"
	"slices"
	"time"

	"kwhere/internal/config/tlscheck"
	"kwhere/internal/text/human"
)

// handshake is a TLS connection, and what happened to the client certificate on it.
type handshake struct {
	*tls.Conn
	request *tls.CertificateRequestInfo // nil unless the server asked for one
	own     *x509.Certificate           // what the settings hold
	sent    bool
}

func (ep *endpoint) handshake(ctx context.Context, conn net.Conn) (*handshake, error) {
	h, config := new(handshake), tlscheck.For(ep.tls, ep.addr)
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		chosen, err := choose(ep.tls, request)
		h.request, h.sent = request, err == nil && len(chosen.Certificate) > 0
		if h.sent {
			h.own, _ = x509.ParseCertificate(chosen.Certificate[0])
		} else if len(ep.tls.Certificates) > 0 {
			h.own, _ = x509.ParseCertificate(ep.tls.Certificates[0].Certificate[0])
		}
		return chosen, err
	}
	h.Conn = tls.Client(conn, config)
	return h, h.HandshakeContext(ctx)
}

// choose picks the client's certificate as crypto/tls would.
func choose(config *tls.Config, request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if config.GetClientCertificate != nil {
		return config.GetClientCertificate(request)
	}
	for _, certificate := range config.Certificates {
		if request.SupportsCertificate(&certificate) == nil {
			return &certificate, nil
		}
	}
	return new(tls.Certificate), nil
}

// handshakeVerdict describes a handshake that succeeded, and notes a certificate that expires soon.
func (ep *endpoint) handshakeVerdict(h *handshake) Check {
	state := h.ConnectionState()
	check := stageTLS.passed("%s works; the certificate is for %s, from %s, until %s.", tls.VersionName(state.Version),
		namesOf(state.PeerCertificates[0]), nameOf(state.PeerCertificates[0].Issuer), localDate(state.PeerCertificates[0].NotAfter))
	if ep.tls.InsecureSkipVerify && ep.tls.VerifyConnection == nil && ep.tls.VerifyPeerCertificate == nil {
		check = check.because("The settings turn its verification off.")
	}
	if h.sent && h.own != nil {
		check = check.because("It accepts our certificate, %s.", h.own.Subject)
		if note := expiry("Our client certificate", h.own); note != nil {
			check = note.withEvidenceOf(check)
		}
	}
	ep.expiring = expiry("The certificate of "+ep.addr, state.PeerCertificates[0])
	if ep.expiring != nil {
		return ep.expiring.withEvidenceOf(check)
	}
	return check
}

// expiry returns a note for a certificate that is near its end, or nil.
func expiry(whose string, certificate *x509.Certificate) *Check {
	left := time.Until(certificate.NotAfter)
	if left <= 0 || left >= warningPeriod(certificate) {
		return nil
	}
	return new(stageTLS.noted("%s expires in %s.", whose, human.Duration(left)).
		then("Renew it before %s.", localTime(certificate.NotAfter)))
}

// warningPeriod is short for a short-lived certificate, which is renewed by a machine.
func warningPeriod(certificate *x509.Certificate) time.Duration {
	const maxPeriod = 14 * 24 * time.Hour
	return min(maxPeriod, certificate.NotAfter.Sub(certificate.NotBefore)/5)
}

// explainCertificateError reports whether err is our refusal of the server's certificate, and why.
func (ep *endpoint) explainCertificateError(err error) (Check, bool) {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		verdict := stageTLS.failed("The certificate of %s expired on %s.", ep.addr, localTime(invalid.Cert.NotAfter))
		if time.Now().Before(invalid.Cert.NotBefore) {
			verdict = stageTLS.failed("The certificate of %s is not valid before %s.", ep.addr, localTime(invalid.Cert.NotBefore))
		}
		return verdict.because("It is %s, from %s. This machine's clock says %s.",
			nameOf(invalid.Cert.Subject), nameOf(invalid.Cert.Issuer), localTime(time.Now())).
			then("If that clock is right, the server needs another certificate."), true
	}
	if misnamed, ok := errors.AsType[x509.HostnameError](err); ok {
		return stageTLS.failed("The certificate of %s is for another host name.", ep.addr).
			because("It names %s, not %s.", namesOf(misnamed.Certificate), misnamed.Host).
			then("Connect by a name that it has (behind a port-forward, with --rewrite NAME:PORT=%s), or have %s added to it.",
				ep.addr, misnamed.Host), true
	}
	if untrusted, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		check := stageTLS.failed("The certificate of %s is signed by an unknown authority.", ep.addr)
		if untrusted.Cert != nil {
			check = check.because("It is %s, from %s.", nameOf(untrusted.Cert.Subject), nameOf(untrusted.Cert.Issuer))
		}
		return check.then("Set %sssl.truststore.location to a file with that authority's certificate, and any intermediate one.",
			ep.settingPrefix), true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return stageTLS.failed("The certificate of %s is not valid.", ep.addr).withError(err).
			then("Check %sssl.truststore.location, and the server's certificate.", ep.settingPrefix), true
	}
	return Check{}, false
}

// explainClientAuthFailure is the verdict on a server that asked for a client certificate and then closed the connection.
func (ep *endpoint) explainClientAuthFailure(h *handshake, err error) Check {
	check := stageTLS.failed("%s refuses our client certificate.", ep.addr)
	switch {
	case h.own == nil:
		check = stageTLS.failed("%s wants a client certificate, and none is set.", ep.addr)
	case time.Now().After(h.own.NotAfter):
		check = check.because("Ours, %s, expired on %s.", nameOf(h.own.Subject), localTime(h.own.NotAfter))
	default:
		check = check.because("Ours is %s, from %s.", nameOf(h.own.Subject), nameOf(h.own.Issuer))
	}
	if authorities := authoritiesOf(h.request); len(authorities) > 0 {
		check = check.because("It accepts those from %s.", some(authorities))
	}
	if !isAlert(err) {
		check = check.because("It asked for one and then hung up, without giving a reason.")
	}
	return check.then("Set %sssl.keystore.location to a valid certificate from an authority that it accepts, with its key.",
		ep.settingPrefix)
}

// isAlert reports that the other side ended a TLS connection with a reason.
func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func authoritiesOf(request *tls.CertificateRequestInfo) (names []string) {
	for _, encoded := range request.AcceptableCAs {
		var sequence pkix.RDNSequence
		if _, err := asn1.Unmarshal(encoded, &sequence); err == nil {
			var name pkix.Name
			name.FillFromRDNSequence(&sequence)
			names = append(names, nameOf(name))
		}
	}
	return names
}

func nameOf(name pkix.Name) string { return `"` + cmp.Or(name.CommonName, name.String()) + `"` }

// namesOf lists the hosts that a certificate is for.
func namesOf(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	return cmp.Or(some(names), "no host (only the common name "+nameOf(certificate.Subject)+")")
}

func localDate(t time.Time) string { return human.Date(t.Local()) }
func localTime(t time.Time) string { return human.Time(t.Local()) }
