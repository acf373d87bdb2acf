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

func (e *exam) brokerVisit(addr string) *visit {
	return &visit{exam: e, addr: addr, hook: e.Kafka.Dial, tls: e.Kafka.TLS}
}

// walkToBroker goes as far as the broker's list of brokers.
func (v *visit) walkToBroker(ctx context.Context) bool {
	conn := v.connect(ctx)
	return conn != nil && v.greet(ctx, conn) && v.agreeOnSASL() && v.logIn(ctx)
}

// greet takes the TLS and Kafka stages together: under TLS 1.3, a client learns only from its
// first read that its certificate was refused.
func (v *visit) greet(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	start := time.Now()
	attempt, cancel := context.WithTimeout(ctx, v.patience)
	defer cancel()
	var h *handshake
	var err error
	if v.tls != nil {
		h, err = v.handshake(attempt, conn)
		conn = h
	}
	if err == nil {
		v.greeting, err = kafka.Greet(attempt, conn, v.Kafka)
	}
	if err != nil {
		return v.stop(v.ungreeted(ctx, h, err, start))
	}
	if h != nil {
		v.pass(v.secured(h))
	}
	if v.greeting.Controller {
		return v.stop(v.controller())
	}
	v.pass(stageKafka.passed("A Kafka broker answers at %s.", v.addr))
	if throttle := v.greeting.Throttle; throttle != nil {
		throttle.Addr = v.addr // as given, and not where a proxy or a name led
		v.noteThrottle(*throttle)
	}
	return true
}

// ungreeted finds out why. h is nil without TLS.
func (v *visit) ungreeted(ctx context.Context, h *handshake, err error, start time.Time) Check {
	if check, ok := v.distrusted(err); ok {
		return check
	}
	askedForCertificate := h != nil && h.request != nil
	if askedForCertificate && isAlert(err) {
		return v.turnedAway(h, err)
	}
	silent := v.silence(stageKafka.failed("%s accepts a connection, but does not answer.", v.addr).
		then("The broker may be frozen or overloaded, or a proxy in front of it leads nowhere."), start)
	if timedOut(err) && silent.Status == Unknown {
		return silent
	}
	if check, ok := v.mistaken(v.identify(ctx), err); ok {
		return check
	}
	switch {
	case timedOut(err):
		return silent
	case askedForCertificate && hungUp(err):
		return v.turnedAway(h, err)
	case isAlert(err):
		return stageTLS.failed("%s refuses the TLS handshake.", v.addr).citing(err).
			then("See the broker's log, and its ssl.enabled.protocols and ssl.cipher.suites.")
	case hungUp(err):
		return stageKafka.failed("%s accepts a connection, and hangs up without a word.", v.addr).
			then("A port-forward or proxy with nothing behind it does that, and so does a broker that is stopping or at max.connections.")
	}
	return stageKafka.failed("What answers at %s is not a Kafka broker.", v.addr).citing(err).then("Brokers usually have port 9092.")
}

// mistaken words a sighting that explains err.
func (v *visit) mistaken(seen sighting, err error) (Check, bool) {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case seen.service == httpService:
		return stageKafka.failed("%s is an HTTP server, not a Kafka broker.", v.addr).
			then("Check the port: a REST proxy, Connect, a Schema Registry or a web console may be on this one. Brokers usually have 9092."), true
	case seen.service == zooKeeperService:
		return stageKafka.failed("%s is ZooKeeper, not a Kafka broker.", v.addr).
			then("Give it as -z %s%s, and the brokers are found there.", v.addr, strings.TrimSuffix(seen.chroot, "/")), true
	case seen.greeting.Controller:
		return v.controller(), true
	case seen.tls && v.tls == nil:
		return stageTLS.failed("%s expects TLS, and the settings say %s.", v.addr, v.protocol()).
			then("Set security.protocol to %s, with -X or in the -F file.", v.protocolOf(seen)), true
	case seen.service == kafkaService && !seen.tls && v.tls != nil:
		check := stageTLS.failed("%s is a plaintext port, and the settings say %s.", v.addr, v.protocol()).
			because("A broker answers there without TLS. No credential was sent.").
			then("Use the port of the broker's TLS listener, or set security.protocol to %s.", v.protocolOf(seen))
		if len(seen.greeting.Mechanisms) > 0 {
			check = check.then("The login would then not be encrypted.")
		}
		return check, true
	case notTLS:
		return stageTLS.failed("What answers at %s speaks neither TLS nor Kafka.", v.addr).then("Check the port."), true
	}
	return Check{}, false
}

func (v *visit) controller() Check {
	return stageKafka.failed("%s is the port of a KRaft controller, which serves no clients.", v.addr).
		then("Use a broker's listener: one in advertised.listeners that is not among controller.listener.names.")
}

// protocol is the security.protocol in force.
func (v *visit) protocol() string { return protocolName(v.tls != nil, v.Kafka.SASL != nil) }

// protocolOf is the security.protocol that fits a listener.
func (v *visit) protocolOf(seen sighting) string {
	if seen.greeting.NoSASL || len(seen.greeting.Mechanisms) > 0 {
		return protocolName(seen.tls, !seen.greeting.NoSASL)
	}
	return protocolName(seen.tls, v.Kafka.SASL != nil)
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

// describe names the cluster that a visit has reached.
func (v *visit) describe() string {
	return "cluster " + cmp.Or(v.cluster.ClusterID, "without an id") + ", with " + human.Plural(len(v.cluster.Brokers), "live broker")
}
