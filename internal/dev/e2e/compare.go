package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	compareSeed      = flag.Uint64("compare.seed", 1, "the comparison's seed; 0 draws one")
	compareQuestions = flag.Int("compare.questions", 200, "how many questions the comparison asks in each mode")
)

const (
	topicsAtOnce = 10
	// Questions that keep a core busy are few at a time, so that no request times out for want of one.
	// Those that mostly wait, for a transaction or for a broker, are many.
	busyAtOnce, waitingAtOnce = 4, 48
	startsWithin              = 250 * time.Millisecond
)

// comparison is one run in one mode.
type comparison struct {
	*cluster
	seed          uint64
	busy, waiting chan struct{}
	companions    []referenceLog

	mu    sync.Mutex
	tally map[condition]*answerCounts
}

type answerCounts struct{ whole, partial, failed, records int }

// ComparisonWithKcat draws topics, questions and conditions from a seed, and compares each answer with what kcat reads.
func (s comparisons) ComparisonWithKcat(t *testing.T) {
	s.needKafka(t, "3.9", "tiered storage")
	needProgram(t, "kcat")
	c := &comparison{
		cluster: s.cluster,
		seed:    cmp.Or(*compareSeed, rand.Uint64N(1e9)+1),
		busy:    make(chan struct{}, busyAtOnce),
		waiting: make(chan struct{}, waitingAtOnce),
		tally:   map[condition]*answerCounts{},
	}
	c.companions = c.writeCompanions(t)
	var running sync.WaitGroup
	slots := make(chan struct{}, topicsAtOnce)
	share := max(1, *compareQuestions/len(topicKinds))
	for number, left := 0, *compareQuestions; left > 0; number++ {
		plan := drawTopic(c.random(number, -1), topicKinds[number%len(topicKinds)])
		questions := min(left, share, plan.maxQuestions)
		left -= questions
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(fmt.Sprintf("topic-%04d", number), func(t *testing.T) { c.checkTopic(t, number, plan, questions) })
		})
	}
	running.Wait()
	t.Log(c.summary())
}

// random gives each topic and each question a stream of its own, so that one can be repeated without the others.
// The two modes draw differently, and so cover more.
func (c *comparison) random(topic, question int) *rand.Rand {
	stream := uint64(topic)<<32 | uint64(question+1)<<1
	if c.kraft() {
		stream++
	}
	return rand.New(rand.NewPCG(c.seed, stream*0x9e3779b97f4a7c15)) // the factor spreads neighbouring streams
}

func (c *comparison) howToRepeat(t *testing.T) string {
	return fmt.Sprintf("go test ./internal/dev/e2e/comparison -run '%s' -compare.seed %d -compare.questions %d",
		t.Name(), c.seed, *compareQuestions)
}

// checkTopic writes a topic and asks its questions. Those whose condition touches the whole topic go in rounds.
// Those that follow come last, since the topic grows for them.
func (c *comparison) checkTopic(t *testing.T, number int, plan topicPlan, questions int) {
	defer func() {
		if t.Failed() {
			t.Logf("the topic is %+v\nrepeat with: %s", plan, c.howToRepeat(t))
		}
	}()
	topic := c.writeTopic(t, plan)
	log := topic.readReference(t)
	topic.checkReference(t, log)

	rounds := map[condition][]question{}
	var following []question
	for i := range questions {
		q := drawQuestion(c.random(number, i), plan, log)
		q.number = i
		switch {
		case q.follow:
			following = append(following, q)
		case q.condition.touchesTopic():
			rounds[q.condition] = append(rounds[q.condition], q)
		default:
			rounds[baseline] = append(rounds[baseline], q)
		}
	}
	for _, cond := range slices.Sorted(maps.Keys(rounds)) {
		topic.during(t, cond, func() {
			var running sync.WaitGroup
			for _, q := range rounds[cond] {
				running.Go(func() {
					defer c.admit(q.mostlyWaits(log))()
					topic.asking.Add(1)
					defer topic.asking.Add(-1)
					c.run(t, q, func(t *testing.T) (answer, error) { return c.ask(t, q, log) })
				})
			}
			running.Wait()
		})
	}
	if len(following) > 0 {
		topic.during(t, plan.followCondition, func() { c.followAll(t, topic, following, log) })
	}
}

// admit waits for a question's turn. One that mostly waits is busy only while it starts.
func (c *comparison) admit(mostlyWaits bool) (done func()) {
	if !mostlyWaits {
		c.busy <- struct{}{}
		return func() { <-c.busy }
	}
	c.waiting <- struct{}{}
	c.busy <- struct{}{}
	idle := sync.OnceFunc(func() { <-c.busy })
	time.AfterFunc(startsWithin, idle)
	return func() {
		idle()
		<-c.waiting
	}
}

// run makes a subtest of a question, so that -run can pick it.
func (c *comparison) run(t *testing.T, q question, ask func(*testing.T) (answer, error)) {
	t.Run(fmt.Sprintf("question-%03d", q.number), func(t *testing.T) {
		defer func() {
			if t.Failed() {
				t.Logf("the question is %s\nrepeat with: %s", q, c.howToRepeat(t))
			}
		}()
		got, err := ask(t)
		if err != nil {
			t.Errorf("%v\n%.1500s", err, got.said)
		}
		c.count(q.condition, got)
	})
}

func (c *comparison) ask(t *testing.T, q question, log referenceLog) (answer, error) {
	ask := c.askCommand
	if q.method != throughCommand {
		ask = c.askScreen
	} else if q.by != nil {
		ask = c.askCount
	}
	route := c.routeFor(t, q, log)
	if q.several {
		log = joinLogs(log, c.companions)
	}
	if q.condition == quota {
		measured := q
		measured.condition = baseline
		got := ask(t, measured, log, route)
		if err := log.check(measured, got); err != nil {
			return got, fmt.Errorf("before the quota was set: %w", err)
		}
		c.fitQuota(t, route)
	}
	got := ask(t, q, log, route)
	return got, log.check(q, got)
}

func (c *comparison) count(cond condition, got answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tally[cond] == nil {
		c.tally[cond] = new(answerCounts)
	}
	c.tally[cond].records += len(got.records)
	switch {
	case got.failed:
		c.tally[cond].failed++
	case got.whole:
		c.tally[cond].whole++
	default:
		c.tally[cond].partial++
	}
}

func (c *comparison) summary() string {
	var lines strings.Builder
	asked := 0
	for _, cond := range slices.Sorted(maps.Keys(c.tally)) {
		counts := c.tally[cond]
		asked += counts.whole + counts.partial + counts.failed
		fmt.Fprintf(&lines, "\n%-22s %6d whole %5d partial %5d failed outright %9d records",
			cond, counts.whole, counts.partial, counts.failed, counts.records)
	}
	return fmt.Sprintf("%d questions with the seed %d%s", asked, c.seed, &lines)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }
