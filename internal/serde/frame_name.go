package serde

import "kwhere/kafka/record"

// SchemaNames returns what a record's frames or headers call the schemas of its key and its value, as in "schema id 7",
// whether or not those can be fetched. A name is empty if there is none, or if the bytes could as well be numbers.
func SchemaNames(r *record.Record) (key, value string) {
	name := func(of role) string {
		data := of.data(r)
		f := frameOf(of, r.Headers, data, false)
		if data == nil || f.framing == unframed || f.err != nil || f.mayBePlainNumbers(data) {
			return ""
		}
		return f.String()
	}
	return name(keyRole), name(valueRole)
}
