package config

import (
	"fmt"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/text/lazyregexp"
)

// Any text can be a password, so a value that looks mistyped is still sent as it is. If the server refuses it, the error
// carries a hint about the likely mistake. No hint quotes any part of the value.

var (
	variableReference = lazyregexp.New(`\$\{[^}]+\}|(^|:)(\$[A-Za-z_]\w*|%\w+%)$`)
	quoted            = lazyregexp.New(`^["'“‘].*["'”’]$`)
	trailingComment   = lazyregexp.New(`\s#`)
)

func hintForSetting(s configfile.Setting) string {
	switch {
	case s.Value.IsElsewhere():
		return ""
	case s.HasComment:
		return "the value ends before the #, which starts a comment: if that is part of it, put it in 'single quotes'"
	case variableReference.MatchString(s.Value.Text):
		return "a variable in the value is not expanded: write {env: NAME} as the whole value"
	}
	return ""
}

// hintForProperty takes a value with its placeholders filled in.
func hintForProperty(v value) string {
	switch {
	case variableReference.MatchString(v.text):
		return "a variable in the value is not expanded: that takes ${env:NAME}, with an EnvVarConfigProvider in config.providers"
	case v.lostBackslash:
		return `a backslash starts an escape: if it is part of the value, write \\`
	case quoted.MatchString(v.text):
		return "the quotes count as part of the value"
	case trailingComment.MatchString(v.text):
		return "a comment after the value counts as part of it"
	}
	return ""
}

// joinHints joins the hints about some settings, for the end of an error that they may have caused.
func joinHints(settings ...value) string {
	var hints []string
	for _, v := range settings {
		if v.hint == "" {
			continue
		}
		// The options of one JAAS line share a hint, which is given once.
		text := fmt.Sprintf("see %s: %s", v.where(), v.hint)
		if len(hints) == 0 || hints[len(hints)-1] != text {
			hints = append(hints, text)
		}
	}
	return strings.Join(hints, "; ")
}

func (v value) where() string {
	if v.line == "" {
		return v.origin
	}
	return v.line
}

// withHints adds the hints about some settings to an error. A nil error stays nil.
func withHints(err error, settings ...value) error {
	if text := joinHints(settings...); err != nil && text != "" {
		return fmt.Errorf("%w; %s", err, text)
	}
	return err
}
