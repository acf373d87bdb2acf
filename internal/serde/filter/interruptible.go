package filter

import (
	"context"
	"io"
	"unicode/utf8"
)

// maxWorkAtOnce bounds the bytes times the instructions of a pattern that are tried without a look at the context.
// Go's regexp takes up to about 10 ns for each.
const maxWorkAtOnce = 1 << 21

// run is regexp's Match, but soon says false once ctx has ended.
func (p *pattern) run(ctx context.Context, data []byte) bool {
	if len(data) <= p.bytesAtOnce {
		return ctx.Err() == nil && p.re.Match(data)
	}
	text := interruptibleText{ctx: ctx, data: data, every: p.bytesAtOnce}
	// To the pattern an interruption looks like the end of the text, which $ would match.
	return p.re.MatchReader(&text) && ctx.Err() == nil
}

// interruptibleText ends early when its context does.
type interruptibleText struct {
	ctx         context.Context
	data        []byte
	every, left int // characters between looks at the context, and until the next
}

func (t *interruptibleText) ReadRune() (r rune, size int, err error) {
	t.left--
	if t.left < 0 {
		t.left, err = t.every, t.ctx.Err()
	}
	if err != nil || len(t.data) == 0 {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(t.data)
	t.data = t.data[size:]
	return r, size, nil
}
