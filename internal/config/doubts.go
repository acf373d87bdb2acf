package config

import (
	"fmt"
	"regexp"
	"strings"

	"kwhere/internal/config/configfile"
)

// Any text can be a password, so one that looks like a slip is sent as it is. If it
// is refused, the failure names the slip. No doubt quotes a part of the value.

var (
	variableReference = regexp.MustCompile(`\$\{[^}]+\}|(^|:)(\$[A-Za-z_]\w*|%\w+%)$`)
	quoted            = regexp.MustCompile(`^["'“‘].*["'”’]$`)
	trailingComment   = regexp.MustCompile(`\s#`)
)

func doubtOfSetting(s configfile.Setting) string {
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

// doubtOfProperty takes a value with its placeholders filled in.
func doubtOfProperty(v value) string {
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

// advice joins the doubts about some settings, to follow a failure that they may have caused.
func advice(settings ...value) string {
	var doubts []string
	for _, v := range settings {
		if v.doubt == "" {
			continue
		}
		// A login's options share their line, and so their doubt.
		text := fmt.Sprintf("see %s: %s", v.where(), v.doubt)
		if len(doubts) == 0 || doubts[len(doubts)-1] != text {
			doubts = append(doubts, text)
		}
	}
	return strings.Join(doubts, "; ")
}

func (v value) where() string {
	if v.line == "" {
		return v.origin
	}
	return v.line
}

// withAdvice adds the doubts about some settings to an error. It passes nil on.
func withAdvice(err error, settings ...value) error {
	if text := advice(settings...); err != nil && text != "" {
		return fmt.Errorf("%w; %s", err, text)
	}
	return err
}
