package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/termtest"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
)

const (
	floodTopic = "flood"
	floodRate  = 100_000 // records a second
	floodSpan  = 8 * time.Second
	// maxKeyDelay is about where people begin to notice a delay.
	maxKeyDelay = 100 * time.Millisecond
)

// explorer is kwhere on a terminal of 160 by 48.
type explorer struct {
	*termtest.Terminal
	process
}

func (fx *fixtures) explore(ctx context.Context, args ...string) (explorer, error) {
	cmd := fx.kwhere(args...).prepare(ctx)
	terminal, err := termtest.Start(cmd, 160, 48)
	if err != nil {
		return explorer{}, err
	}
	return explorer{terminal, process(cmd.Process.Pid)}, nil
}

// step presses keys, and waits for a text.
func (x explorer) step(text string, keys ...string) error {
	if err := x.Press(keys...); err != nil {
		return err
	}
	_, err := x.WaitFor(text)
	return err
}

// keyResponse times a key from the keyboard to the screen, by opening the help.
func (x explorer) keyResponse() (time.Duration, error) {
	const inHelp = "This screen"
	start := time.Now()
	if err := x.step(inHelp, "?"); err != nil {
		return 0, err
	}
	took := time.Since(start)
	if err := x.Press("esc"); err != nil {
		return 0, err
	}
	_, err := x.WaitUntil("the help to close", func(screen string) bool { return !strings.Contains(screen, inHelp) })
	return took, err
}

// flooded opens the explorer on a cluster of one topic, has start set records flowing, and presses keys meanwhile.
func (fx *fixtures) flooded(ctx context.Context, work string, start func(*sim.Cluster, explorer) error) (_ []result, err error) {
	if err := errors.Join(fx.closeReal(), fx.closeSimulated()); err != nil {
		return nil, err
	}
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := cluster.CreateTopic(floodTopic, 6, nil); err != nil {
		return nil, err
	}
	x, err := fx.explore(ctx, "-b", cluster.Brokers[0])
	if err != nil {
		return nil, err
	}
	defer x.Close()
	if err := x.step(floodTopic); err != nil {
		return nil, err
	}
	if err := start(cluster, x); err != nil {
		return nil, err
	}

	began, before := time.Now(), recordsIn(cluster)
	var responses []time.Duration
	var halfway int64
	for time.Since(began) < floodSpan {
		took, err := x.keyResponse()
		wait.Sleep(ctx, 200*time.Millisecond)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		responses = append(responses, took)
		if time.Since(began) < floodSpan/2 {
			halfway = x.peakMemory()
		}
	}
	rate, memory := float64(recordsIn(cluster)-before)/time.Since(began).Seconds(), x.peakMemory()
	usual, worst := median(responses), slices.Max(responses)
	return []result{{
		work:    fmt.Sprintf("%s %s records a second", work, human.Count(int(rate+500)/1000*1000)),
		ours:    fmt.Sprintf("%s halfway, %s at the end", megabytes(halfway), megabytes(memory)),
		outcome: fmt.Sprintf("a key shows in %s, at worst %s", seconds(usual), seconds(worst)),
		target:  fmt.Sprintf("keys under %s, memory within %.0f%%", seconds(maxKeyDelay), 100*(flatMemory-1)),
		met:     rate > 0.95*floodRate && worst < maxKeyDelay && float64(memory) <= flatMemory*float64(halfway),
	}}, nil
}

func recordsIn(cluster *sim.Cluster) (total int64) {
	for _, p := range cluster.Kafka.PartitionInfos(floodTopic) {
		total += p.HighWatermark
	}
	return total
}

func (fx *fixtures) tail(ctx context.Context) ([]result, error) {
	var sending sync.WaitGroup
	defer sending.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return fx.flooded(ctx, "Tailing", func(cluster *sim.Cluster, x explorer) error {
		if err := x.step("following", "m"); err != nil {
			return err
		}
		client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...),
			kgo.DefaultProduceTopic(floodTopic), kgo.ProducerBatchCompression(kgo.NoCompression()))
		if err != nil {
			return err
		}
		sending.Go(func() { sendSteadily(ctx, client) })
		return x.step(`"customer"`)
	})
}

// sendSteadily closes the client. What fails to be sent shows in the measured rate.
func sendSteadily(ctx context.Context, client *kgo.Client) {
	defer client.Close()
	random, values := rand.New(rand.NewPCG(1, 2)), make([][]byte, 1000)
	for i := range values {
		values[i] = order{id: i, customer: i}.appendJSON(nil, random)
	}
	for start, sent := time.Now(), 0; wait.Sleep(ctx, 10*time.Millisecond); {
		for due := int(time.Since(start).Seconds() * floodRate); sent < due; sent++ {
			value := values[sent%len(values)]
			client.Produce(ctx, &kgo.Record{Key: value[:12], Value: value}, nil)
		}
	}
}

// burst has the producer console send as fast as it can.
func (fx *fixtures) burst(ctx context.Context) ([]result, error) {
	return fx.flooded(ctx, "Bursting", func(_ *sim.Cluster, x explorer) error {
		for _, step := range [][]string{
			{"→ " + floodTopic, "P"}, {"Burst to", "ctrl+r"}, {"This writes 100,000,000", "0", "0", "0", "0", "0", "0", "0", "enter"},
			{"stop burst", "y"}, {"tab edit", "esc"},
		} {
			if err := x.step(step[0], step[1:]...); err != nil {
				return err
			}
		}
		return nil
	})
}
