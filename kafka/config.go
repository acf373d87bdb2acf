package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"time"

	"kwhere/kafka/internal/wire"
)

// Config says how to reach a cluster.
type Config struct {
	// Brokers are the bootstrap addresses, as host:port.
	Brokers []string
	// Discover, if set, supplies more addresses whenever no known one answers.
	Discover func(ctx context.Context) ([]string, error)
	// ClientID is "kwhere" by default.
	ClientID string
	// Timeout limits each request; ten seconds by default.
	Timeout time.Duration
	// ReadOnly refuses, with [ErrReadOnly], every request that could change the cluster.
	ReadOnly bool
	// ReadOnlyIf, if set, is given each list of brokers that the cluster reports, which precedes
	// every change. Once it returns true, the client is read-only. It may be called concurrently.
	ReadOnlyIf func(brokers []Broker) bool
	// TLS, if set, secures every connection.
	TLS *tls.Config
	// SASL, if set, logs in on every connection.
	SASL *SASL
	// Dial, if set, opens connections in place of a plain TCP dial. TLS still
	// verifies the name in addr, wherever Dial connects to.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// Advice is added to the errors that a program's own options can cure.
	Advice Advice
}

// Advice holds a program's own hints for its users, such as the name of an option. Each may be empty.
type Advice struct {
	// Timeout follows the error for a request that a broker did not answer in time.
	Timeout string
	// HostName follows the error for a certificate that is for other host names.
	HostName string
	// Login follows a broker's rejection of the credentials.
	Login string
}

func (c Config) wire() wire.Config {
	config := wire.Config{
		ClientID: cmp.Or(c.ClientID, "kwhere"),
		Timeout:  cmp.Or(c.Timeout, 10*time.Second),
		ReadOnly: c.ReadOnly,
		TLS:      c.TLS,
		Dial:     c.Dial,
		Advice:   wire.Advice(c.Advice),
	}
	if c.SASL != nil {
		config.SASL = c.SASL.mechanism()
	}
	return config
}
