// Package layout has only tests: they hold the rules for imports and for the top level.
package layout
