// Package doctor finds out why a cluster or a topic cannot be used.
//
// It connects as a client does, a stage at a time and on connections of its own. Where a stage
// fails, it probes for what listens there instead. It changes nothing. Credentials go
// only where the settings would send them anyway, and in the same way.
package doctor

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

const (
	defaultLimit = 5 * time.Second
	// batchDelay is how long a check is held back, so that the checks of a quick cluster are reported in order.
	batchDelay = 200 * time.Millisecond
)

// Options say what to examine beyond the cluster, and for how long.
type Options struct {
	Topic string
	// Limit bounds the whole diagnosis; five seconds by default.
	Limit time.Duration
	// Resolver looks up names, unless the settings dial in their own way. The system's by default.
	Resolver *net.Resolver
}

// diagnosis is one call of [Run].
type diagnosis struct {
	config.Settings
	Options
	// stepTimeout is how long a server may be silent before that counts as its failure.
	stepTimeout time.Duration

	report func(Check) // safe for concurrent use
	// done ends after the last check. The clients that were kept open for later stages are closed then.
	done    context.Context
	closing sync.WaitGroup
	// throttled says that a broker has been seen to throttle the client id.
	throttled atomic.Bool
}

// Run calls report with each check as it is settled, on the caller's goroutine. It returns within
// the limit whatever hangs, and at once when ctx ends.
func Run(ctx context.Context, settings config.Settings, options Options, report func(Check)) {
	options.Limit = cmp.Or(max(options.Limit, 0), defaultLimit)
	// The rest of the limit is for a program to start and to end.
	collecting, stop := context.WithTimeout(ctx, options.Limit*92/100)
	defer stop()
	working, finish := context.WithTimeout(collecting, options.Limit*86/100)
	defer finish()

	checks, closed := make(chan Check), make(chan struct{})
	d := &diagnosis{Settings: settings, Options: options, stepTimeout: options.Limit / 2, done: working}
	d.report = func(check Check) {
		select {
		case checks <- check:
		case <-collecting.Done():
		}
	}
	// The client's own watch for frozen brokers, at a quarter of its timeout, must not come before ours.
	d.Kafka.Timeout, d.Kafka.ReadOnly, d.Kafka.Discover = 4*options.Limit, true, nil
	go func() {
		defer close(closed)
		d.examine(working)
		close(checks)
		finish()
		d.closing.Wait()
	}()

	if !collect(collecting, checks, report) && ctx.Err() == nil {
		report(stageTime.failed("The diagnosis did not finish within %s.", human.Duration(options.Limit)).then(waitLonger))
	}
	select {
	case <-closed:
	case <-collecting.Done():
	}
}

// collect reports whether it saw the last check.
func collect(ctx context.Context, checks <-chan Check, report func(Check)) bool {
	var waiting []Check
	var due <-chan time.Time
	flush := func() {
		slices.SortStableFunc(waiting, Compare)
		for _, check := range waiting {
			report(check)
		}
		waiting, due = nil, nil
	}
	defer flush()
	for {
		select {
		case check, open := <-checks:
			if !open {
				return true
			}
			waiting = append(waiting, check)
			if due == nil {
				due = time.After(batchDelay)
			}
		case <-due:
			flush()
		case <-ctx.Done():
			return false
		}
	}
}

// examine connects to one broker, directly or through ZooKeeper, and runs all other checks side by side through it.
func (d *diagnosis) examine(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	zooKeeper := sync.OnceValue(func() *endpoint { return d.connectZooKeeper(ctx, &running) })

	var entry *endpoint
	if len(d.Kafka.Brokers) > 0 {
		running.Go(func() { zooKeeper() })
		entry = d.connectBootstrap(ctx, &running)
	} else if server := zooKeeper(); server != nil {
		entry = d.connectRegistered(ctx, server.zooKeeper, &running)
	}
	if entry == nil {
		if d.Topic != "" {
			d.report(stageTopic.unknown("Topic %s was not checked, since no broker could be asked.", d.Topic))
		}
		return
	}

	brokers := d.checkAllAdvertised(ctx, entry, &running)
	controller := sync.OnceValue(func() Check { return d.controllerVerdict(ctx, entry.client) })
	running.Go(func() {
		check := controller()
		d.noteDelays(entry.client)
		d.report(check)
	})
	if d.Topic != "" {
		running.Go(func() { d.examineTopic(ctx, entry, brokers, controller) })
	} else {
		running.Go(func() { d.examineCluster(ctx, entry.client, controller) })
	}
	if server := zooKeeper(); server != nil {
		d.report(sameCluster(ctx, server.zooKeeper, entry.cluster))
	}
}

// closeAtEnd keeps a client open for the later stages.
func (d *diagnosis) closeAtEnd(closeClient func()) {
	d.closing.Go(func() {
		<-d.done.Done()
		closeClient()
	})
}

const waitLonger = "If the link is just slow, 'kwhere doctor --timeout 30s' waits longer."

// noteThrottle reports the first throttle that is seen.
func (d *diagnosis) noteThrottle(throttle kafka.Delay) {
	if !d.throttled.Swap(true) {
		d.report(stageQuota.noted("%s.", throttle).
			then("Raise request_percentage for this user or client id. Until then, " +
				"'kwhere doctor --timeout 30s' has time for every check."))
	}
}

func (d *diagnosis) noteDelays(client *kafka.Client) {
	if delays := client.Delays(); len(delays) > 0 {
		d.noteThrottle(delays[0])
	}
}

// timeoutVerdict completes the verdict on a step that got no answer. It is unknown, not failed,
// if a throttle or the diagnosis's own time limit may be the cause.
func (d *diagnosis) timeoutVerdict(verdict Check, since time.Time) Check {
	waited := time.Since(since)
	if d.throttled.Load() {
		verdict.Next = ""
		return verdict.as(Unknown).because("The time ran out after %s, which the throttle may explain.", human.Duration(waited)).outOfTime()
	}
	if waited < d.stepTimeout {
		return verdict.as(Unknown).because("The time ran out after %s, which is too soon to tell.", human.Duration(waited)).outOfTime()
	}
	return verdict.because("Nothing came within %s.", human.Duration(waited))
}
