package filter

import "kwhere/internal/serde/jsontext"

// Fields returns an expression for each field of the value that the query's jq expression reads, to show why a record matched.
// A path through an array stands for that array, since it cannot be told which element matched.
func (f *Filter) Fields() (fields []*Expression) {
	if f == nil || f.where == nil || f.where.needs.value.selection == nil {
		return nil
	}
	var add func(s *jsontext.Selection, path string)
	add = func(s *jsontext.Selection, path string) {
		for _, member := range s.Members {
			path := MemberPath(path, member.Name)
			if len(member.Members) > 0 {
				add(member, path)
			} else if field, err := NewExpression(path, f.decoder); err == nil {
				fields = append(fields, field)
			}
		}
	}
	add(f.where.needs.value.selection, ".value")
	return fields
}

// Plus adds up the doubts of two filters.
func (d Doubts) Plus(other Doubts) Doubts {
	d.Undecoded, d.Failed = d.Undecoded+other.Undecoded, d.Failed+other.Failed
	if d.FirstUndecoded == nil {
		d.FirstUndecoded = other.FirstUndecoded
	}
	if d.FirstFailure == nil {
		d.FirstFailure = other.FirstFailure
	}
	return d
}
