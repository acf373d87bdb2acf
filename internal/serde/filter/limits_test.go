package filter

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kwhere/kafka/record"
)

// endsAtLook is a context that ends when it has been asked some number of times.
type endsAtLook struct {
	context.Context
	left atomic.Int64
}

func (c *endsAtLook) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// To the end, this pattern takes minutes on this record.
func TestASlowPatternStopsWithinALargeRecord(t *testing.T) {
	r := &record.Record{Value: append(bytes.Repeat([]byte("a"), 20<<20), "123456789"...)}
	for _, pattern := range []string{`[a-z]{1,500}\d{9}`, `[a-z]{1,500}$`} {
		ctx := &endsAtLook{Context: t.Context()}
		ctx.left.Store(2)
		if compile(t, Query{Grep: pattern}, nil).Match(ctx, origin, r) || ctx.left.Load() >= 0 {
			t.Errorf("%s matched, or ended without a look at the context", pattern)
		}
	}
}

func TestALongTextIsSearchedToItsEnd(t *testing.T) {
	p, _ := compilePattern(`\b\pL.\d{3}$`)
	p.bytesAtOnce = 4
	for text, want := range map[string]bool{"12345 a\xff123": true, "12345 aé123": true, "12345 aé12345": false, "12345aé123": false} {
		if p.matchBytes(t.Context(), []byte(text)) != want {
			t.Errorf("%q gives %v", text, !want)
		}
	}
}

func TestRunawayExpressionsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"def f: 1+f; f":             "64 MiB of memory",
		`def f: . + . | f; "a" | f`: "64 MiB of memory",
		`"x" * 1e8`:                 "64 MiB of memory",
		`{a: [1e8 * "x"]}`:          "64 MiB of memory",
		"def f: f; f":               "20 million steps",
	} {
		if err := expression(t, text).Eval(t.Context(), origin, &samples[0]).Err; !errors.Is(err, ErrLimit) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s ends with %v", text, err)
		}
	}
}

func TestRunawaysDoNotRaiseEachOthersLimit(t *testing.T) {
	// It stops by itself at 1 GiB, so that a fault here cannot exhaust the machine.
	const doubling = `"a" | until(utf8bytelength >= 1073741824; . + .) | length`
	var runs sync.WaitGroup
	for range 3 {
		e := expression(t, doubling)
		runs.Go(func() {
			for range 2 {
				if err := e.Eval(t.Context(), origin, &samples[0]).Err; !errors.Is(err, ErrLimit) {
					t.Errorf("it ends with %v", err)
				}
			}
		})
	}
	runs.Wait()
}

func TestAnExpressionThatKeepsRunningAwayIsGivenUp(t *testing.T) {
	f := compile(t, Query{Where: `def f: . + . | f; "a" | f`}, nil)
	f.where.runaways.Store(maxRunaways - 1)
	if hits(t.Context(), f) != "" || f.where.runaways.Load() != maxRunaways || !errors.Is(f.Err(), ErrLimit) {
		t.Errorf("it ran away %d times, and ends with %v", f.where.runaways.Load(), f.Err())
	}
	if doubts := f.Doubts(); doubts.Failed+doubts.Undecoded != int64(len(samples)) {
		t.Errorf("the doubts are %+v", doubts)
	}
}

func TestALargeDocumentTakesASmallMultipleOfItsSize(t *testing.T) {
	const item = `{"sku":"widget-large-blue","price":40.58,"count":3,"tags":["a","b"],"size":{"w":1,"h":2}},`
	r := &record.Record{Value: []byte(`{"items":[` + strings.Repeat(item, 15e6/len(item)) + `{"sku":"last"}],"id":7}`)}
	for text, times := range map[string]float64{
		".value.id == 7": 0.01, ".value.items | length > 9": 2, `any(.value.items[]; .sku == "last")`: 10,
	} {
		f := compile(t, Query{Where: text}, nil)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		matched := f.Match(t.Context(), origin, r)
		runtime.ReadMemStats(&after)
		if took := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(r.Value)); !matched || took > times {
			t.Errorf("%s gives %v and allocates %.2f times the record: %+v", text, matched, took, f.Doubts())
		}
	}
	if err := expression(t, "..").Eval(t.Context(), origin, r).Err; !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("all of it gives %v", err)
	}
}

func TestCheckedProductsAreThoseOfJQ(t *testing.T) {
	for text, want := range map[string]string{
		`[(1, 2) * (10, 100)]`: "[10,20,100,200]", `1 + 2 * 3 * 4 - 5`: "20", `"ab" * 2`: `"abab"`, `{a: 1} * {b: 2}`: `{"a":1,"b":2}`,
		`def f(x): x * .; 3 | f(2 * 2)`: "12", `"\(2 * 3)"`: `"6"`, `9007199254740993 * 1000000`: "9007199254740993000000",
	} {
		if got := expression(t, text).Eval(t.Context(), origin, &samples[0]); got.Err != nil || string(got.Value().JSON()) != want {
			t.Errorf("%s gives %s, %v", text, got.Value().JSON(), got.Err)
		}
	}
}
