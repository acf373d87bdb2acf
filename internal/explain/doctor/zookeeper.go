package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"kwhere/kafka"
	"kwhere/zkmeta"
)

// connectZooKeeper returns the first server that answers, if it holds Kafka's znodes, or else nil.
func (d *diagnosis) connectZooKeeper(ctx context.Context, running *sync.WaitGroup) *endpoint {
	if d.ZooKeeper.Connect == "" {
		return nil
	}
	ensemble, err := zkmeta.ParseConnect(d.ZooKeeper.Connect)
	if err != nil {
		d.report(stageZooKeeper.failed("ZooKeeper's address is malformed.").withError(err))
		return nil
	}
	r := newRace()
	for _, addr := range slices.Compact(slices.Sorted(slices.Values(ensemble.Servers))) {
		ep := &endpoint{diagnosis: d, addr: addr, customDial: d.ZooKeeper.Dial, tls: d.ZooKeeper.TLS, settingPrefix: "zookeeper."}
		r.start(ctx, ep, func(ep *endpoint, ctx context.Context) bool { return ep.checkZooKeeper(ctx, ensemble.Chroot) })
	}
	server := r.next(nil)
	if server == nil {
		for _, ep := range r.failed {
			ep.passed, ep.failure.Stage = nil, stageZooKeeper // the other stages' names are the brokers'
		}
		d.reportFailed(r.failed)
		return nil
	}
	running.Go(func() {
		working := byAddress(append(r.rest(), server))
		d.report(ensembleVerdict(working, byAddress(r.failed)))
	})
	found := chrootVerdict(ctx, server.zooKeeper, ensemble)
	d.report(found)
	if found.Status != Passed {
		return nil
	}
	return server
}

func (ep *endpoint) checkZooKeeper(ctx context.Context, chroot string) bool {
	conn := ep.connect(ctx)
	if conn == nil {
		return false
	}
	defer conn.Close()
	start := time.Now()
	attempt, cancel := context.WithTimeout(ctx, ep.stepTimeout)
	defer cancel()
	var h *handshake
	var err error
	if ep.tls != nil {
		h, err = ep.handshake(attempt, conn)
	}
	if err == nil {
		err = ep.openSession(attempt, chroot)
	}
	if err != nil {
		return ep.stop(ep.explainSessionFailure(ctx, h, err, start))
	}
	if h != nil {
		ep.pass(ep.handshakeVerdict(h))
	}
	return true
}

func (ep *endpoint) openSession(ctx context.Context, chroot string) (err error) {
	config := ep.ZooKeeper
	config.Connect, config.Dial, config.Timeout = ep.addr+chroot, ep.dialer(), ep.Limit
	ep.zooKeeper, err = zkmeta.Open(config)
	if err != nil {
		return err
	}
	if _, _, err := ep.zooKeeper.Chroot(ctx); !sessionGranted(err) {
		ep.closing.Go(ep.zooKeeper.Close)
		return err
	}
	ep.closeAtEnd(ep.zooKeeper.Close)
	return nil
}

// sessionGranted reports that a call's outcome is ZooKeeper's own answer.
func sessionGranted(err error) bool {
	return err == nil || chrootError(err) != nil || errors.Is(err, zkmeta.ErrDenied)
}

func chrootError(err error) *zkmeta.ChrootError {
	elsewhere, _ := errors.AsType[*zkmeta.ChrootError](err)
	return elsewhere
}

// explainSessionFailure finds out why a server granted no ZooKeeper session. h is nil without TLS.
func (ep *endpoint) explainSessionFailure(ctx context.Context, h *handshake, err error, start time.Time) Check {
	if check, ok := ep.explainCertificateError(err); ok {
		return check
	}
	silent := ep.timeoutVerdict(stageZooKeeper.failed("%s accepts a connection, but grants no ZooKeeper session.", ep.addr).
		then("The server may be frozen, or a proxy in front of it leads nowhere."), start)
	switch seen := ep.identify(ctx); {
	case seen.service == kafkaService:
		return stageZooKeeper.failed("%s is Kafka, not ZooKeeper.", ep.addr).then("Give a broker with -b. ZooKeeper usually has port 2181.")
	case seen.service == httpService:
		return stageZooKeeper.failed("%s is an HTTP server, not ZooKeeper.", ep.addr).then("Use ZooKeeper's clientPort, usually 2181.")
	case seen.tls && ep.tls == nil:
		return stageZooKeeper.failed("%s expects TLS, which is not set for ZooKeeper.", ep.addr).
			then("Set zookeeper.ssl.client.enable to true, or use the plain clientPort.")
	case seen.service == zooKeeperService && ep.tls != nil:
		return stageZooKeeper.failed("%s is ZooKeeper's plaintext port, and the settings ask for TLS.", ep.addr).
			then("Use its secureClientPort.")
	case timedOut(err):
		return silent
	case h != nil && h.request != nil && !h.sent:
		return ep.explainClientAuthFailure(h, err)
	}
	return stageZooKeeper.failed("%s grants no ZooKeeper session.", ep.addr).withError(err).then("See that server's log.")
}

func ensembleVerdict(working, failed []*endpoint) Check {
	if len(failed) > 0 {
		return partlyUsable(stageZooKeeper, "ZooKeeper servers", len(working), failed)
	}
	var addrs []string
	for _, ep := range working {
		if i := slices.IndexFunc(ep.passed, func(c Check) bool { return c.Status == Noted }); i >= 0 {
			note := ep.passed[i]
			note.Stage = stageZooKeeper
			return note
		}
		addrs = append(addrs, ep.addr)
	}
	return stageZooKeeper.passed("ZooKeeper grants a session at %s.", some(addrs))
}

func chrootVerdict(ctx context.Context, client *zkmeta.Client, given zkmeta.Ensemble) Check {
	chroot, guessed, err := client.Chroot(ctx)
	switch elsewhere := chrootError(err); {
	case elsewhere != nil && len(elsewhere.Found) > 0:
		right := zkmeta.Ensemble{Servers: given.Servers, Chroot: strings.TrimSuffix(elsewhere.Found[0], "/")}
		return stageChroot.failed("There is no Kafka under %s; it is under %s.", cmp.Or(given.Chroot, "/"), some(elsewhere.Found)).
			then("Use -z %s.", right)
	case elsewhere != nil:
		return stageChroot.failed("There is no Kafka under %s, nor near ZooKeeper's root.", cmp.Or(given.Chroot, "/")).
			then("Copy zookeeper.connect from a broker's settings. A KRaft cluster keeps nothing in ZooKeeper: use -b alone.")
	case err != nil:
		return stageChroot.failed("ZooKeeper does not show where Kafka is.").withError(err)
	case guessed:
		return stageChroot.passed("Kafka's znodes are under %s.", chroot).
			because("No chroot was given, and the root has none. Other tools need it spelt out.")
	}
	return stageChroot.passed("Kafka's znodes are under %s.", chroot)
}

func sameCluster(ctx context.Context, client *zkmeta.Client, brokers kafka.Topology) Check {
	switch held, err := client.Identity(ctx); {
	case err != nil:
		return stageSameCluster.unknown("ZooKeeper's cluster id could not be read.").withError(err)
	case held.ClusterID == "" || brokers.ClusterID == "":
		return stageSameCluster.unknown("ZooKeeper or the brokers have no cluster id to compare.")
	case held.ClusterID != brokers.ClusterID:
		return stageSameCluster.failed("ZooKeeper and the brokers belong to different clusters.").
			because("ZooKeeper holds cluster %s, and the brokers are in %s.", held.ClusterID, brokers.ClusterID).
			then("Copy zookeeper.connect, with its chroot, from these brokers' settings, or leave out one of -b and -z.")
	case held.KRaft:
		return stageSameCluster.noted("A KRaft controller has taken this cluster over from ZooKeeper.").
			then("Once the migration is finished, ZooKeeper is out of date: use -b alone.")
	}
	return stageSameCluster.passed("ZooKeeper and the brokers belong to one cluster.")
}
