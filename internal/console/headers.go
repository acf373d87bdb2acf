package console

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"kwhere/kafka/record"
)

// ParseHeaders reads `a=1, b=, c, d="x,\xff"`: b is empty and c is null. Quotes work as in Go.
func ParseHeaders(text string) (headers []record.Header, err error) {
	for rest := strings.TrimSpace(text); rest != ""; {
		if rest[0] == ',' {
			rest = strings.TrimSpace(rest[1:])
			continue
		}
		var header record.Header
		if header.Key, rest, err = headerWord(rest, "=,"); err != nil {
			return nil, err
		}
		if after, hasValue := strings.CutPrefix(rest, "="); hasValue {
			var value string
			if value, rest, err = headerWord(after, ","); err != nil {
				return nil, err
			}
			header.Value = append([]byte{}, value...)
		}
		if rest != "" && rest[0] != ',' {
			return nil, fmt.Errorf("a comma is missing before %s", rest)
		}
		headers = append(headers, header)
	}
	return headers, nil
}

func headerWord(text, enders string) (word, rest string, err error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", "", fmt.Errorf(`%s lacks its closing quote, or has a \ that should be \\`, text)
		}
		word, err = strconv.Unquote(quoted)
		return word, strings.TrimSpace(text[len(quoted):]), err
	}
	end := strings.IndexAny(text, enders)
	if end < 0 {
		end = len(text)
	}
	return strings.TrimSpace(text[:end]), text[end:], nil
}

// FormatHeaders is the reverse of [ParseHeaders].
func FormatHeaders(headers []record.Header) string {
	word := func(text string) string {
		quoted := strconv.Quote(text)
		if quoted[1:len(quoted)-1] != text || strings.ContainsAny(text, "=,") || strings.TrimSpace(text) != text {
			return quoted
		}
		return text
	}
	parts := make([]string, len(headers))
	for i, header := range headers {
		if parts[i] = cmp.Or(word(header.Key), `""`); header.Value != nil {
			parts[i] += "=" + word(string(header.Value))
		}
	}
	return strings.Join(parts, ", ")
}
