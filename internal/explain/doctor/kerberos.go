package doctor

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"kwhere/internal/kerberos"
	"kwhere/internal/text/human"
)

// getTicket asks the KDC alone, so that its refusals are told from the broker's.
func (ep *endpoint) getTicket(ctx context.Context) bool {
	if ep.Kerberos == nil {
		return true
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	host, _, _ := net.SplitHostPort(ep.addr)
	ticket, err := ep.Kerberos.Check(ctx, host)
	if refused, ok := errors.AsType[*kerberos.Error](err); ok {
		return ep.stop(stageKerberos.failed("No ticket can be had: %s.", refused.Cause).
			then("%s%s.", strings.ToUpper(refused.Next[:1]), refused.Next[1:]))
	}
	if err != nil {
		return ep.stop(ep.timeoutVerdict(stageKerberos.failed("The KDC does not answer.").
			then("Check the realm's kdc in krb5.conf, and the way to it."), start))
	}
	ep.pass(stageKerberos.passed("%s has a ticket for %s.", ticket.Client, ticket.Service).
		because("It comes from %s, and lasts until %s.", ticket.Source, human.Time(ticket.Expires)))
	return true
}
