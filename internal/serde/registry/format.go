package registry

import (
	"fmt"
	"strings"
)

// Format prints the URLs without their users and passwords, whatever the verb.
func (c Config) Format(f fmt.State, _ rune) {
	var names []string
	for _, text := range splitURLs(c.URL) {
		if u, err := parseURL(text); err == nil {
			u.User = nil
			names = append(names, u.String())
		}
	}
	fmt.Fprint(f, strings.Join(names, ","))
}
