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

// enterZooKeeper returns a visit to a server that holds Kafka's znodes, or nil.
func (e *exam) enterZooKeeper(ctx context.Context, running *sync.WaitGroup) *visit {
	if e.ZooKeeper.Connect == "" {
		return nil
	}
	ensemble, err := zkmeta.ParseConnect(e.ZooKeeper.Connect)
	if err != nil {
		e.report(stageZooKeeper.failed("ZooKeeper's address is malformed.").citing(err))
		return nil
	}
	r := newRace()
	for _, addr := range slices.Compact(slices.Sorted(slices.Values(ensemble.Servers))) {
		v := &visit{exam: e, addr: addr, hook: e.ZooKeeper.Dial, tls: e.ZooKeeper.TLS, prefix: "zookeeper."}
		r.start(ctx, v, func(v *visit, ctx context.Context) bool { return v.walkToZooKeeper(ctx, ensemble.Chroot) })
	}
	server := r.next(nil)
	if server == nil {
		for _, v := range r.lost {
			v.passed, v.stopped.Stage = nil, stageZooKeeper // the other stages' names are the brokers'
		}
		e.reportLost(r.lost)
		return nil
	}
	running.Go(func() {
		through := byAddress(append(r.rest(), server))
		e.report(ensembleVerdict(through, byAddress(r.lost)))
	})
	found := chrootVerdict(ctx, server.zooKeeper, ensemble)
	e.report(found)
	if found.Status != Passed {
		return nil
	}
	return server
}

func (v *visit) walkToZooKeeper(ctx context.Context, chroot string) bool {
	conn := v.connect(ctx)
	if conn == nil {
		return false
	}
	defer conn.Close()
	start := time.Now()
	attempt, cancel := context.WithTimeout(ctx, v.patience)
	defer cancel()
	var h *handshake
	var err error
	if v.tls != nil {
		h, err = v.handshake(attempt, conn)
	}
	if err == nil {
		err = v.openSession(attempt, chroot)
	}
	if err != nil {
		return v.stop(v.sessionless(ctx, h, err, start))
	}
	if h != nil {
		v.pass(v.secured(h))
	}
	return true
}

func (v *visit) openSession(ctx context.Context, chroot string) (err error) {
	config := v.ZooKeeper
	config.Connect, config.Dial, config.Timeout = v.addr+chroot, v.dialer(), v.Limit
	v.zooKeeper, err = zkmeta.Open(config)
	if err != nil {
		return err
	}
	if _, _, err := v.zooKeeper.Chroot(ctx); !sessionGranted(err) {
		v.closing.Go(v.zooKeeper.Close)
		return err
	}
	v.closeAtEnd(v.zooKeeper.Close)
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

// sessionless finds out why. h is nil without TLS.
func (v *visit) sessionless(ctx context.Context, h *handshake, err error, start time.Time) Check {
	if check, ok := v.distrusted(err); ok {
		return check
	}
	silent := v.silence(stageZooKeeper.failed("%s accepts a connection, but grants no ZooKeeper session.", v.addr).
		then("The server may be frozen, or a proxy in front of it leads nowhere."), start)
	switch seen := v.identify(ctx); {
	case seen.service == kafkaService:
		return stageZooKeeper.failed("%s is Kafka, not ZooKeeper.", v.addr).then("Give a broker with -b. ZooKeeper usually has port 2181.")
	case seen.service == httpService:
		return stageZooKeeper.failed("%s is an HTTP server, not ZooKeeper.", v.addr).then("Use ZooKeeper's clientPort, usually 2181.")
	case seen.tls && v.tls == nil:
		return stageZooKeeper.failed("%s expects TLS, which is not set for ZooKeeper.", v.addr).
			then("Set zookeeper.ssl.client.enable to true, or use the plain clientPort.")
	case seen.service == zooKeeperService && v.tls != nil:
		return stageZooKeeper.failed("%s is ZooKeeper's plaintext port, and the settings ask for TLS.", v.addr).then("Use its secureClientPort.")
	case timedOut(err):
		return silent
	case h != nil && h.request != nil && !h.sent:
		return v.turnedAway(h, err)
	}
	return stageZooKeeper.failed("%s grants no ZooKeeper session.", v.addr).citing(err).then("See that server's log.")
}

func ensembleVerdict(through, lost []*visit) Check {
	if len(lost) > 0 {
		return partly(stageZooKeeper, "ZooKeeper servers", len(through), lost)
	}
	var addrs []string
	for _, v := range through {
		if i := slices.IndexFunc(v.passed, func(c Check) bool { return c.Status == Noted }); i >= 0 {
			note := v.passed[i]
			note.Stage = stageZooKeeper
			return note
		}
		addrs = append(addrs, v.addr)
	}
	return stageZooKeeper.passed("ZooKeeper grants a session at %s.", some(addrs))
}

func chrootVerdict(ctx context.Context, client *zkmeta.Client, given zkmeta.Ensemble) Check {
	chroot, guessed, err := client.Chroot(ctx)
	switch elsewhere := chrootError(err); {
	case elsewhere != nil && len(elsewhere.Found) > 0:
		right := zkmeta.Ensemble{Servers: given.Servers, Chroot: strings.TrimSuffix(elsewhere.Found[0], "/")}
		return stageChroot.failed("There is no Kafka under %s; it is under %s.", cmp.Or(given.Chroot, "/"), some(elsewhere.Found)).then("Use -z %s.", right)
	case elsewhere != nil:
		return stageChroot.failed("There is no Kafka under %s, nor near ZooKeeper's root.", cmp.Or(given.Chroot, "/")).
			then("Copy zookeeper.connect from a broker's settings. A KRaft cluster keeps nothing in ZooKeeper: use -b alone.")
	case err != nil:
		return stageChroot.failed("ZooKeeper does not show where Kafka is.").citing(err)
	case guessed:
		return stageChroot.passed("Kafka's znodes are under %s.", chroot).because("No chroot was given, and the root has none. Other tools need it spelt out.")
	}
	return stageChroot.passed("Kafka's znodes are under %s.", chroot)
}

func sameCluster(ctx context.Context, client *zkmeta.Client, brokers kafka.Topology) Check {
	switch held, err := client.Identity(ctx); {
	case err != nil:
		return stageSameCluster.unknown("ZooKeeper's cluster id could not be read.").citing(err)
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
