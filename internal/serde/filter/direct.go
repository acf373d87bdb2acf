package filter

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde/jsontext"
)

// A direct evaluates the most common expressions on the text of a record, since to start gojq takes longer than to read the
// record: paths, constants, comparisons, "and", "or", "not" and "//". They have exactly one output.
// It says false wherever jq would fail, or it is not sure, and then gojq is asked.
type direct func(in *input) (operand, bool)

// An operand is JSON text or, if that is nil, a value of gojq.
type operand struct {
	text  []byte
	value any
}

// maxDirectText is the longest text that a direct turns into values. Beyond it, the limit on memory must apply.
const maxDirectText = 16 << 10

func (o operand) native() any {
	if o.text != nil {
		return jsontext.Native(o.text)
	}
	return o.value
}

func (o operand) isTrue() bool {
	if o.text != nil {
		return o.text[0] != 'n' && o.text[0] != 'f'
	}
	return isTrue(o.value)
}

func isTrue(v any) bool { return v != nil && v != false }

// directOf returns nil if the query has any other form.
func (n *needs) directOf(q *gojq.Query) direct {
	if len(q.FuncDefs) > 0 || len(q.Patterns) > 0 {
		return nil
	}
	if v, ok := constantOf(q); ok {
		return func(*input) (operand, bool) { return operand{value: v}, true }
	}
	switch t := q.Term; {
	case t != nil && t.Type == gojq.TermTypeQuery && len(t.SuffixList) == 0:
		return n.directOf(t.Query)
	case t != nil && t.Type == gojq.TermTypeIndex:
		return n.directPath(t)
	case q.Left == nil || q.Right == nil:
		return nil
	}
	left, right := n.directOf(q.Left), n.directOf(q.Right)
	switch {
	case left != nil && q.Op == gojq.OpPipe && q.Right.String() == "not":
		return func(in *input) (operand, bool) {
			l, ok := left(in)
			return operand{value: !l.isTrue()}, ok
		}
	case left == nil || right == nil:
		return nil
	case q.Op == gojq.OpAnd || q.Op == gojq.OpOr:
		return directLogic(left, right, q.Op == gojq.OpOr)
	case q.Op == gojq.OpAlt:
		return func(in *input) (operand, bool) {
			if l, ok := left(in); !ok || l.isTrue() {
				return l, ok
			}
			return right(in)
		}
	}
	return directComparison(left, right, q.Op)
}

// directLogic is "or" if a left side that is true decides, else "and".
func directLogic(left, right direct, decides bool) direct {
	return func(in *input) (operand, bool) {
		o, ok := left(in)
		if ok && o.isTrue() != decides {
			o, ok = right(in)
		}
		return operand{value: o.isTrue()}, ok
	}
}

func directComparison(left, right direct, op gojq.Operator) direct {
	// The results for less, equal and greater.
	results, known := map[gojq.Operator][3]bool{
		gojq.OpLt: {true, false, false}, gojq.OpEq: {false, true, false}, gojq.OpGt: {false, false, true},
		gojq.OpGe: {false, true, true}, gojq.OpNe: {true, false, true}, gojq.OpLe: {true, true, false},
	}[op]
	if !known {
		return nil
	}
	return func(in *input) (operand, bool) {
		l, leftOK := left(in)
		r, rightOK := right(in)
		if !leftOK || !rightOK || len(l.text)+len(r.text) > maxDirectText {
			return operand{}, false
		}
		return operand{value: results[compare(l, r)+1]}, true
	}
}

func compare(l, r operand) int {
	switch constant := r.value.(type) {
	case int:
		if n, ok := smallInteger(l.text); ok {
			return cmp.Compare(n, int64(constant))
		}
	case string:
		if len(l.text) > 0 && l.text[0] == '"' && bytes.IndexByte(l.text, '\\') < 0 {
			return strings.Compare(string(l.text[1:len(l.text)-1]), constant)
		}
	}
	return gojq.Compare(l.native(), r.native())
}

// smallInteger reads up to 18 digits, which cannot overflow.
func smallInteger(text []byte) (n int64, ok bool) {
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, true
}

// directPath is for members of the key or the value, such as .value.ship.zip.
func (n *needs) directPath(t *gojq.Term) direct {
	first, _ := memberName(t.Index)
	name, mustBeConverted := strings.CutSuffix(first, "_decoded")
	if name != "key" && name != "value" {
		return nil
	}
	at := n.root.Member(name)
	if at == nil { // a path that is assigned to is not among those that are read
		return nil
	}
	slots := []int{at.Slot()}
	for _, suffix := range t.SuffixList {
		if suffix.Index == nil {
			return nil
		}
		member, ok := memberName(suffix.Index)
		if !ok {
			return nil
		}
		at = at.Member(member)
		if at == nil {
			return nil
		}
		slots = append(slots, at.Slot())
	}
	isKey := name == "key"
	return func(in *input) (operand, bool) {
		p := &in.value
		if isKey {
			p = &in.key
		}
		if !p.isJSON || mustBeConverted && !p.Converted {
			return operand{}, false
		}
		var text []byte
		for _, slot := range slots {
			if p.found[slot] == nil { // a member of null is null, and of anything else but an object an error
				return operand{}, text[0] == '{' || text[0] == 'n'
			}
			text = p.found[slot]
		}
		return operand{text: text}, true
	}
}

// constantOf returns the value of a literal null, boolean, number or string, as gojq reads it.
func constantOf(q *gojq.Query) (any, bool) {
	if q.Term == nil || len(q.FuncDefs) > 0 || !isConstant(q.Term) {
		return nil, false
	}
	code, err := gojq.Compile(q)
	if err != nil {
		return nil, false
	}
	v, ok := code.Run(nil).Next()
	if _, failed := v.(error); failed || !ok {
		return nil, false
	}
	return v, true
}

func isConstant(t *gojq.Term) bool {
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return len(t.SuffixList) == 0
	case gojq.TermTypeString:
		return len(t.SuffixList) == 0 && t.Str.Queries == nil
	case gojq.TermTypeUnary:
		return len(t.SuffixList) == 0 && isConstant(t.Unary.Term)
	}
	return false
}
