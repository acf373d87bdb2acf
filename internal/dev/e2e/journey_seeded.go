package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	kwherecluster "kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/explain/journey"
	"kwhere/kafka"
)

const seededRecords = 1000

var (
	journeySeed  = flag.Uint64("journey.seed", 1, "the seed of the records that go through Kafka Streams")
	journeyEvery = flag.Int("journey.every", 10, "follow every nth of those records")
)

// open connects kwhere's own client, for the tests that follow too many records to start a process for each.
func (c *cluster) open(t *testing.T) *kwherecluster.Cluster {
	opened, err := kwherecluster.Open(config.Settings{Kafka: kafka.Config{Brokers: c.Brokers, ReadOnly: true, Timeout: maxWait}})
	must(t, err)
	t.Cleanup(opened.Close)
	return opened
}

// sendSeeded writes records in bursts, so that many share a millisecond, a key or a transaction. A fifth is filtered.
func (s journeys) sendSeeded(t *testing.T, topic string, seed uint64) []*kgo.Record {
	random := rand.New(rand.NewPCG(*journeySeed, seed))
	client := s.client(t, kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0))
	outcome := kgo.AbortingFirstErrPromise(client)
	records := make([]*kgo.Record, seededRecords)
	for i := range records {
		kind := []string{"skip", "twice", "plain", "plain", "plain"}[random.IntN(5)]
		records[i] = &kgo.Record{
			Key:   fmt.Appendf(nil, "order-%d", 1000*(seed+1)+random.Uint64N(600)),
			Value: fmt.Appendf(nil, "customer-%d %s %d", 100*(seed+1)+random.Uint64N(40), kind, random.IntN(10_000)),
		}
		client.Produce(t.Context(), records[i], outcome.Promise())
		if random.IntN(3) > 0 { // this is the load's pace, and waits for nothing
			time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		}
	}
	must(t, client.Flush(stepContext(t)))
	must(t, outcome.Err())
	return records
}

// truth has what the application has logged: the input of each output, and the outputs of each input.
type truth struct {
	app     string
	source  map[string]string
	outputs map[string][]string
	written []journey.Origin
}

func (s journeys) readTruth(t *testing.T, client *kafka.Client, app string) truth {
	topology, err := client.Topics(t.Context(), app+"-audit", app+"-customers-repartition", app+"-out")
	must(t, err)
	var ranges []kafka.Range
	for _, topic := range topology.Topics {
		for _, p := range topic.Partitions {
			ranges = append(ranges, kafka.Range{TopicPartition: p.TopicPartition, To: kafka.NoEnd})
		}
	}
	logged := truth{app: app, source: map[string]string{}, outputs: map[string][]string{}}
	for r, err := range client.NewReader(ranges, kafka.ReadOptions{}).Records(stepContext(t)) {
		must(t, err)
		place, source := journey.Place{TopicPartition: r.Batch.TopicPartition, Offset: r.Offset}.String(), string(r.Headers[0].Value)
		logged.source[place], logged.outputs[source] = source, append(logged.outputs[source], place)
		logged.written = append(logged.written, journey.Origin{TopicPartition: r.Batch.TopicPartition, Offset: r.Offset})
	}
	return logged
}

// score counts steps against the truth.
type score struct {
	mu                                      sync.Mutex
	steps, found, certain, likely, noOutput int
	// amongSeveral counts those of wronglyLikely that are shown as one of several.
	amongSeveral         int
	wrong, wronglyLikely []string
}

// add judges one journey. want has the true steps, each as the place of its output.
func (sc *score) add(j journey.Journey, logged truth, want map[string]bool) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.steps += len(want)
	for _, step := range j.Steps[1:] {
		in, out := step.From.String(), step.String()
		if step.Back {
			in, out = out, in
		}
		right := logged.source[out] == in
		switch {
		case step.Outcome == journey.NoOutput:
			sc.noOutput++
			right = len(logged.outputs[in]) == 0
		case step.Record == nil:
			continue
		case step.Certain:
			sc.certain++
		default:
			sc.likely++
		}
		switch {
		case right && want[out]:
			sc.found++
		case right:
		case step.Certain:
			sc.wrong = append(sc.wrong, fmt.Sprintf("%s to %s: %s. %s", in, out, step.Reason(), step.Detail))
		default:
			sc.wronglyLikely = append(sc.wronglyLikely, fmt.Sprintf("%s to %s: %s, %s", in, out, step.Reason(), step.Doubt()))
			if step.Candidates > 1 {
				sc.amongSeveral++
			}
		}
	}
}

func (l truth) after(place string) map[string]bool {
	steps := map[string]bool{}
	for _, out := range l.outputs[place] {
		steps[out] = true
		maps.Copy(steps, l.after(out))
	}
	return steps
}

func (l truth) before(place string) map[string]bool {
	steps := map[string]bool{}
	for ; l.source[place] != ""; place = l.source[place] {
		steps[place] = true
	}
	return steps
}

// seededRun is the inputs of one application that are followed, and what became of all.
type seededRun struct {
	origins []journey.Origin
	logged  truth
}

// checkPurged is for a run whose repartition topic has been emptied, so that each step through it is now one over it.
func (r seededRun) checkPurged(t *testing.T, c *kwherecluster.Cluster) {
	left := truth{app: r.logged.app, source: map[string]string{}, outputs: map[string][]string{}}
	for out, in := range r.logged.source {
		if !strings.Contains(out, "-repartition") {
			in = cmp.Or(r.logged.source[in], in)
			left.source[out], left.outputs[in] = in, append(left.outputs[in], out)
		}
	}
	judge(t, c, r.logged.app+", purged", r.origins[:len(r.origins)/2], left, left.after)
}

// checkSeededRun loads all applications at once, and follows their inputs forwards and some of their outputs back.
func (s journeys) checkSeededRun(t *testing.T, apps ...string) (runs []seededRun) {
	inputs := make([][]*kgo.Record, len(apps))
	var loading sync.WaitGroup
	for i, app := range apps {
		loading.Go(func() { inputs[i] = s.sendSeeded(t, app+"-in", uint64(i)) })
	}
	loading.Wait()
	c := s.open(t)
	for i, app := range apps {
		middle := app + "-customers-repartition"
		s.awaitCommits(t, app, app+"-in", middle)
		var logged truth
		eventually(t, func() error {
			logged = s.readTruth(t, c.Kafka, app)
			return logged.complete(inputs[i])
		})
		var origins []journey.Origin
		for n := 0; n < seededRecords; n += *journeyEvery {
			r := inputs[i][n]
			which := kafka.TopicPartition{Topic: r.Topic, Partition: r.Partition}
			origins = append(origins, journey.Origin{TopicPartition: which, Offset: r.Offset})
		}
		for _, earlier := range runs { // a wrong likely step may lead there
			maps.Copy(logged.source, earlier.logged.source)
			maps.Copy(logged.outputs, earlier.logged.outputs)
		}
		runs = append(runs, seededRun{origins, logged})
		if certain := judge(t, c, app+", forwards", origins, logged, logged.after); certain == 0 && !strings.HasSuffix(app, "plain") {
			t.Errorf("%s has no certain step", app)
		}
		origins = nil
		for n := 0; n < len(logged.written); n += 12 * *journeyEvery {
			if logged.written[n].Topic != middle {
				origins = append(origins, logged.written[n])
			}
		}
		judge(t, c, app+", back", origins, logged, logged.before)
	}
	return runs
}

// complete says whether every input that is not filtered has got to its end.
func (l truth) complete(inputs []*kgo.Record) error {
	for _, r := range inputs {
		var kind string
		_, _ = fmt.Sscan(string(r.Value), new(string), &kind) // as sendSeeded wrote it
		place := fmt.Sprintf("%s-%d @ %d", r.Topic, r.Partition, r.Offset)
		if got := len(l.after(place)); got < map[string]int{"plain": 3, "twice": 4}[kind] {
			return fmt.Errorf("%s (%s) has %d descendants", place, kind, got)
		}
	}
	return nil
}

func judge(
	t *testing.T, c *kwherecluster.Cluster, name string, origins []journey.Origin, logged truth, want func(string) map[string]bool,
) (certain int) {
	const walkers = 4
	var sc score
	var walking sync.WaitGroup
	began := time.Now()
	for first := range walkers {
		walking.Go(func() {
			walker := journey.NewWalker(c, journey.Options{})
			for n := first; n < len(origins); n += walkers {
				j, err := walker.Walk(t.Context(), origins[n], nil)
				if err != nil {
					t.Errorf("the journey of %v: %v", origins[n], err)
					return
				}
				sc.add(j, logged, want(j.Steps[0].String()))
			}
		})
	}
	walking.Wait()
	t.Logf("%s, %d journeys in %v: found %d of %d true steps; %d certain, %d no-output, %d of both wrong; %d likely, %d wrong", name,
		len(origins), time.Since(began).Round(time.Second), sc.found, sc.steps,
		sc.certain, sc.noOutput, len(sc.wrong), sc.likely, len(sc.wronglyLikely))
	if len(sc.wrong) > 0 {
		t.Errorf("%s: wrong, and yet certain: %q", name, sc.wrong[:min(len(sc.wrong), 5)])
	}
	// Of several candidates all but one are wrong, and the machine's pace decides how many inputs share a millisecond and a transaction.
	if n := len(sc.wronglyLikely); n-sc.amongSeveral > max(sc.steps/8, 4) || n > max(sc.steps/3, 8) {
		t.Errorf("%s: these likely steps are wrong, beside %d true ones:\n%s", name, sc.steps, strings.Join(sc.wronglyLikely, "\n"))
	}
	// A few steps are lost to chance, which must not fail a small sample.
	if missed := sc.steps - sc.found; missed > max(sc.steps/20, 3) {
		t.Errorf("%s: %d of %d true steps were missed", name, missed, sc.steps)
	}
	return sc.certain
}
