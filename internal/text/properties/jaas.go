package properties

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/text/lazyregexp"
)

// Login is the value of sasl.jaas.config:
//
//	module flag [name=value]... ;
type Login struct {
	// Module is the class's name without its package.
	Module  string
	Options map[string]string
}

// tokenPattern matches, in this order: space or a comment, a quoted text, a word, and any one character. signs also end a word.
func tokenPattern(signs string) lazyregexp.Regexp {
	return lazyregexp.New(`(?s)([\s\x{a0}]+|//[^\n]*|/\*.*?\*/)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|` +
		`([^\s\x{a0}=;"'“”‘’„` + signs + `]+)|.`)
}

var jaasToken, jaasFileToken = tokenPattern(""), tokenPattern("{}")

var (
	jaasFlags  = []string{"required", "requisite", "sufficient", "optional"}
	jaasEscape = lazyregexp.New(`(?s)\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

type token struct {
	text   string
	isText bool // a word or a quoted text, and not a sign
}

// ParseJAAS reads a login as Kafka does.
func ParseJAAS(text string) (Login, error) {
	tokens, err := tokenize(text, jaasToken)
	if err != nil {
		return Login{}, err
	}
	return parseLogin(tokens)
}

func parseLogin(tokens []token) (Login, error) {
	end := slices.Index(tokens, token{text: ";"})
	switch {
	case end < 0:
		return Login{}, errors.New(`it must end with a semicolon; if it goes on in the next line, end this one with \`)
	case end < len(tokens)-1:
		return Login{}, errors.New(
			"something follows the semicolon: a client has one login module, and a value with a semicolon needs quotes")
	case end < 2 || !tokens[0].isText || !slices.Contains(jaasFlags, strings.ToLower(tokens[1].text)):
		return Login{}, errors.New(`it must start with a login module and the word "required"`)
	}
	class := tokens[0].text
	login := Login{Module: class[strings.LastIndexByte(class, '.')+1:], Options: map[string]string{}}
	for option := range slices.Chunk(tokens[2:end], 3) {
		if len(option) < 3 || !option[0].isText || option[1] != (token{text: "="}) || !option[2].isText {
			return Login{}, errors.New(`write each option as name="value", with spaces between options`)
		}
		login.Options[option[0].text] = option[2].text
	}
	return login, nil
}

func tokenize(text string, pattern lazyregexp.Regexp) ([]token, error) {
	var tokens []token
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		switch all, space, quoted, word := match[0], match[1], match[2], match[3]; {
		case space != "":
		case quoted != "":
			tokens = append(tokens, token{jaasEscape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], unescapeJAAS), true})
		case word != "":
			tokens = append(tokens, token{word, true})
		case all == "=", all == ";", all == "{", all == "}":
			tokens = append(tokens, token{text: all})
		case all == `"`, all == "'":
			return nil, errors.New(`a quote is not closed; in a properties file, write a quote inside a value as \\"`)
		default:
			return nil, errors.New(`it has curly quotes: write straight ones (")`)
		}
	}
	return tokens, nil
}

func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return escape[1:]
}
