package views

import (
	"slices"
	"strings"

	"kwhere/internal/text/safetext"
)

// CommandLine implements [ui.Commander].
func (x *Explorer) CommandLine(arguments []string) (line, note string) {
	flags, leftOut := x.session.Settings.ConnectionFlags()
	if x.ReadOnly() {
		flags = append(flags, "--read-only")
	}
	// "--" ends the flags, which is in the way of adding one, so it stays only before a name that looks like a flag.
	if end := slices.Index(arguments, "--"); end >= 0 &&
		!slices.ContainsFunc(arguments[end+1:], func(name string) bool { return strings.HasPrefix(name, "-") }) {
		arguments = slices.Concat(arguments[:end], arguments[end+1:])
	}
	switch {
	case len(leftOut) > 0:
		note = "Add what may hold a secret, and is left out: " + strings.Join(leftOut, ", ") + "."
	case x.session.Settings.Demo:
		note = "It works for as long as this demo runs."
	}
	return safetext.Command(slices.Concat([]string{"kwhere"}, flags, arguments)...), note
}
