package serde

import "strings"

// IsSchemaHeader reports whether a header belongs to those that name the schema of a part, which is "key" or "value".
func IsSchemaHeader(name, part string) bool {
	return name == "__"+part+"_schema_id" || strings.HasPrefix(name, "apicurio."+part+".")
}

// Framed reports whether e puts a schema id before the data.
func (e *Encoder) Framed() bool { return len(e.frame) > 0 || e.inner != nil && e.inner.Framed() }
