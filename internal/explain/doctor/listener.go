package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/zkmeta"
)

// registration is a broker's listener, as ZooKeeper has it.
type registration struct {
	zkmeta.Endpoint
	broker int32
}

// connectRegistered finds a broker through ZooKeeper, as the client does: by the first listener
// that fits the settings and answers. It returns nil if none does.
func (d *diagnosis) connectRegistered(ctx context.Context, client *zkmeta.Client, running *sync.WaitGroup) *endpoint {
	brokers, err := client.Brokers(ctx)
	if err != nil {
		d.report(unreadRegistrations(err))
		return nil
	}
	addrs, verdict := d.fittingAddrs(brokers)
	if len(addrs) == 0 {
		d.report(verdict)
		return nil
	}
	registered := map[string]registration{}
	for _, broker := range brokers {
		for _, endpoint := range broker.Endpoints {
			registered[endpoint.Addr()] = registration{endpoint, broker.ID}
		}
	}

	r := newRace()
	var entry *endpoint
	var tried []string
	for entry == nil && len(addrs) > 0 {
		listener := registered[addrs[0]].Listener
		tried = append(tried, listener)
		addrs = slices.DeleteFunc(addrs, func(addr string) bool {
			if registered[addr].Listener == listener {
				r.start(ctx, d.brokerEndpoint(addr), (*endpoint).checkBroker)
			}
			return registered[addr].Listener == listener
		})
		var timeout <-chan time.Time
		if len(addrs) > 0 {
			timeout = time.After(d.Limit / 5)
		}
		entry = r.next(timeout)
	}
	if entry == nil {
		d.reportUnusable(tried, r.failed, registered)
		return nil
	}
	running.Go(func() { r.rest() })
	d.report(listenerVerdict(registered[entry.addr].Endpoint, tried, brokers))
	entry.reportPassed()
	return entry
}

func unreadRegistrations(err error) Check {
	check := stageListener.failed("The brokers' addresses could not be read from ZooKeeper.").withError(err)
	if errors.Is(err, zkmeta.ErrDenied) {
		return check.then("Give ZooKeeper's credentials, or a broker with -b.")
	}
	return check.then("Give a broker with -b.")
}

// fittingAddrs returns addresses, or why there are none.
func (d *diagnosis) fittingAddrs(brokers []zkmeta.Broker) ([]string, Check) {
	addrs, err := cluster.ListenerAddrs(brokers, d.Settings)
	switch {
	case err == nil:
		return addrs, Check{}
	case len(brokers) == 0:
		return nil, stageListener.failed("No broker is registered in ZooKeeper.").
			then("All are down, or have lost their sessions: see their logs.")
	case len(listenersOf(brokers)) == 0 && brokers[0].Err != nil:
		return nil, unreadRegistrations(brokers[0].Err)
	case d.Listener != "":
		return nil, stageListener.failed("No broker has a listener named %s.", d.Listener).
			because("They have %s.", some(listenersOf(brokers))).then("Give one of those names to --listener.")
	}
	return nil, stageListener.failed("No broker has a listener for %s.", d.SecurityProtocol).
		because("They have %s.", some(listenersOf(brokers))).then("Set security.protocol to fit one, with -X or in the -F file.")
}

func (d *diagnosis) reportUnusable(tried []string, failed []*endpoint, registered map[string]registration) {
	d.report(stageListener.failed("No broker can be used through listener %s.", some(tried)))
	if !slices.ContainsFunc(failed, func(ep *endpoint) bool { return ep.failure.Stage == stageDNS || ep.failure.Stage == stageTCP }) {
		d.reportFailed(failed) // the addresses are good, and the settings are not
		return
	}
	for _, ep := range byAddress(failed) {
		d.report(unusableAddress(registered[ep.addr].broker, ep))
	}
}

func listenerVerdict(chosen zkmeta.Endpoint, tried []string, brokers []zkmeta.Broker) Check {
	check := stageListener.passed("The brokers are reached through listener %s.", labelOf(chosen))
	if before := tried[:slices.Index(tried, chosen.Listener)]; len(before) > 0 {
		check = check.because("%s fits too and comes first, but was not the one to answer.", some(before)).
			then("--listener %s saves trying.", chosen.Listener)
	}
	if all := listenersOf(brokers); len(all) > 1 {
		check = check.because("They have %s.", some(all))
	}
	return check
}

func listenersOf(brokers []zkmeta.Broker) (labels []string) {
	for _, broker := range brokers {
		for _, endpoint := range broker.Endpoints {
			if label := labelOf(endpoint); !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

func labelOf(endpoint zkmeta.Endpoint) string {
	if endpoint.Listener == endpoint.Protocol {
		return endpoint.Listener
	}
	return endpoint.Listener + " (" + endpoint.Protocol + ")"
}
