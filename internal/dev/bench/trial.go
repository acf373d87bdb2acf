package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"time"
)

// A digest stands for a set of lines, in any order.
type digest struct {
	lines int
	sum   uint64
}

var digestSeed = maphash.MakeSeed()

func (d *digest) add(line []byte) {
	d.lines++
	d.sum += maphash.Bytes(digestSeed, line)
}

// A picker reduces a line of output to what both programs print, or to nil if it holds none of that.
type picker func(line []byte) []byte

func wholeLine(line []byte) []byte { return line }

// digester digests what is written to it.
type digester struct {
	digest
	pick    picker
	partial []byte
}

func (d *digester) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if line[len(line)-1] != '\n' {
			d.partial = append(d.partial, line...)
			break
		}
		if len(d.partial) > 0 {
			line = append(d.partial, line...)
			d.partial = line[:0]
		}
		if picked := d.pick(line[:len(line)-1]); picked != nil {
			d.add(picked)
		}
	}
	return len(p), nil
}

// A trial does some work once.
type trial func(context.Context) (usage, error)

// discarding runs the command into /dev/null.
func (c command) discarding() trial {
	return func(ctx context.Context) (usage, error) { return c.run(ctx, nil) }
}

// expecting runs the command, and fails unless it prints what is wanted.
func (c command) expecting(want digest, pick picker) trial {
	return func(ctx context.Context) (usage, error) {
		got := digester{pick: pick}
		used, err := c.run(ctx, &got)
		if len(got.partial) > 0 { // kafka-consumer-groups does not end its last line
			fmt.Fprintln(&got)
		}
		if err == nil && (got.digest != want || want.lines == 0) {
			err = fmt.Errorf("%s %q did other work: its %d lines are not the %d expected",
				filepath.Base(c.program), c.args, got.lines, want.lines)
		}
		return used, err
	}
}

// warmUp runs trials without timing them: to check their output, and to warm the caches.
func warmUp(ctx context.Context, trials ...trial) error {
	for _, try := range trials {
		if _, err := try(ctx); err != nil {
			return err
		}
	}
	return nil
}

// alternate runs two trials in turn, and returns the medians of each. A slow trial runs less often than asked, and a very
// quick one more often.
func (fx *fixtures) alternate(ctx context.Context, ours, theirs trial) (our, their usage, err error) {
	const slowRun, quickRun, moreOften = 3 * time.Second, 100 * time.Millisecond, 10
	var runs [2][]usage
	var spent [2]time.Duration
	for round := range moreOften * fx.runs {
		for i, try := range []trial{ours, theirs} {
			if share := spent[i] / time.Duration(fx.runs); share > slowRun || round >= fx.runs && share > quickRun {
				continue
			}
			used, err := try(ctx)
			if err != nil {
				return our, their, err
			}
			runs[i], spent[i] = append(runs[i], used), spent[i]+used.wall
		}
	}
	return medians(runs[0]), medians(runs[1]), nil
}

func medians(runs []usage) usage {
	var walls, cpus []time.Duration
	var memories []int64
	for _, run := range runs {
		walls, cpus, memories = append(walls, run.wall), append(cpus, run.cpu), append(memories, run.memory)
	}
	return usage{median(walls), median(cpus), median(memories)}
}

func median[T ~int64](values []T) T {
	slices.SortFunc(values, cmp.Compare)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
