package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/suggest"
)

// values holds the settings from every source, each under its Java name.
type values map[string]*value

// value is one setting, and where it came from. The zero value is a setting that was not given.
type value struct {
	name string // as it was written, in lower case
	text string
	// origin starts an error: a flag, or a file, a line and a name.
	origin string
	// place is the file and line of the setting, if it is from a file. line is the same, in the form that starts an error.
	place, line string
	// invalid says why the value cannot be used. It is reported only if the setting is needed and not overridden.
	invalid error
	// dirs are where a relative path may start.
	dirs []string
	// priority decides between settings that do the same job: the highest wins.
	priority int

	// boundTo holds the servers that the setting may be sent to. It is nil for a setting from the command line.
	boundTo servers
	// hint says how the value may differ from what its writer meant.
	hint string

	// isDefault marks a value that yields to any other.
	isDefault     bool
	inProperties  bool
	inKcatFile    bool
	lostBackslash bool
	used          bool
}

// set adds a value with the highest priority so far.
func (vs values) set(v value) {
	v.name, v.text, v.priority = strings.ToLower(strings.TrimSpace(v.name)), strings.TrimSpace(v.text), 0
	v.name = withoutTopicPrefix(v.name)
	switch name := javaName(v.name); {
	case v.isDefault && vs[name] != nil:
		return
	case v.text == "" && !v.inProperties && slices.Contains(addressNames, name):
		vs.unbind(name)
	case configfile.IsReadOnlyName(v.name):
		v.invalid = v.errorf("%s has no effect as a setting: use --read-only, or 'read_only: true' in a named cluster", v.name)
	}
	for _, other := range vs {
		v.priority = max(v.priority, other.priority)
	}
	v.priority++
	vs[javaName(v.name)] = &v
}

func (vs values) overlay(winners values) {
	for _, v := range winners.inOrder() {
		vs.set(*v)
	}
}

func (vs values) inOrder() []*value {
	return slices.SortedFunc(maps.Values(vs), func(a, b *value) int { return a.priority - b.priority })
}

func (vs values) has(name string) bool { return vs[name] != nil && vs[name].text != "" }

// take returns the highest in priority of some settings that do the same job, and marks them all as used.
func (vs values) take(names ...string) value {
	var winner value
	for _, name := range names {
		if v := vs[name]; v != nil {
			v.used = true
			if v.priority > winner.priority {
				winner = *v
			}
		}
	}
	return winner
}

// peek returns a setting without counting it as used.
func (vs values) peek(name string) value { return *cmp.Or(vs[name], new(value)) }

func (vs values) invalid() (first error) {
	for _, v := range vs.inOrder() {
		first = cmp.Or(first, v.invalid)
	}
	return first
}

func (vs values) text(name string) string { return vs.take(name).text }

func (v value) given() bool { return v.priority > 0 }

// withOrigin adds the origin to an error. A nil error stays nil.
func (v value) withOrigin(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", v.origin, err)
}

func (v value) errorf(format string, args ...any) error {
	return v.withOrigin(fmt.Errorf(format, args...))
}

var quotedOrCommented = lazyregexp.New(`^["'“‘]|\s#`)

// choice returns one of the choices, whatever the value's case; the first if it is empty.
// Its error does not quote the value, which may hold a password if two lines were joined by mistake.
func (v value) choice(choices ...string) (string, error) {
	if v.text == "" {
		return choices[0], nil
	}
	plain := strings.NewReplacer("-", "", "_", "")
	for _, choice := range choices {
		if strings.EqualFold(plain.Replace(choice), plain.Replace(v.text)) {
			return choice, nil
		}
	}
	hint := suggest.Question(v.text, choices)
	if quotedOrCommented.MatchString(v.text) {
		hint = ", with no quotes around it and no comment after it"
	}
	last := len(choices) - 1
	return "", v.withOrigin(errors.New("use " + strings.Join(choices[:last], ", ") + " or " + choices[last] + hint))
}

func (v value) boolean(otherwise bool) (bool, error) {
	if v.text == "" {
		return otherwise, nil
	}
	word, err := v.choice("true", "false")
	return word == "true", err
}
