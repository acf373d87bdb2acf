package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"kwhere/kafka"
)

// agreeOnSASL fails the endpoint before any credential is sent, if the listener is known not to take the mechanism.
func (ep *endpoint) agreeOnSASL() bool {
	mechanism, offered := ep.Kafka.SASL.Mechanism(), ep.greeting.Mechanisms
	switch {
	case mechanism == "":
		return true // only a request shows for sure that a login is needed
	case ep.greeting.NoSASL:
		return ep.stop(stageSASL.failed("%s does not use SASL, and the settings say %s.", ep.addr, ep.protocol()).
			because("No credential was sent.").
			then("Use the port of the broker's SASL listener, or set security.protocol to %s.", protocolName(ep.tls != nil, false)))
	case len(offered) > 0 && !slices.Contains(offered, mechanism):
		return ep.stop(ep.withMechanisms(stageSASL.failed("%s does not offer the SASL mechanism %s.", ep.addr, mechanism)).
			then("Set sasl.mechanism to one that it offers."))
	}
	return true
}

func (ep *endpoint) withMechanisms(check Check) Check {
	if len(ep.greeting.Mechanisms) == 0 {
		return check
	}
	return check.because("It offers %s.", strings.Join(slices.Sorted(slices.Values(ep.greeting.Mechanisms)), ", "))
}

// logIn uses the real client to log in and read the brokers, so that what passes here works in the other commands.
func (ep *endpoint) logIn(ctx context.Context) bool {
	config := ep.Kafka
	config.Brokers, config.Dial = []string{ep.addr}, ep.dialer()
	ep.client = kafka.NewClient(config)
	start := time.Now()
	var err error
	ep.cluster, err = ep.client.Brokers(ctx)
	ep.noteDelays(ep.client)
	if err != nil {
		ep.client.Close() // or it would keep trying a wrong password
		return ep.stop(ep.explainMetadataFailure(err, start))
	}
	ep.closeAtEnd(ep.client.Close)
	if mechanism := ep.Kafka.SASL.Mechanism(); mechanism != "" {
		ep.pass(ep.withMechanisms(stageSASL.passed("The login with %s is accepted.", mechanism)))
	}
	return true
}

// explainMetadataFailure decides whether the login or the broker is to blame for a failed Metadata request.
func (ep *endpoint) explainMetadataFailure(err error, start time.Time) Check {
	if unreachable, ok := errors.AsType[*kafka.UnreachableError](err); ok {
		err = cmp.Or(errors.Unwrap(unreachable.Failures[0]), err) // without the address
	}
	mechanism := ep.Kafka.SASL.Mechanism()
	usesPassword := mechanism == "PLAIN" || strings.HasPrefix(mechanism, "SCRAM-")
	switch {
	case errors.Is(err, kafka.ErrStarting):
		return stageKafka.failed("The cluster is starting: %s does not know its brokers yet.", ep.addr).
			then("Try again in a moment. If it lasts, see whether the broker's log names a controller.")
	case timedOut(err) && mechanism != "" && !usesPassword && ep.Kerberos == nil:
		return ep.timeoutVerdict(stageSASL.failed("The login with %s at %s does not finish.", mechanism, ep.addr).
			then("The source of the token may be slow: 'kwhere doctor --timeout 30s' waits longer."), start)
	case timedOut(err):
		return ep.timeoutVerdict(stageKafka.failed("%s is Kafka, but does not name its brokers.", ep.addr).
			then("It may be overloaded: see its log."), start)
	case errors.Is(err, kafka.ErrAuthentication) && usesPassword:
		check := stageSASL.failed("%s refuses the user name or password.", ep.addr).withError(err).then("Check both in sasl.jaas.config.")
		if mechanism != "PLAIN" {
			check = check.then("Each SCRAM mechanism has its own passwords, so the user may have none for %s.", mechanism)
		}
		return ep.withMechanisms(check)
	case errors.Is(err, kafka.ErrAuthentication) && ep.Kerberos != nil:
		return stageSASL.failed("%s refuses a ticket that the KDC gave.", ep.addr).withError(err).
			then("Compare sasl.kerberos.service.name with the broker's principal. Its log names a wrong key or clock.")
	case errors.Is(err, kafka.ErrAuthentication):
		return ep.withMechanisms(stageSASL.failed("The login with %s at %s fails.", mechanism, ep.addr).withError(err).
			then("Check where the token comes from, and the audience and issuer that the broker expects."))
	case mechanism == "" && len(ep.greeting.Mechanisms) > 0:
		return ep.withMechanisms(stageSASL.failed("%s requires a SASL login, and none is set.", ep.addr)).
			then("Set security.protocol to %s, with sasl.mechanism and sasl.jaas.config.", protocolName(ep.tls != nil, true))
	case mechanism == "" && !ep.greeting.NoSASL && hungUp(err):
		return stageKafka.failed("%s is Kafka, but hangs up when asked for its brokers.", ep.addr).
			then("It may require a SASL login: see its log.")
	}
	return stageKafka.failed("%s is Kafka, but does not name its brokers.", ep.addr).withError(err).then("See the broker's log.")
}
