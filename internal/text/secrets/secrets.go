// Package secrets recognises passwords and keys among the settings of other programs, so that they are not shown.
package secrets

import (
	"regexp"
	"sync"
)

// Mask stands in the place of a secret.
const Mask = "[hidden]"

const words = `password|passwd|passphrase|secret|jaas\.config|scram-sha-\d+$|stored_key|server_key|tokenid|hmac|` +
	`keystore\.key|certificate\.chain|truststore\.certificates|(?:master|private|api|access|account)[._-]?key|auth\.user\.info`

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	name = lazily(`(?i)` + words + `|(?:^|[._-])(?:token|credentials?|pwd)$`)
	// A setting, a PEM key, or a URL with a password.
	embedded = lazily(`(?i)(?:` + words + `)[\w.-]*\\?["']?\s*[=:]|PRIVATE KEY-----|://[^/\s:@]+:[^/\s@]+@`)
)

// IsName reports that a setting of this name holds a secret.
func IsName(setting string) bool { return name().MatchString(setting) }

// Within reports free text with a secret in it.
func Within(text string) bool { return embedded().MatchString(text) }
