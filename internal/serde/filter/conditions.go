package filter

import (
	"context"

	"github.com/itchyny/gojq"
)

// A condition is one of the parts that "and" joins at the top of a jq expression.
type condition struct {
	code  *gojq.Code
	reads reads
}

// conditionsOf returns nothing for a query that is not such a series.
func conditionsOf(query *gojq.Query) []condition {
	if query.Op != gojq.OpAnd || len(query.FuncDefs) > 0 {
		return nil
	}
	var conditions []condition
	for _, side := range []*gojq.Query{query.Left, query.Right} {
		if inner := conditionsOf(side); inner != nil {
			conditions = append(conditions, inner...)
		} else if code, err := compileGuarded(side); err == nil {
			conditions = append(conditions, condition{code, needsOf(side, false).reads()})
		}
	}
	return conditions
}

// ruledOut reports that a record fails a condition which reads nothing undecoded. Then it is no match,
// whatever the rest holds: .key.group == "a" and .value.offset is false for another group's unreadable value.
func (t trial) ruledOut(ctx context.Context, undecoded reads) bool {
	for _, c := range t.conditions {
		if c.reads.key && undecoded.key || c.reads.value && undecoded.value {
			continue
		}
		if matched, err := t.passes(ctx, c.code); !matched && err == nil {
			return true
		}
	}
	return false
}
