package e2e

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"kwhere/internal/records"
)

// growth is the moment at which a topic gets more records, once all who follow it have started.
type growth struct {
	starting sync.WaitGroup
	done     chan struct{}
	grown    *referenceLog // nil if writing failed
}

func (c *comparison) followAll(t *testing.T, topic *drawnTopic, questions []question, log referenceLog) {
	g := &growth{done: make(chan struct{})}
	var running sync.WaitGroup
	defer running.Wait()
	defer close(g.done)
	for _, q := range questions {
		c.busy <- struct{}{}
		g.starting.Add(1)
		started := sync.OnceFunc(func() {
			<-c.busy
			g.starting.Done()
		})
		running.Go(func() {
			defer started() // -run may have left it out
			c.run(t, q, func(t *testing.T) (answer, error) {
				return c.follow(t, q, log, func() referenceLog {
					started()
					<-g.done
					if g.grown == nil {
						t.Skip("the topic did not grow")
					}
					return *g.grown
				})
			})
		})
	}
	g.starting.Wait()
	topic.asking.Add(1)
	func() {
		defer topic.asking.Add(-1)
		topic.grow(t)
	}()
	// kcat takes a new leader's lagging offsets for the end, so it judges once the leaders stand still and it agrees with itself.
	grown := topic.readReference(t)
	eventually(t, func() error {
		before := grown
		grown = topic.readReference(t)
		if len(grown.committed) != len(before.committed) || len(grown.uncommitted) != len(before.uncommitted) {
			return errors.New("kcat reads the topic differently each time")
		}
		return nil
	})
	g.grown = &grown
}

// follow asks a question that has no end, and stops it once it has given all the matching records of the grown topic.
// A follower never gives up, so only the whole answer is right.
func (c *comparison) follow(t *testing.T, q question, log referenceLog, grow func() referenceLog) (answer, error) {
	r := c.routeFor(t, q, log)
	start := c.followCommand
	if q.method == throughTail {
		start = c.followScreen
	}
	finish := start(t, q, log, r)
	grown := grow()
	required := log.followed(q, grown)
	got := finish(required)

	allowed := required
	if q.method == throughTail || !got.whole { // the screen starts with a page of older records
		allowed = grown.matches(q)
	}
	if err := errors.Join(got.mistake, checkRecords(q, got.records, allowed), checkNothingMissing(got, required)); err != nil {
		return got, err
	}
	if got.failed || !got.whole && q.condition.healthy() && !log.holdsBack(q) {
		return got, errors.New("it does not call the whole answer whole")
	}
	return got, nil
}

// waitUpTo polls until a state is reached or maxWait has passed. The caller's check then says what is missing.
func waitUpTo(reached func() bool) {
	for deadline := time.Now().Add(maxWait); !reached() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
}

func (c *comparison) followCommand(t *testing.T, q question, log referenceLog, r *route) (finish func(required []javaRecord) answer) {
	command := startKwhere(t, c.consumeArgs(q, log.topic, r)...)
	select {
	case <-r.fetching:
	case <-command.ended:
	case <-time.After(maxWait):
		t.Fatalf("it fetches nothing:\n%s", &command.stderr)
	}
	return func(required []javaRecord) answer {
		waitUpTo(func() bool { return command.hasLines(len(required)) == nil })
		return commandAnswer(t, command.interrupt(t), log.topic)
	}
}

func (c *comparison) followScreen(t *testing.T, q question, log referenceLog, r *route) (finish func(required []javaRecord) answer) {
	browser := c.browser(t, q, log.topic, r)
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	var mu sync.Mutex
	var latest *records.Tail
	startsAgain := false
	following.Go(func() {
		browser.Follow(ctx, func(tail records.Tail) {
			mu.Lock()
			defer mu.Unlock()
			latest, startsAgain = &tail, startsAgain || tail.Bounds.Missing != nil
		})
	})
	shown := func() answer {
		mu.Lock()
		defer mu.Unlock()
		if latest == nil || len(latest.Bounds.Ranges) == 0 {
			return answer{failed: true}
		}
		got := answer{whole: true, said: fmt.Sprintln("trouble:", latest.Trouble)}
		got.add(latest.Rows...)
		got.addUnread(latest.Unread)
		// A tail that lacked a partition starts again from the newest records. What came meanwhile is reached by paging back.
		for w := latest.Window; startsAgain && w.Older; {
			next, err := browser.Extend(ctx, w, true)
			if err != nil || next.Unread != nil {
				break
			}
			got.add(rowsAdded(w.Rows, next.Rows)...)
			w = next
		}
		return got
	}
	waitUpTo(func() bool { return !shown().failed })
	return func(required []javaRecord) answer {
		defer stop()
		waitUpTo(func() bool { return checkNothingMissing(answer{records: shown().records}, required) == nil })
		return shown()
	}
}
