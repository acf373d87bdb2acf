package doctor

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// brokerChecks has, by broker id, a function that waits for the check of that broker's advertised address.
type brokerChecks map[int32]func() Check

// checkAllAdvertised starts a check of each broker's advertised address. entry is the broker that listed them.
func (d *diagnosis) checkAllAdvertised(ctx context.Context, entry *endpoint, running *sync.WaitGroup) brokerChecks {
	brokers := brokerChecks{}
	for _, broker := range entry.cluster.Brokers {
		result := sync.OnceValue(func() Check {
			check := d.checkAdvertised(ctx, entry, broker)
			check.broker = broker.ID
			return check
		})
		brokers[broker.ID] = result
		running.Go(func() { d.report(result()) })
	}
	return brokers
}

// checkAdvertised fails an address that cannot be reached, or that leads to another cluster or another broker.
func (d *diagnosis) checkAdvertised(ctx context.Context, entry *endpoint, broker kafka.Broker) Check {
	ep := entry
	if broker.Addr() != entry.addr {
		ep = d.brokerEndpoint(broker.Addr())
		if !ep.checkBroker(ctx) {
			check := unusableAddress(broker.ID, ep)
			if isLocal(broker.Host) && !isLocal(entry.host()) && ep.customDial == nil {
				check = check.because("%s means the client's own machine, not the broker's.", broker.Host)
			}
			return check
		}
	}
	misrouted := func(where string, args ...any) Check {
		return stageAdvertised.failed("Broker %d advertises %s, which leads to "+where+".", append([]any{broker.ID, ep.addr}, args...)...).
			then("Give each broker an address of its own in advertised.listeners, " +
				"and a port-forward or --rewrite rule of its own if it needs one.")
	}
	if ep.cluster.ClusterID != entry.cluster.ClusterID {
		return misrouted("another cluster").because("There is %s; %s is in %s.", ep.describe(), entry.addr, entry.describe())
	}

	check := stageAdvertised.passed("Broker %d answers at %s.", broker.ID, ep.addr)
	if len(entry.cluster.Brokers) > 1 {
		sameAddr := slices.IndexFunc(entry.cluster.Brokers, func(b kafka.Broker) bool { return b.ID != broker.ID && b.Addr() == ep.addr })
		switch answering, err := brokerAt(ctx, entry.client, broker.ID); {
		case err == nil && answering != broker.ID:
			return misrouted("broker %d", answering)
		case err != nil && sameAddr >= 0:
			return misrouted("one broker at most").because("Broker %d advertises the same.", entry.cluster.Brokers[sameAddr].ID)
		case err != nil:
			check = stageAdvertised.passed("The cluster answers at %s, the address of broker %d.", ep.addr, broker.ID)
		}
	}
	if ep.expiring != nil && ep != entry {
		return check.as(Noted).withEvidenceOf(*ep.expiring).then("%s", ep.expiring.Next)
	}
	return check
}

// unusableAddress is the verdict on an advertised address that did not pass every stage.
func unusableAddress(id int32, ep *endpoint) Check {
	cause := *ep.failure
	if cause.Status == Unknown {
		return stageAdvertised.unknown("Broker %d advertises %s, which could not be checked.", id, ep.addr).
			withEvidenceOf(cause).outOfTime()
	}
	check := stageAdvertised.failed("Broker %d advertises %s, which does not work from here.", id, ep.addr).withEvidenceOf(cause)
	check.broker = id
	if cause.Stage != stageDNS && cause.Stage != stageTCP {
		return check.then("%s", cause.Next).then("The address comes from the broker's advertised.listeners.")
	}
	return check.then("Unless the broker has just gone down, set its advertised.listeners to an address that clients can reach.").
		then("Behind a port-forward, use --rewrite %s=localhost:PORT.", ep.addr)
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

var ownBrokerID = lazyregexp.New(`^Unexpected broker id, expected (\d+)`)

// brokerAt returns the id of the broker that answers at the address that broker id advertises.
// No reply names its sender, but a broker refuses to describe another's settings, and says
// who it is. So this needs DescribeConfigs on the cluster.
func brokerAt(ctx context.Context, c *kafka.Client, id int32) (int32, error) {
	_, err := c.BrokerConfig(ctx, id, "broker.id")
	if err == nil {
		return id, nil
	}
	if refused, ok := errors.AsType[*kafka.Error](err); ok {
		if match := ownBrokerID.FindStringSubmatch(refused.Message); match != nil {
			if other, err := strconv.ParseInt(match[1], 10, 32); err == nil {
				return int32(other), nil
			}
		}
	}
	return kafka.NoBroker, err
}
