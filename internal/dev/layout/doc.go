// Package layout has only tests: they hold the rules for imports, exported names and the top level.
package layout
