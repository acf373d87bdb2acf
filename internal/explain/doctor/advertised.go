package doctor

import (
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"kwhere/kafka"
)

// reach holds, by broker id, a function that waits for the check of that broker's address.
type reach map[int32]func() Check

func (e *exam) visitAdvertised(ctx context.Context, entry *visit, running *sync.WaitGroup) reach {
	brokers := reach{}
	for _, broker := range entry.cluster.Brokers {
		settle := sync.OnceValue(func() Check {
			check := e.advertised(ctx, entry, broker)
			check.broker = broker.ID
			return check
		})
		brokers[broker.ID] = settle
		running.Go(func() { e.report(settle()) })
	}
	return brokers
}

func (e *exam) advertised(ctx context.Context, entry *visit, broker kafka.Broker) Check {
	v := entry
	if broker.Addr() != entry.addr {
		v = e.brokerVisit(broker.Addr())
		if !v.walkToBroker(ctx) {
			check := unusable(broker.ID, v)
			if isLocal(broker.Host) && !isLocal(entry.host()) && v.hook == nil {
				check = check.because("%s means the client's own machine, not the broker's.", broker.Host)
			}
			return check
		}
	}
	misled := func(where string, args ...any) Check {
		return stageAdvertised.failed("Broker %d advertises %s, which leads to "+where+".", append([]any{broker.ID, v.addr}, args...)...).
			then("Give each broker an address of its own in advertised.listeners, and a port-forward or --rewrite rule of its own if it needs one.")
	}
	if v.cluster.ClusterID != entry.cluster.ClusterID {
		return misled("another cluster").because("There is %s; %s is in %s.", v.describe(), entry.addr, entry.describe())
	}

	check := stageAdvertised.passed("Broker %d answers at %s.", broker.ID, v.addr)
	if len(entry.cluster.Brokers) > 1 {
		twin := slices.IndexFunc(entry.cluster.Brokers, func(b kafka.Broker) bool { return b.ID != broker.ID && b.Addr() == v.addr })
		switch answering, err := brokerAt(ctx, entry.client, broker.ID); {
		case err == nil && answering != broker.ID:
			return misled("broker %d", answering)
		case err != nil && twin >= 0:
			return misled("one broker at most").because("Broker %d advertises the same.", entry.cluster.Brokers[twin].ID)
		case err != nil:
			check = stageAdvertised.passed("The cluster answers at %s, the address of broker %d.", v.addr, broker.ID)
		}
	}
	if v.expiring != nil && v != entry {
		return check.as(Noted).quoting(*v.expiring).then("%s", v.expiring.Next)
	}
	return check
}

// unusable words a visit to an advertised address that stopped short.
func unusable(id int32, v *visit) Check {
	cause := *v.stopped
	if cause.Status == Unknown {
		return stageAdvertised.unknown("Broker %d advertises %s, which could not be checked.", id, v.addr).quoting(cause).outOfTime()
	}
	check := stageAdvertised.failed("Broker %d advertises %s, which does not work from here.", id, v.addr).quoting(cause)
	check.broker = id
	if cause.Stage != stageDNS && cause.Stage != stageTCP {
		return check.then("%s", cause.Next).then("The address comes from the broker's advertised.listeners.")
	}
	return check.then("Unless the broker has just gone down, set its advertised.listeners to an address that clients can reach.").
		then("Behind a port-forward, use --rewrite %s=localhost:PORT.", v.addr)
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

var ownBrokerID = regexp.MustCompile(`^Unexpected broker id, expected (\d+)`)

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
