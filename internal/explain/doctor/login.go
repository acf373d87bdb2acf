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

// agreeOnSASL keeps credentials from a listener that is known not to take them.
func (v *visit) agreeOnSASL() bool {
	mechanism, offered := v.Kafka.SASL.Mechanism(), v.greeting.Mechanisms
	switch {
	case mechanism == "":
		return true // only a request shows for sure that a login is needed
	case v.greeting.NoSASL:
		return v.stop(stageSASL.failed("%s does not use SASL, and the settings say %s.", v.addr, v.protocol()).
			because("No credential was sent.").
			then("Use the port of the broker's SASL listener, or set security.protocol to %s.", protocolName(v.tls != nil, false)))
	case len(offered) > 0 && !slices.Contains(offered, mechanism):
		return v.stop(v.withOffer(stageSASL.failed("%s does not offer the SASL mechanism %s.", v.addr, mechanism)).
			then("Set sasl.mechanism to one that it offers."))
	}
	return true
}

func (v *visit) withOffer(check Check) Check {
	switch offered := v.greeting.Mechanisms; {
	case len(offered) == 0:
		return check
	case slices.Equal(offered, []string{"GSSAPI"}):
		return check.because("It offers only GSSAPI (Kerberos), which kwhere does not support.")
	default:
		return check.because("It offers %s.", strings.Join(slices.Sorted(slices.Values(offered)), ", "))
	}
}

// logIn leaves the rest to the real client, so that what passes here works elsewhere.
func (v *visit) logIn(ctx context.Context) bool {
	config := v.Kafka
	config.Brokers, config.Dial = []string{v.addr}, v.dialer()
	v.client = kafka.NewClient(config)
	start := time.Now()
	var err error
	v.cluster, err = v.client.Brokers(ctx)
	v.noteDelays(v.client)
	if err != nil {
		v.client.Close() // or it would keep trying a wrong password
		return v.stop(v.unserved(err, start))
	}
	v.closeAtEnd(v.client.Close)
	if mechanism := v.Kafka.SASL.Mechanism(); mechanism != "" {
		v.pass(v.withOffer(stageSASL.passed("The login with %s is accepted.", mechanism)))
	}
	return true
}

func (v *visit) unserved(err error, start time.Time) Check {
	if unreachable, ok := errors.AsType[*kafka.UnreachableError](err); ok {
		err = cmp.Or(errors.Unwrap(unreachable.Failures[0]), err) // without the address
	}
	mechanism := v.Kafka.SASL.Mechanism()
	usesPassword := mechanism == "PLAIN" || strings.HasPrefix(mechanism, "SCRAM-")
	switch {
	case errors.Is(err, kafka.ErrStarting):
		return stageKafka.failed("The cluster is starting: %s does not know its brokers yet.", v.addr).
			then("Try again in a moment. If it lasts, see whether the broker's log names a controller.")
	case timedOut(err) && mechanism != "" && !usesPassword:
		return v.silence(stageSASL.failed("The login with %s at %s does not finish.", mechanism, v.addr).
			then("The source of the token may be slow: 'kwhere doctor --timeout 30s' waits longer."), start)
	case timedOut(err):
		return v.silence(stageKafka.failed("%s is Kafka, but does not name its brokers.", v.addr).then("It may be overloaded: see its log."), start)
	case errors.Is(err, kafka.ErrAuthentication) && usesPassword:
		check := stageSASL.failed("%s refuses the user name or password.", v.addr).citing(err).then("Check both in sasl.jaas.config.")
		if mechanism != "PLAIN" {
			check = check.then("Each SCRAM mechanism has its own passwords, so the user may have none for %s.", mechanism)
		}
		return v.withOffer(check)
	case errors.Is(err, kafka.ErrAuthentication):
		return v.withOffer(stageSASL.failed("The login with %s at %s fails.", mechanism, v.addr).citing(err).
			then("Check where the token comes from, and the audience and issuer that the broker expects."))
	case mechanism == "" && len(v.greeting.Mechanisms) > 0:
		return v.withOffer(stageSASL.failed("%s requires a SASL login, and none is set.", v.addr)).
			then("Set security.protocol to %s, with sasl.mechanism and sasl.jaas.config.", protocolName(v.tls != nil, true))
	case mechanism == "" && !v.greeting.NoSASL && hungUp(err):
		return stageKafka.failed("%s is Kafka, but hangs up when asked for its brokers.", v.addr).then("It may require a SASL login: see its log.")
	}
	return stageKafka.failed("%s is Kafka, but does not name its brokers.", v.addr).citing(err).then("See the broker's log.")
}
