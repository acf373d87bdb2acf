package filter

import (
	"iter"
	"maps"
	"slices"
)

// Members yields an object's members in the order of their names, or an array's items with empty names.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		switch value := v.value.(type) {
		case []any:
			for _, item := range value {
				if !yield("", Value{item}) {
					return
				}
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				if !yield(name, Value{value[name]}) {
					return
				}
			}
		}
	}
}
