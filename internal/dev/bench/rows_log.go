package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"kwhere/internal/text/human"
)

// jsonValue picks the value out of a record in JSON. Quotes are all that the data has to escape.
func jsonValue() picker {
	var value []byte
	return func(line []byte) []byte {
		_, rest, _ := bytes.Cut(line, []byte(`"value":"`))
		escaped, _, found := bytes.Cut(rest, []byte(`","headers":`))
		if !found {
			return nil
		}
		value = value[:0]
		for _, c := range escaped {
			if c != '\\' {
				value = append(value, c)
			}
		}
		return value
	}
}

func after(marker string) picker {
	return func(line []byte) []byte {
		_, rest, _ := bytes.Cut(line, []byte(marker))
		return rest
	}
}

func (fx *fixtures) dumpCommand(d dataset, flags ...string) command {
	return fx.kwhere(append([]string{"log", "dump", d.dir, "-o", "json"}, flags...)...)
}

func (fx *fixtures) dump(ctx context.Context) ([]result, error) {
	java := func(d dataset) command {
		return fx.javaTool(ctx, "kafka.tools.DumpLogSegments", "--print-data-log", "--files", strings.Join(d.segments(), ","))
	}
	return fx.perCodec(ctx, func(codec string, d dataset) (result, error) {
		// Java is too slow to run twice on all the data, and a pipe would slow its one timed run.
		small, err := fx.dataset(ctx, codec, fx.records()/100)
		if err != nil {
			return result{}, err
		}
		if err := warmUp(ctx, fx.dumpCommand(d).expecting(d.values, jsonValue()),
			java(small).expecting(small.values, after(" payload: "))); err != nil {
			return result{}, err
		}
		ours, theirs, err := fx.alternate(ctx, fx.dumpCommand(d).discarding(), java(d).discarding())
		return faster("`log dump -o json`", ours, "DumpLogSegments", theirs, 12), err
	})
}

func (fx *fixtures) verify(ctx context.Context) ([]result, error) {
	return fx.perCodec(ctx, func(_ string, d dataset) (result, error) {
		// It exits with 0 only if every byte of the segments belongs to a sound batch.
		verify, cat := fx.kwhere("log", "verify", d.dir).discarding(), fx.command("cat", d.segments()...).discarding()
		if err := warmUp(ctx, verify, cat); err != nil {
			return result{}, err
		}
		ours, theirs, err := fx.alternate(ctx, verify, cat)
		return within("`log verify`", ours, "cat", theirs, 3), err
	})
}

func (fx *fixtures) find(ctx context.Context) ([]result, error) {
	var finds []trial
	for _, records := range []int{fx.records(), fx.records() / 100} {
		d, err := fx.dataset(ctx, "none", records)
		if err != nil {
			return nil, err
		}
		find := fx.kwhere("log", "find", d.dir, "--offset", strconv.Itoa(d.middleIndex), "-o", "json")
		finds = append(finds, find.expecting(d.middleValue, jsonValue()))
	}
	large, small, err := fx.alternate(ctx, finds[0], finds[1])
	if err != nil {
		return nil, err
	}
	const noise = 1.2
	return []result{within("`log find`", large, "in "+human.Bytes(int64(fx.mebibytes)<<20/100), small, noise)}, nil
}

// growth compares streaming work on all the data with that on its first tenth.
func (fx *fixtures) growth(ctx context.Context) (results []result, _ error) {
	d, err := fx.dataset(ctx, "none", fx.records())
	if err != nil {
		return nil, err
	}
	for _, work := range []struct {
		name    string
		command func(dataset, ...string) command
	}{{"`log dump -o json`", fx.dumpCommand}, {"`consume --raw`", fx.consumeCommand}} {
		all, tenth, err := fx.alternate(ctx, work.command(d).discarding(), work.command(d, "--to", strconv.Itoa(d.records/10)).discarding())
		if err != nil {
			return results, err
		}
		r := within(work.name+", tenfold data", all, "on a tenth", tenth, 10)
		r.target += fmt.Sprintf(", memory within %.0f%%", 100*(flatMemory-1))
		r.met = r.met && float64(all.memory) <= flatMemory*float64(tenth.memory)
		results = append(results, r)
	}
	return results, nil
}
