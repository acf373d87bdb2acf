// Package doctor finds out why a cluster or a topic cannot be used.
//
// It goes the way that a client goes, a stage at a time and on connections of its own, and
// where a stage fails it looks at what is there instead. It changes nothing. Credentials go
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
	// gather is how long a check waits for others, so that those of a quick cluster come in order.
	gather = 200 * time.Millisecond
)

// Options say what to examine beyond the cluster, and for how long.
type Options struct {
	Topic string
	// Limit bounds the whole diagnosis; five seconds by default.
	Limit time.Duration
	// Resolver looks up names, unless the settings dial in their own way. The system's by default.
	Resolver *net.Resolver
}

// exam is one diagnosis under way.
type exam struct {
	config.Settings
	Options
	// patience is how long a server may be silent before that counts as its failure.
	patience time.Duration

	report func(Check) // safe for concurrent use
	// over ends with the last check. What is kept open for later stages is closed then.
	over    context.Context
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
	e := &exam{Settings: settings, Options: options, patience: options.Limit / 2, over: working}
	e.report = func(check Check) {
		select {
		case checks <- check:
		case <-collecting.Done():
		}
	}
	// The client's own watch for frozen brokers, at a quarter of its timeout, must not come before ours.
	e.Kafka.Timeout, e.Kafka.ReadOnly, e.Kafka.Discover = 4*options.Limit, true, nil
	go func() {
		defer close(closed)
		e.examine(working)
		close(checks)
		finish()
		e.closing.Wait()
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
				due = time.After(gather)
			}
		case <-due:
			flush()
		case <-ctx.Done():
			return false
		}
	}
}

func (e *exam) examine(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	zooKeeper := sync.OnceValue(func() *visit { return e.enterZooKeeper(ctx, &running) })

	var entry *visit
	if len(e.Kafka.Brokers) > 0 {
		running.Go(func() { zooKeeper() })
		entry = e.enterBootstrap(ctx, &running)
	} else if server := zooKeeper(); server != nil {
		entry = e.enterRegistered(ctx, server.zooKeeper, &running)
	}
	if entry == nil {
		if e.Topic != "" {
			e.report(stageTopic.unknown("Topic %s was not checked, since no broker could be asked.", e.Topic))
		}
		return
	}

	brokers := e.visitAdvertised(ctx, entry, &running)
	controller := sync.OnceValue(func() Check { return e.controllerVerdict(ctx, entry.client) })
	running.Go(func() {
		check := controller()
		e.noteDelays(entry.client)
		e.report(check)
	})
	if e.Topic != "" {
		running.Go(func() { e.examineTopic(ctx, entry, brokers, controller) })
	} else {
		running.Go(func() { e.examineCluster(ctx, entry.client, controller) })
	}
	if server := zooKeeper(); server != nil {
		e.report(sameCluster(ctx, server.zooKeeper, entry.cluster))
	}
}

// closeAtEnd keeps a client open for the later stages.
func (e *exam) closeAtEnd(closeClient func()) {
	e.closing.Go(func() {
		<-e.over.Done()
		closeClient()
	})
}

const waitLonger = "If the link is just slow, 'kwhere doctor --timeout 30s' waits longer."

// noteThrottle reports the first throttle that is seen.
func (e *exam) noteThrottle(throttle kafka.Delay) {
	if !e.throttled.Swap(true) {
		e.report(stageQuota.noted("%s.", throttle).
			then("Raise request_percentage for this user or client id. Until then, 'kwhere doctor --timeout 30s' has time for every check."))
	}
}

func (e *exam) noteDelays(client *kafka.Client) {
	if delays := client.Delays(); len(delays) > 0 {
		e.noteThrottle(delays[0])
	}
}

// silence words a step that got no answer. One that the end of the diagnosis cut short proves nothing.
func (e *exam) silence(verdict Check, since time.Time) Check {
	waited := time.Since(since)
	if e.throttled.Load() {
		verdict.Next = ""
		return verdict.as(Unknown).because("The time ran out after %s, which the throttle may explain.", human.Duration(waited)).outOfTime()
	}
	if waited < e.patience {
		return verdict.as(Unknown).because("The time ran out after %s, which is too soon to tell.", human.Duration(waited)).outOfTime()
	}
	return verdict.because("Nothing came within %s.", human.Duration(waited))
}
