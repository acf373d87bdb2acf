package configfile

import (
	"os"

	"go.yaml.in/yaml/v3"

	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/textfile"
)

const readOnlySpellings = `read[-_. ]?only`

var (
	readOnlyName = lazyregexp.New(`(?i)^` + readOnlySpellings + `(:\w+)?$`)
	// readOnlyInValue matches a read_only line that YAML has read as a continuation of the value above it.
	readOnlyInValue = lazyregexp.New(`(?i)(^|\s)` + readOnlySpellings + `:\s*(true|yes|on)\b`)
	readOnlyInFile  = lazyregexp.New(`(?im)^[^#\n]*` + readOnlySpellings)
)

// IsReadOnlyName reports read_only in any spelling.
func IsReadOnlyName(name string) bool { return readOnlyName.MatchString(name) }

// MayHaveReadOnly reports whether a config file that [Load] refuses may mark a cluster as read-only.
func MayHaveReadOnly() bool {
	text, err := textfile.Read(Path())
	if err != nil {
		_, err = os.Stat(Path())
		return err == nil
	}
	return readOnlyInFile.Match(text)
}

func misplacedReadOnly(node *yaml.Node, place string) error {
	return errorAt(node, "read_only has no effect %s: "+
		"write 'read_only: true' directly under the cluster's name, as far in as brokers or settings", place)
}
