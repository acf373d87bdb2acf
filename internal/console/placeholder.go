package console

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// PlaceholderHelp lists the placeholders in one line.
const PlaceholderHelp = "{seq} {uuid} {now} {time} {int:1..100} {pick:a|b|c} {key}"

// DefaultRandomKeys is how many numbers {key} is drawn from unless a draft says.
const DefaultRandomKeys = 10

// maxPlaceholderSize keeps the search for a closing brace short.
const maxPlaceholderSize = 4096

// A Draw fixes the value of every placeholder of one record, so that a preview and a send agree.
type Draw struct {
	Sequence int64
	Now      time.Time
	seed     [2]uint64
}

// NewDraw has new random values.
func NewDraw(sequence int64) Draw {
	return Draw{Sequence: sequence, Now: time.Now(), seed: [2]uint64{rand.Uint64(), rand.Uint64()}}
}

// Span is where a placeholder is in a text, with its braces.
type Span struct {
	Start, End int
	// Escaped marks {!name}, which stands for the text {name}.
	Escaped bool
}

// Placeholders finds the known names in braces. All other braces are text, and so is {{name}}, which other tools' templates use.
func Placeholders(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at := 0; ; {
			next := strings.IndexByte(text[at:], '{')
			if next < 0 {
				return
			}
			start := at + next
			at = start + 1
			size := placeholderSize(text[at:min(at+maxPlaceholderSize, len(text))])
			if size == 0 || start > 0 && text[start-1] == '{' {
				continue
			}
			at += size
			if !yield(Span{start, at, text[start+1] == '!'}) {
				return
			}
		}
	}
}

// placeholderSize is the length of what follows an opening brace, up to and with the closing one, or 0.
func placeholderSize(text string) int {
	unescaped := strings.TrimLeft(text, "!")
	for _, start := range [...]string{"seq}", "key}", "time}", "now}", "uuid}", "uuid:", "int:", "pick:"} {
		if !strings.HasPrefix(unescaped, start) {
			continue
		}
		if end := strings.IndexAny(text, "{}\n"); end >= 0 && text[end] == '}' {
			return end + 1
		}
	}
	return 0
}

// Escape returns text that is sent as it is now, whatever braces it has.
func Escape(text string) string {
	var escaped strings.Builder
	at := 0
	for span := range Placeholders(text) {
		escaped.WriteString(text[at:span.Start+1] + "!")
		at = span.Start + 1
	}
	if at == 0 {
		return text
	}
	return escaped.String() + text[at:]
}

// A piece is literal text, and the placeholder that follows it, if any.
type piece struct {
	literal string
	source  string // the placeholder as it was typed
	fill    func(out []byte, d Draw) []byte
}

// A pattern is text, cut at its placeholders.
type pattern []piece

func (p pattern) isConstant() bool { return len(p) == 1 }

// fill never returns nil, which would be Kafka's null.
func (p pattern) fill(d Draw) []byte {
	size := 0
	for _, piece := range p {
		size += len(piece.literal) + 2*len(piece.source)
	}
	out := make([]byte, 0, size)
	for _, piece := range p {
		out = append(out, piece.literal...)
		if piece.fill != nil {
			out = piece.fill(out, d)
		}
	}
	return out
}

// patternParser reads the texts of one record.
type patternParser struct {
	randomKeys int
	seen       map[string]int
	// pieces are those with a placeholder. One that has the same value throughout a record is there once.
	pieces  []piece
	escaped string // the first escaped placeholder
}

func (p *patternParser) parse(text string) (parsed pattern, _ error) {
	var literal strings.Builder
	at := 0
	for span := range Placeholders(text) {
		source := text[span.Start:span.End]
		literal.WriteString(text[at:span.Start])
		at = span.End
		if span.Escaped {
			literal.WriteString("{" + source[2:])
			if p.escaped == "" {
				p.escaped = source
			}
			continue
		}
		fill, err := p.filler(source)
		if err != nil {
			return nil, fmt.Errorf("%.40s: %w; {!%.20s is sent as text", source, err, source[1:])
		}
		parsed = append(parsed, piece{literal.String(), source, fill})
		if p.seen[source] == 0 || strings.HasPrefix(source, "{int:") || strings.HasPrefix(source, "{pick:") {
			p.pieces = append(p.pieces, parsed[len(parsed)-1])
		}
		p.seen[source]++
		literal.Reset()
	}
	return append(parsed, piece{literal: literal.String() + text[at:]}), nil
}

var saltSeed = maphash.MakeSeed()

// randomFor gives a placeholder its own numbers, which do not change when the text around it is edited.
func randomFor(source string, occurrence int) func(Draw) *rand.Rand {
	salt := maphash.String(saltSeed, source+strconv.Itoa(occurrence))
	return func(d Draw) *rand.Rand { return rand.New(rand.NewPCG(d.seed[0]^salt, d.seed[1]+salt)) }
}

func (p *patternParser) filler(source string) (func([]byte, Draw) []byte, error) {
	name, argument, _ := strings.Cut(source[1:len(source)-1], ":")
	shared, own := randomFor(source, 0), randomFor(source, p.seen[source])
	switch name {
	case "seq":
		return func(out []byte, d Draw) []byte { return strconv.AppendInt(out, d.Sequence, 10) }, nil
	case "time":
		return func(out []byte, d Draw) []byte { return strconv.AppendInt(out, d.Now.UnixMilli(), 10) }, nil
	case "now":
		return func(out []byte, d Draw) []byte { return d.Now.UTC().AppendFormat(out, "2006-01-02T15:04:05.000Z") }, nil
	case "uuid":
		return func(out []byte, d Draw) []byte { return appendUUID(out, shared(d)) }, nil
	case "key":
		return between(1, int64(p.randomKeys), shared), nil
	case "pick":
		choices := strings.Split(argument, "|")
		if len(choices) < 2 {
			return nil, errors.New("put | between the choices, as in {pick:new|paid}")
		}
		return func(out []byte, d Draw) []byte { return append(out, choices[own(d).IntN(len(choices))]...) }, nil
	}
	first, last, _ := strings.Cut(argument, "..")
	low, lowErr := strconv.ParseInt(first, 10, 64)
	high, highErr := strconv.ParseInt(last, 10, 64)
	if lowErr != nil || highErr != nil || low > high {
		return nil, errors.New("give the lowest and the highest whole number, as in {int:1..100}")
	}
	return between(low, high, own), nil
}

func between(low, high int64, random func(Draw) *rand.Rand) func([]byte, Draw) []byte {
	count := uint64(high-low) + 1
	return func(out []byte, d Draw) []byte {
		if count == 0 { // all 64 bits
			return strconv.AppendInt(out, int64(random(d).Uint64()), 10)
		}
		return strconv.AppendInt(out, low+int64(random(d).Uint64N(count)), 10)
	}
}

// appendUUID writes version 4: random but for the bits of the version and the variant.
func appendUUID(out []byte, random *rand.Rand) []byte {
	b := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, random.Uint64()), random.Uint64())
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Appendf(out, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
