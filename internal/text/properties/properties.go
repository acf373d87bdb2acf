// Package properties reads Java's properties files, kcat's config files and JAAS login lines.
// Its errors say where a fault is and never quote the text, which holds passwords.
package properties

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"kwhere/internal/text/lazyregexp"
)

// File is what a file holds.
type File struct {
	Entries []Entry
	// ForJava and ForKcat say that it has settings which only that client knows.
	ForJava, ForKcat bool
}

// Entry is one setting. Its value has no space around it, as Kafka would have it.
type Entry struct {
	Name, Value string
	Line        int
	// LostBackslash tells that a single backslash was read as an escape, as happens to Windows paths.
	LostBackslash bool
}

// BackslashAdvice is for a path that has lost its backslashes.
const BackslashAdvice = `a backslash starts an escape in a properties file, so write a path as C:/certs/ca.pem or C:\\certs\\ca.pem`

// blanks include the no-break space that comes with text copied from a web page.
const blanks = " \t\f\u00a0"

// The two kinds of file look alike, but a backslash is an escape only in Java's. The names of the settings tell them apart.
var (
	kcatLogin = lazyregexp.New(`(?mi)^\s*(metadata\.broker\.list|ssl\.(ca|key|certificate)\.(location|pem)|` +
		`sasl\.(username|password|mechanisms|oauthbearer\.(method|client\.(id|secret))))\s*=`)
	javaLogin = lazyregexp.New(`(?mi)^\s*(sasl\.jaas\.config|ssl\.truststore\.|ssl\.keystore\.(type|key|certificate))`)
	kcatName  = lazyregexp.New(`(?mi)^\s*((topic|kcat|kafkacat|queue\.buffering|queued\.(min|max\.messages)|api\.version|` +
		`broker\.(address|version))\.\S+|partitioner|debug|message\.(timeout\.ms|send\.max\.retries)|request\.required\.acks|` +
		`compression\.codec|max\.in\.flight|batch\.num\.messages|socket\.(timeout\.ms|keepalive\.enable|nagle\.disable)|` +
		`fetch\.(wait\.max\.ms|message\.max\.bytes)|enable\.(partition\.eof|ssl\.certificate\.verification))\s*=`)
	javaName = lazyregexp.New(`(?mi)^\s*((key|value)\.(de)?serializer|partitioner\.(class|ignore)|` +
		`buffer\.memory|max\.(block|request)\.)`)
	jaasFile = lazyregexp.New(`(?m)^\s*(Kafka)?(Client|Server)\s*\{`)
)

// Parse reads the text of a file. Its settings must be UTF-8; its comments may be anything.
func Parse(text string) (File, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	switch {
	case strings.Contains(text, "\x00"):
		return File{}, errors.New("it is not text: give a properties file, saved as UTF-8")
	case jaasFile.MatchString(text):
		return File{}, errors.New("it is a JAAS file: put what stands between its braces in a properties file, as sasl.jaas.config")
	}
	// kcat's files have the same lines, without escapes or continuations.
	escapes := !kcatLogin.MatchString(text) || javaLogin.MatchString(text)
	file := File{
		ForJava: javaLogin.MatchString(text) || javaName.MatchString(text),
		ForKcat: kcatLogin.MatchString(text) || kcatName.MatchString(text),
	}
	for lines, i := strings.Split(text, "\n"), 0; i < len(lines); i++ {
		line, number := strings.TrimLeft(lines[i], blanks), i+1
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var joined strings.Builder
		for escapes && continues(line) {
			joined.WriteString(line[:strings.LastIndexByte(line, '\\')])
			line = ""
			if i+1 < len(lines) {
				i++
				line = strings.TrimLeft(lines[i], blanks)
			}
		}
		entry, err := parseEntry(joined.String()+line, escapes)
		if err != nil {
			return File{}, fmt.Errorf("line %d: %w", number, err)
		}
		entry.Line = number
		file.Entries = append(file.Entries, entry)
	}
	return file, nil
}

// continues reports whether a line ends in an odd number of backslashes. Unlike Java, it ignores invisible spaces after
// them. That loses nothing: Java would read an escaped space, which Kafka then trims.
func continues(line string) bool {
	line = strings.TrimRight(line, blanks)
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

var entryParts = lazyregexp.New(`(?s)^((?:\\.|[^\\=: \t\f\x{a0}])*)[ \t\f\x{a0}]*[=:]?(.*)$`)

func parseEntry(line string, escapes bool) (Entry, error) {
	if !utf8.ValidString(line) {
		return Entry{}, errors.New("it is not UTF-8: save the file as UTF-8")
	}
	if !escapes {
		name, value, ok := strings.Cut(line, "=")
		if !ok {
			return Entry{}, errors.New("write name=value, or start a comment with #")
		}
		return Entry{Name: strings.Trim(name, blanks), Value: strings.Trim(value, blanks)}, nil
	}
	parts := entryParts.FindStringSubmatch(line)
	name, nameErr := unescape(parts[1])
	value, valueErr := unescape(parts[2])
	if nameErr != nil || valueErr != nil {
		return Entry{}, errors.New(`\u is not followed by four hex digits: ` + BackslashAdvice)
	}
	lost := strings.Contains(strings.NewReplacer(`\\`, "", `\:`, "", `\=`, "", `\ `, "").Replace(parts[2]), `\`)
	return Entry{Name: name, Value: strings.Trim(value, blanks+"\r\n"), LostBackslash: lost}, nil
}

var controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

// unescape works in UTF-16, since two \u escapes may make one character.
func unescape(text string) (string, error) {
	var units []uint16
	for in := []rune(text); len(in) > 0; in = in[1:] {
		if in[0] != '\\' || len(in) == 1 {
			units = utf16.AppendRune(units, in[0])
			continue
		}
		in = in[1:]
		switch control, isControl := controls[in[0]]; {
		case isControl:
			units = append(units, uint16(control))
		case in[0] != 'u':
			units = utf16.AppendRune(units, in[0])
		case len(in) < len("uXXXX"):
			return "", strconv.ErrSyntax
		default:
			unit, err := strconv.ParseUint(string(in[1:5]), 16, 16)
			if err != nil {
				return "", strconv.ErrSyntax
			}
			units, in = append(units, uint16(unit)), in[4:]
		}
	}
	return string(utf16.Decode(units)), nil
}
