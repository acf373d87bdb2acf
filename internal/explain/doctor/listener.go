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

// enterRegistered finds a broker through ZooKeeper, as the client does: by the first listener
// that fits the settings and answers. It returns nil if none does.
func (e *exam) enterRegistered(ctx context.Context, client *zkmeta.Client, running *sync.WaitGroup) *visit {
	brokers, err := client.Brokers(ctx)
	if err != nil {
		e.report(unreadRegistrations(err))
		return nil
	}
	addrs, verdict := e.fittingAddrs(brokers)
	if len(addrs) == 0 {
		e.report(verdict)
		return nil
	}
	registered := map[string]registration{}
	for _, broker := range brokers {
		for _, endpoint := range broker.Endpoints {
			registered[endpoint.Addr()] = registration{endpoint, broker.ID}
		}
	}

	r := newRace()
	var entry *visit
	var tried []string
	for entry == nil && len(addrs) > 0 {
		listener := registered[addrs[0]].Listener
		tried = append(tried, listener)
		addrs = slices.DeleteFunc(addrs, func(addr string) bool {
			if registered[addr].Listener == listener {
				r.start(ctx, e.brokerVisit(addr), (*visit).walkToBroker)
			}
			return registered[addr].Listener == listener
		})
		var impatience <-chan time.Time
		if len(addrs) > 0 {
			impatience = time.After(e.Limit / 5)
		}
		entry = r.next(impatience)
	}
	if entry == nil {
		e.reportUnusable(tried, r.lost, registered)
		return nil
	}
	running.Go(func() { r.rest() })
	e.report(listenerVerdict(registered[entry.addr].Endpoint, tried, brokers))
	entry.reportPassed()
	return entry
}

func unreadRegistrations(err error) Check {
	check := stageListener.failed("The brokers' addresses could not be read from ZooKeeper.").citing(err)
	if errors.Is(err, zkmeta.ErrDenied) {
		return check.then("Give ZooKeeper's credentials, or a broker with -b.")
	}
	return check.then("Give a broker with -b.")
}

// fittingAddrs returns addresses, or why there are none.
func (e *exam) fittingAddrs(brokers []zkmeta.Broker) ([]string, Check) {
	addrs, err := cluster.ListenerAddrs(brokers, e.Settings)
	switch {
	case err == nil:
		return addrs, Check{}
	case len(brokers) == 0:
		return nil, stageListener.failed("No broker is registered in ZooKeeper.").then("All are down, or have lost their sessions: see their logs.")
	case len(listenersOf(brokers)) == 0 && brokers[0].Err != nil:
		return nil, unreadRegistrations(brokers[0].Err)
	case e.Listener != "":
		return nil, stageListener.failed("No broker has a listener named %s.", e.Listener).
			because("They have %s.", some(listenersOf(brokers))).then("Give one of those names to --listener.")
	}
	return nil, stageListener.failed("No broker has a listener for %s.", e.SecurityProtocol).
		because("They have %s.", some(listenersOf(brokers))).then("Set security.protocol to fit one, with -X or in the -F file.")
}

func (e *exam) reportUnusable(tried []string, lost []*visit, registered map[string]registration) {
	e.report(stageListener.failed("No broker can be used through listener %s.", some(tried)))
	if !slices.ContainsFunc(lost, func(v *visit) bool { return v.stopped.Stage == stageDNS || v.stopped.Stage == stageTCP }) {
		e.reportLost(lost) // the addresses are good, and the settings are not
		return
	}
	for _, v := range byAddress(lost) {
		e.report(unusable(registered[v.addr].broker, v))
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
