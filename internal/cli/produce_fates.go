package cli

import (
	"fmt"
	"strconv"
	"strings"

	"kwhere/internal/records/recordjson"
	"kwhere/kafka/producer"
)

// recordFate is what became of one line. A negative number is unknown.
type recordFate struct {
	line      int
	offset    int64
	err       error
	partition int32
	status    producer.Status // 0 until the record has ended
}

// fateWriter prints the records report. It does without printer, whose
// reflection would cost more for each record than sending it does.
type fateWriter struct {
	lineBuffer
	format  format
	started bool
}

// fateLayouts give the text before each of the four fields, and the widths to align them to the right in.
var fateLayouts = map[format]*struct {
	header, unknown string
	before          [4]string
	widths          [4]int
}{
	tableFormat: {"PARTITION      OFFSET   STATUS     LINE\n", "-", [4]string{"", "  ", "  ", "  "}, [4]int{9, 10, 7, 7}},
	csvFormat:   {"partition,offset,status,line,error\n", "", [4]string{"", ",", ",", ","}, [4]int{}},
	jsonFormat:  {"", "null", [4]string{`{"partition":`, `,"offset":`, `,"status":"`, `","line":`}, [4]int{}},
}

func (w *fateWriter) add(fate *recordFate) error {
	const statusField, blanks = 2, "          "
	layout, out := fateLayouts[w.format], w.buf
	if !w.started {
		out, w.started = append(out, layout.header...), true
	}
	var scratch [20]byte
	for i, n := range [4]int64{int64(fate.partition), fate.offset, 0, int64(fate.line)} {
		var cell []byte
		switch {
		case i == statusField:
			cell = append(scratch[:0], fate.status.String()...)
		case n < 0:
			cell = append(scratch[:0], layout.unknown...)
		default:
			cell = strconv.AppendInt(scratch[:0], n, 10)
		}
		out = append(out, layout.before[i]...)
		out = append(append(out, blanks[:max(layout.widths[i]-len(cell), 0)]...), cell...)
	}
	return w.endLine(appendFateError(out, w.format, fate.err))
}

// appendFateError adds the last field, which a table leaves to standard error.
func appendFateError(out []byte, f format, err error) []byte {
	switch {
	case f == tableFormat:
		return out
	case f == csvFormat && err == nil:
		return append(out, ',')
	case f == csvFormat:
		return fmt.Appendf(out, `,"%s"`, strings.ReplaceAll(csvText(err.Error()), `"`, `""`))
	case err == nil:
		return append(out, `,"error":null}`...)
	}
	return append(recordjson.AppendText(append(out, `,"error":`...), err.Error()), '}')
}
