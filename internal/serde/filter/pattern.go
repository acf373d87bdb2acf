package filter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"unicode/utf8"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// A pattern is a regular expression behind a sieve: Go's regexp reads tens of
// megabytes a second, and bytes.Contains thousands.
type pattern struct {
	re       *regexp.Regexp
	needles  []needle // every match contains one of these; nil if none is known
	complete bool     // finding a needle is a match
	// plainLiteral says that the pattern is text in which only a \u escape can hide a character.
	plainLiteral bool
	bytesAtOnce  int // the longest text that re is given with no way to stop it
}

// A needle is literal text; if folded, it is lower-case ASCII that matches in any case.
type needle struct {
	text   []byte
	folded bool
}

func compilePattern(expr string) (*pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf(`%w; put \ before a character such as ( [ * + that is meant literally`, err)
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &pattern{re: re, needles: needlesOf(tree), bytesAtOnce: maxWorkAtOnce / len(program.Inst)}
	p.complete = p.needles != nil && tree.Op == syntax.OpLiteral && !p.needles[0].folded
	p.plainLiteral = p.complete && !bytes.ContainsAny(p.needles[0].text, "\"\\/\b\f\n\r\t")
	return p, nil
}

func needlesOf(re *syntax.Regexp) (found []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedle(re)
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if needles := needlesOf(sub); shortest(needles) > shortest(found) {
				found = needles
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			needles := needlesOf(sub)
			found = append(found, needles...)
			if needles == nil {
				return nil
			}
		}
	}
	return found
}

func literalNeedle(re *syntax.Regexp) []needle {
	text, folded := []byte(string(re.Rune)), re.Flags&syntax.FoldCase != 0
	// U+FFFD also matches any invalid byte, and a surrogate is written as one.
	if bytes.ContainsRune(text, utf8.RuneError) || folded && !isASCII(text) {
		return nil
	}
	if folded {
		text = bytes.ToLower(text)
	}
	return []needle{{text, folded}}
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

func shortest(needles []needle) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

// mayBeIn is exact unless the needle is folded.
func (n needle) mayBeIn(data []byte) bool {
	if !n.folded {
		return contains(data, n.text)
	}
	first := n.text[0] | 0x20
	for i, c := range data {
		if c|0x20 == first && len(data)-i >= len(n.text) && bytes.EqualFold(data[i:i+len(n.text)], n.text) {
			return true
		}
	}
	// Two letters outside ASCII fold into it: the Kelvin sign and the long s.
	return bytes.Contains(data, []byte("\u212a")) || bytes.Contains(data, []byte("\u017f"))
}

func (p *pattern) matchBytes(ctx context.Context, data []byte) bool {
	if data == nil {
		return false
	}
	for _, n := range p.needles {
		if n.mayBeIn(data) {
			return p.complete || p.run(ctx, data)
		}
	}
	return p.needles == nil && p.run(ctx, data)
}

func (p *pattern) matchHeaders(ctx context.Context, headers []record.Header) bool {
	if len(headers) == 0 {
		return false
	}
	pair := make([]byte, 0, 128)
	for _, h := range headers {
		pair = append(pair[:0], h.Key...)
		if p.matchBytes(ctx, pair) || p.match(ctx, h.Value) {
			return true
		}
		pair = append(append(pair, '='), h.Value...)
		if h.Value != nil && p.match(ctx, pair) {
			return true
		}
		if n, ok := serde.HeaderNumber(h); ok && p.matchNumber(ctx, pair[:len(h.Key)+1], n, h) {
			return true
		}
	}
	return false
}

// matchNumber tries a header's number and, if that is a time, the time, each alone and after the prefix "name=".
func (p *pattern) matchNumber(ctx context.Context, prefix []byte, n int64, h record.Header) bool {
	matchPair := func(pair []byte) bool { return p.matchBytes(ctx, pair) || p.matchBytes(ctx, pair[len(prefix):]) }
	if matchPair(strconv.AppendInt(prefix, n, 10)) {
		return true
	}
	return n > math.MaxInt32 && matchPair(append(prefix, serde.Header(h).Data...))
}

func (p *pattern) matchDecoded(ctx context.Context, d serde.Decoded) bool {
	if d.Converted && d.Kind == serde.Binary {
		return p.match(ctx, hex.AppendEncode([]byte{}, d.Data)) || p.match(ctx, d.Data)
	}
	return d.Converted && p.match(ctx, d.Data)
}

// matchPattern also returns why the key or the value did not decode, if that could matter.
func (f *Filter) matchPattern(ctx context.Context, topic string, r *record.Record) (matched bool, undecoded error) {
	if f.grep.match(ctx, r.Value) || f.grep.match(ctx, r.Key) || f.grep.matchHeaders(ctx, r.Headers) {
		return true, nil
	}
	if f.decoder.MayConvertValue(topic, r) {
		value := f.decoder.Value(ctx, topic, r)
		matched, undecoded = f.grep.matchDecoded(ctx, value), cmp.Or(value.Err, f.grep.doubtOf(ctx, value.Ambiguity))
	}
	if !matched && f.decoder.MayConvertKey(topic, r) {
		key := f.decoder.Key(ctx, topic, r)
		matched, undecoded = f.grep.matchDecoded(ctx, key), cmp.Or(undecoded, key.Err, f.grep.doubtOf(ctx, key.Ambiguity))
	}
	return matched, undecoded
}
