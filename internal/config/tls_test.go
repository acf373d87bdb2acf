package config

import (
	"strings"
	"testing"

	"kwhere/internal/config/tlscheck"
	"kwhere/internal/dev/certtest"
)

func TestEachWayToGiveCertificates(t *testing.T) {
	authority := certtest.NewAuthority(t, "ours")
	client, server := authority.Issue(t, "alice"), authority.Issue(t, "broker", "a.test")
	continued := func(pem string) string { return strings.ReplaceAll(strings.TrimSpace(pem), "\n", " \\\n") + "\n" }
	for _, text := range []string{
		"ssl.truststore.location=ca.pem\nssl.keystore.location=both.pem",
		"ssl.ca.location=handed/authorities\nssl.key.location=key.pem\nssl.certificate.location=certificate.pem",
		"ssl.truststore.certificates=" + continued(authority.CertificatePEM()) + "ssl.keystore.key=" + continued(client.KeyPEM()) +
			"ssl.keystore.certificate.chain=" + continued(client.CertificatePEM()),
	} {
		inNewHome(t, map[string]string{
			"handed/client": "security.protocol=SSL\n" + text, "handed/both.pem": client.CertificatePEM() + client.KeyPEM(),
			"handed/ca.pem": authority.CertificatePEM(), "handed/authorities/ours.crt": authority.CertificatePEM(),
			"key.pem": client.KeyPEM(), "certificate.pem": client.CertificatePEM(),
		})
		s := resolved(t, Flags{Properties: "handed/client"})
		check(t, certtest.Handshake(t, tlscheck.For(s.Kafka.TLS, "a.test:1"), server))
		if own := s.Kafka.TLS.Certificates; len(own) != 1 || !own[0].Leaf.Equal(client.Certificate) || len(s.Notes) > 0 {
			t.Errorf("%.40s gives %d certificates and the notes %q", text, len(own), s.Notes)
		}
	}
}

func TestOnlyWhatIsTurnedOffGoesUnchecked(t *testing.T) {
	authority := certtest.NewAuthority(t, "ours")
	misnamed, foreign := authority.Issue(t, "b", "b.test"), certtest.NewAuthority(t, "theirs").Issue(t, "a", "a.test")
	inNewHome(t, map[string]string{"ca.pem": authority.CertificatePEM()})
	for setting, accepted := range map[string][2]bool{
		"client.id=a": {false, false},
		"ssl.endpoint.identification.algorithm=HTTPS": {false, false},
		"ssl.endpoint.identification.algorithm=":      {true, false},
		"ssl.endpoint.identification.algorithm=none":  {true, false},
		"enable.ssl.certificate.verification=false":   {true, true},
	} {
		s := resolved(t, Flags{Overrides: []string{"security.protocol=SSL", "ssl.ca.location=ca.pem", setting}})
		config := tlscheck.For(s.Kafka.TLS, "a.test:1")
		if got := [2]bool{certtest.Handshake(t, config, misnamed) == nil, certtest.Handshake(t, config, foreign) == nil}; got != accepted {
			t.Errorf("%s accepts a wrong name and a wrong authority: %v, want %v", setting, got, accepted)
		}
	}
}
