package change

import (
	"fmt"

	"kwhere/internal/text/lazyregexp"
)

// InputError says that a request makes no sense on any cluster.
type InputError struct{ error }

// InputErrorf returns an [InputError].
func InputErrorf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

var (
	lineEnd = lazyregexp.New(`\r\n?`)
	// comment also matches kwhere's own notes, those of kafka-consumer-groups.sh,
	// a spreadsheet's hint at the separator, and the fence around a block in Markdown.
	comment = lazyregexp.New(`(?m)^(# .*|// .*|kwhere: .*|(Warning: )?Consumer group '.*|sep=.|\x60{3}\w*)$`)
)

// StripComments prepares a file from which a plan is made. It ends lines with \n and
// empties those that are comments, so that the others keep their numbers.
func StripComments(text []byte) []byte {
	return comment.ReplaceAll(lineEnd.ReplaceAll(text, []byte("\n")), nil)
}
