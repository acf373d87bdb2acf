package recordinput

import (
	"fmt"

	"kwhere/internal/text/human"
)

// Withheld lists the records that no committed read would return, and that are therefore
// left out unless [Options.Include] names them. "open" covers a transaction whose end is unknown.
var Withheld = []string{"aborted", "open", "deleted"}

// Totals in [Options.Include] lets a row of CSV pass that looks like a spreadsheet's sum.
const Totals = "totals"

// NumericHeader in [Options.Include] lets a first row of CSV name the columns although it looks like data.
const NumericHeader = "numeric-header"

// Includable lists what [Options.Include] may name for each kind of input.
var Includable = map[Kind][]string{JSON: append([]string{Nulls}, Withheld...), CSV: {Totals, NumericHeader}}

// counts are the lines and records that were skipped or changed without an error. [Reader.Remarks] reports them.
type counts struct {
	blank                    int
	aborted, open, deleted   int
	keyless                  int // lines without the separator
	emptyKeys                int // rows
	nullText                 int
	encodedAnew, unchecked   int
	droppedHeaders, unframed int
}

// Remarks says what was left out or changed so far, in phrases to follow a total.
func (r *Reader) Remarks() (remarks []string) {
	add := func(count int, noun, phrase string) {
		if count > 0 {
			remarks = append(remarks, fmt.Sprintf(phrase, human.Plural(count, noun)))
		}
	}
	c := r.counts
	add(c.blank, "blank line", "%s skipped")
	add(c.aborted, "aborted record", "%s left out (--include aborted sends them)")
	add(c.open, "record", "%s of open transactions left out (--include open sends them)")
	add(c.deleted, "deleted record", "%s left out (--include deleted sends them)")
	add(c.keyless, "line", "%s without the separator sent with a null key")
	add(c.emptyKeys, "row", "%s with an empty key cell sent with a null key")
	add(c.nullText, "line", `%s had the text "null" as key or value (--null null sends that as null)`)
	add(c.encodedAnew, "edited field", "%s encoded anew from key_decoded or value_decoded")
	add(c.droppedHeaders, "header", "%s that named the old schema left out")
	add(c.unframed, "field", "%s encoded without the schema id of the exported bytes (the formats id:N and subject:NAME write one)")
	add(c.unchecked, "field", "%s sent as the exported bytes, without a check that key_decoded or value_decoded is unedited "+
		"(--registry allows the check; --key-format and --value-format encode the decoded form)")
	return remarks
}
