package console

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kwhere/kafka/record"
)

// ParseHeaders reads one header a line: `a=1`, `b=` for an empty value, or `c` for a null one. The value is all
// that follows the first =, commas included. A name or a value may be in quotes, which work as in Go: `d="\xff"`.
func ParseHeaders(text string) (headers []record.Header, err error) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		header, err := parseHeader(strings.TrimSpace(line))
		if err != nil {
			return nil, err
		}
		headers = append(headers, header)
	}
	return headers, nil
}

func parseHeader(line string) (header record.Header, err error) {
	nameEnd := 0
	if strings.HasPrefix(line, `"`) {
		quoted, _ := strconv.QuotedPrefix(line) // headerWord reports a bad one
		nameEnd = len(quoted)
	}
	rest, value, hasValue := strings.Cut(line[nameEnd:], "=")
	if nameEnd == 0 && HasColonForEquals(rest, hasValue) {
		return header, fmt.Errorf("%s: write name=value, or put a name that has a colon in quotes", line)
	}
	header.Key, err = headerWord(line[:nameEnd] + rest)
	if err != nil || !hasValue {
		return header, err
	}
	value, err = headerWord(value)
	header.Value = append([]byte{}, value...)
	return header, err
}

// HasColonForEquals reports a header that was typed as HTTP and Kafka's console producer write it, "name: value".
// All of it would be taken for the name.
func HasColonForEquals(name string, hasValue bool) bool {
	return strings.Contains(name, ": ") || !hasValue && strings.Contains(name, ":")
}

func headerWord(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, `"`) {
		return text, nil
	}
	word, err := strconv.Unquote(text)
	if err != nil {
		return "", fmt.Errorf(`%s must end with its closing quote, and have \\ for \ and \" for a quote inside`, text)
	}
	return word, nil
}

// FormatHeaders is the reverse of [ParseHeaders].
func FormatHeaders(headers []record.Header) string {
	word := func(text string, isName bool) string {
		unprintable := !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
		if unprintable || strings.HasPrefix(text, `"`) || strings.TrimSpace(text) != text || isName &&
			(text == "" || strings.ContainsAny(text, "=:")) {
			return strconv.Quote(text)
		}
		return text
	}
	lines := make([]string, len(headers))
	for i, header := range headers {
		lines[i] = word(header.Key, true)
		if header.Value != nil {
			lines[i] += "=" + word(string(header.Value), false)
		}
	}
	return strings.Join(lines, "\n")
}
