package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

func (d *diagnosis) brokerEndpoint(addr string) *endpoint {
	return &endpoint{diagnosis: d, addr: addr, customDial: d.Kafka.Dial, tls: d.Kafka.TLS}
}

// checkBroker runs the stages from DNS to a Metadata request, and reports whether all passed.
func (ep *endpoint) checkBroker(ctx context.Context) bool {
	conn := ep.connect(ctx)
	return conn != nil && ep.greet(ctx, conn) && ep.agreeOnSASL() && ep.getTicket(ctx) && ep.logIn(ctx)
}

// greet takes the TLS and Kafka stages together: under TLS 1.3, a client learns only from its
// first read that its certificate was refused.
func (ep *endpoint) greet(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	start := time.Now()
	attempt, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	var h *handshake
	var err error
	if ep.tls != nil {
		h, err = ep.handshake(attempt, conn)
		conn = h
	}
	if err == nil {
		ep.greeting, err = kafka.Greet(attempt, conn, ep.Kafka)
	}
	if err != nil {
		return ep.stop(ep.explainGreetingFailure(ctx, h, err, start))
	}
	if h != nil {
		ep.pass(ep.handshakeVerdict(h))
	}
	if ep.greeting.Controller {
		return ep.stop(ep.controller())
	}
	ep.pass(stageKafka.passed("A Kafka broker answers at %s.", ep.addr))
	if throttle := ep.greeting.Throttle; throttle != nil {
		throttle.Addr = ep.addr // as given, and not where a proxy or a name led
		ep.noteThrottle(*throttle)
	}
	return true
}

// explainGreetingFailure finds out why the TLS handshake or the first Kafka request failed. h is nil without TLS.
func (ep *endpoint) explainGreetingFailure(ctx context.Context, h *handshake, err error, start time.Time) Check {
	if check, ok := ep.explainCertificateError(err); ok {
		return check
	}
	askedForCertificate := h != nil && h.request != nil
	if askedForCertificate && isAlert(err) {
		return ep.explainClientAuthFailure(h, err)
	}
	silent := ep.timeoutVerdict(stageKafka.failed("%s accepts a connection, but does not answer.", ep.addr).
		then("The broker may be frozen or overloaded, or a proxy in front of it leads nowhere."), start)
	if timedOut(err) && silent.Status == Unknown {
		return silent
	}
	if check, ok := ep.explainWrongService(ep.identify(ctx), err); ok {
		return check
	}
	switch {
	case timedOut(err):
		return silent
	case askedForCertificate && hungUp(err):
		return ep.explainClientAuthFailure(h, err)
	case isAlert(err):
		return stageTLS.failed("%s refuses the TLS handshake.", ep.addr).withError(err).
			then("See the broker's log, and its ssl.enabled.protocols and ssl.cipher.suites.")
	case hungUp(err):
		return stageKafka.failed("%s accepts a connection, and closes it without an answer.", ep.addr).
			then("A port-forward or proxy with nothing behind it does that, and so does a broker that is stopping or at max.connections.")
	}
	return stageKafka.failed("What answers at %s is not a Kafka broker.", ep.addr).withError(err).then("Brokers usually have port 9092.")
}

// explainWrongService reports whether err is explained by what the probes found: another service, or another security protocol.
func (ep *endpoint) explainWrongService(seen probeResult, err error) (Check, bool) {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case seen.service == httpService:
		return stageKafka.failed("%s is an HTTP server, not a Kafka broker.", ep.addr).
			then("Check the port: a REST proxy, Connect, a Schema Registry or a web console may be on this one. " +
				"Brokers usually have 9092."), true
	case seen.service == zooKeeperService:
		return stageKafka.failed("%s is ZooKeeper, not a Kafka broker.", ep.addr).
			then("Give it as -z %s%s, and the brokers are found there.", ep.addr, strings.TrimSuffix(seen.chroot, "/")), true
	case seen.greeting.Controller:
		return ep.controller(), true
	case seen.tls && ep.tls == nil:
		return stageTLS.failed("%s expects TLS, and the settings say %s.", ep.addr, ep.protocol()).
			then("Set security.protocol to %s, with -X or in the -F file.", ep.protocolOf(seen)), true
	case seen.service == kafkaService && !seen.tls && ep.tls != nil:
		check := stageTLS.failed("%s is a plaintext port, and the settings say %s.", ep.addr, ep.protocol()).
			because("A broker answers there without TLS. No credential was sent.").
			then("Use the port of the broker's TLS listener, or set security.protocol to %s.", ep.protocolOf(seen))
		if len(seen.greeting.Mechanisms) > 0 {
			check = check.then("The login would then not be encrypted.")
		}
		return check, true
	case notTLS:
		return stageTLS.failed("What answers at %s speaks neither TLS nor Kafka.", ep.addr).then("Check the port."), true
	}
	return Check{}, false
}

func (ep *endpoint) controller() Check {
	return stageKafka.failed("%s is the port of a KRaft controller, which serves no clients.", ep.addr).
		then("Use a broker's listener: one in advertised.listeners that is not among controller.listener.names.")
}

// protocol is the security.protocol in force.
func (ep *endpoint) protocol() string { return protocolName(ep.tls != nil, ep.Kafka.SASL != nil) }

// protocolOf is the security.protocol that fits a listener.
func (ep *endpoint) protocolOf(seen probeResult) string {
	if seen.greeting.NoSASL || len(seen.greeting.Mechanisms) > 0 {
		return protocolName(seen.tls, !seen.greeting.NoSASL)
	}
	return protocolName(seen.tls, ep.Kafka.SASL != nil)
}

func protocolName(tls, sasl bool) string {
	name := "PLAINTEXT"
	if tls {
		name = "SSL"
	}
	if sasl {
		return "SASL_" + name
	}
	return name
}

// describe names the cluster that the endpoint belongs to.
func (ep *endpoint) describe() string {
	return "cluster " + cmp.Or(ep.cluster.ClusterID, "without an id") + ", with " + human.Plural(len(ep.cluster.Brokers), "live broker")
}
