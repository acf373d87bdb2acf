package kafka

import (
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/xdg-go/scram"

	"kwhere/kafka/internal/wire"
)

// ErrAuthentication says that a broker does not accept the credentials or
// their mechanism, or that no token could be had. Test for it with [errors.Is].
var ErrAuthentication = wire.ErrAuthentication

// SASL is a way to log in. A session that expires is renewed on its connection.
// Printing a SASL shows no credential.
type SASL struct {
	// A function, since fmt would print the fields of a value.
	mechanism func() sasl.Mechanism
}

func newSASL(mechanism sasl.Mechanism) *SASL {
	return &SASL{mechanism: func() sasl.Mechanism { return mechanism }}
}

// Plain sends the password as it is, so use it with [Config.TLS].
func Plain(user, password string) *SASL {
	return newSASL(plain.Mechanism{Username: user, Password: password})
}

// ScramSHA256 logs in with SCRAM-SHA-256.
func ScramSHA256(user, password string) *SASL {
	return newScram("SCRAM-SHA-256", scram.SHA256, user, password)
}

// ScramSHA512 logs in with SCRAM-SHA-512.
func ScramSHA512(user, password string) *SASL {
	return newScram("SCRAM-SHA-512", scram.SHA512, user, password)
}

// Mechanism is the name that brokers know it by, such as "SCRAM-SHA-512". It is empty for nil.
func (s *SASL) Mechanism() string {
	if s == nil {
		return ""
	}
	return s.mechanism().Name()
}

func (s *SASL) String() string { return s.Mechanism() }
