package properties

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ParseJAASFile reads the first login of one section of a JAAS file:
//
//	section { module flag [name=value]... ; ... };
func ParseJAASFile(text, section string) (Login, error) {
	tokens, err := tokenize(strings.ReplaceAll(text, "\r", "\n"), jaasFileToken)
	if err != nil {
		return Login{}, err
	}
	for i, t := range tokens {
		if t.text != section || i+1 == len(tokens) || tokens[i+1] != (token{text: "{"}) {
			continue
		}
		body := tokens[i+2:]
		end := slices.Index(body, token{text: ";"})
		if end < 0 || slices.Contains(body[:end], token{text: "}"}) {
			return Login{}, errors.New("the login in " + section + " must end with a semicolon")
		}
		return parseLogin(body[:end+1])
	}
	return Login{}, fmt.Errorf("it has no section named %s", section)
}
