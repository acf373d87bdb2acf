package safetext

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"kwhere/internal/text/lazyregexp"
)

// Cell keeps a spreadsheet from running a cell as a formula.
func Cell(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

// Command joins words so that the user's shell reads each as it is: PowerShell on Windows, and elsewhere bash or zsh.
func Command(words ...string) string {
	quote := quoteForUnix
	if runtime.GOOS == "windows" {
		quote = quoteForPowerShell
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// zsh expands a leading =, and PowerShell makes a list at a comma.
var (
	plainInUnix       = lazyregexp.New(`^[\w./:,+-][\w./:,+=@-]*$`)
	plainInPowerShell = lazyregexp.New(`^(--?[a-zA-Z][a-z-]*|[a-zA-Z][\w.-]*)$`)
)

func quoteForUnix(word string) string {
	switch {
	case plainInUnix.MatchString(word):
		return word
	case Line(word) == word:
		// fish reads a backslash even between quotes.
		return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
	}
	// A control character would act on the terminal that the command is pasted into.
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if plainInUnix.Match([]byte{b}) {
			quoted.WriteByte(b)
		} else {
			fmt.Fprintf(&quoted, `\x%02x`, b)
		}
	}
	return "$'" + quoted.String() + "'"
}

func quoteForPowerShell(word string) string {
	if plainInPowerShell.MatchString(word) {
		return word
	}
	// It takes typographic quotes for plain ones.
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(Line(word)) + "'"
}
