package output

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/text/safetext"
	"kwhere/kafka/producer"
)

// ProduceResult is the outcome of producing one line. A negative number is unknown.
type ProduceResult struct {
	Line      int
	Offset    int64
	Err       error
	Partition int32
	Status    producer.Status
}

// ResultWriter prints the result of each produced record. It does not use [Printer], whose reflection would cost more for
// each record than sending it does.
type ResultWriter struct {
	lineBuffer
	format  Format
	layout  *resultLayout
	started bool
}

// NewResultWriter returns a writer whose header comes with the first result.
func NewResultWriter(out io.Writer, f Format) *ResultWriter {
	return &ResultWriter{lineBuffer: lineBuffer{out: out}, format: f, layout: resultLayouts[f]}
}

// resultLayout gives the text before each of the four fields, and the widths to align them to the right in.
type resultLayout struct {
	header, unknown string
	before          [4]string
	widths          [4]int
}

var resultLayouts = map[Format]*resultLayout{
	Table: {"PARTITION      OFFSET   STATUS     LINE\n", "-", [4]string{"", "  ", "  ", "  "}, [4]int{9, 10, 7, 7}},
	CSV:   {"partition,offset,status,line,error\n", "", [4]string{"", ",", ",", ","}, [4]int{}},
	JSON:  {"", "null", [4]string{`{"partition":`, `,"offset":`, `,"status":"`, `","line":`}, [4]int{}},
}

// Add buffers the line for one result.
func (w *ResultWriter) Add(result *ProduceResult) error {
	const statusField, blanks = 2, "          "
	layout, out := w.layout, w.buf
	if !w.started {
		out, w.started = append(out, layout.header...), true
	}
	var scratch [20]byte
	for i, n := range [4]int64{int64(result.Partition), result.Offset, 0, int64(result.Line)} {
		var cell []byte
		switch {
		case i == statusField:
			cell = append(scratch[:0], result.Status.String()...)
		case n < 0:
			cell = append(scratch[:0], layout.unknown...)
		default:
			cell = strconv.AppendInt(scratch[:0], n, 10)
		}
		out = append(out, layout.before[i]...)
		out = append(append(out, blanks[:max(layout.widths[i]-len(cell), 0)]...), cell...)
	}
	return w.endLine(appendResultError(out, w.format, result.Err))
}

// appendResultError adds the last field, which a table leaves to standard error.
func appendResultError(out []byte, f Format, err error) []byte {
	switch {
	case f == Table:
		return out
	case f == CSV && err == nil:
		return append(out, ',')
	case f == CSV:
		return fmt.Appendf(out, `,"%s"`, strings.ReplaceAll(safetext.Cell(err.Error()), `"`, `""`))
	case err == nil:
		return append(out, `,"error":null}`...)
	}
	return append(recordjson.AppendText(append(out, `,"error":`...), err.Error()), '}')
}
