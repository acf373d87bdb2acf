package connect

import (
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kwhere/internal/cluster"
	"kwhere/internal/text/secrets"
)

// Setting is one of a connector's settings.
type Setting struct {
	Name, Value string
	// Masked says that a secret in the value was replaced.
	Masked bool
}

// Config returns a connector's settings, by name.
func Config(ctx context.Context, c *cluster.Cluster, name string) (settings []Setting, err error) {
	w, err := newWorker(c.Settings.Connect)
	if err != nil {
		return nil, err
	}
	defer w.close()
	connector, err := w.read(ctx, name)
	if err != nil {
		return nil, err
	}
	// Workers tell the types from 3.2 on. Without them, names and values still decide.
	defined, _ := get[[]struct{ Name, Type string }](ctx, w,
		"/connector-plugins/"+url.PathEscape(connector.config["connector.class"])+"/config")
	for _, key := range slices.Sorted(maps.Keys(connector.config)) {
		value := connector.config[key]
		shown := maskSetting(key, value, slices.Contains(defined, struct{ Name, Type string }{key, "PASSWORD"}))
		settings = append(settings, Setting{key, shown, shown != value})
	}
	return settings, nil
}

// patterns cover more than the secrets of Kafka's own settings, since each connector names its own as it likes.
var patterns = sync.OnceValue(func() (p struct{ name, reference, inText *regexp.Regexp }) {
	p.name = regexp.MustCompile(`(?i)token|credential|keyfile|authorization|connection[._-]?string|webhook|` +
		`(?:^|[._-])(?:pass|pwd|sas|headers|auth|licen[cs]e)(?:$|[._-]value)|\w[._-]key(?:[._-](?:id|pem|json))?$`)
	p.reference = regexp.MustCompile(`^\$\{\w+:[^}]*\}$`)
	// What the first group leaves is the secret: in a URL, in Oracle's URL, as a parameter, or as an HTTP login.
	p.inText = regexp.MustCompile(`(?i)(://[^/\s:@]*:)[^\s]+(@)|(:thin:[^/\s@]+/)[^\s]+(@)|` +
		`((?:password|passwd|pwd|secret|token|sig|signature|(?:api|access|account|private)[._-]?key)\\?["']?\s*[=:]\s*)` +
		`(?:"[^"]*"|'[^']*'|\{[^}]*\}|[^\s&;]+)|((?:Bearer|Basic) )[\w.+/=~-]{8,}`)
	return p
})

func isSecretName(name string) bool { return secrets.IsName(name) || patterns().name.MatchString(name) }

// maskSetting shows a reference to a config provider, such as ${file:/run/db:password}, which holds no secret.
func maskSetting(name, value string, isPassword bool) string {
	switch masked := maskText(value, nil); {
	case value == "" || patterns().reference.MatchString(value):
		return value
	case isPassword || isSecretName(name) || strings.Contains(value, "PRIVATE KEY-----"):
		return secrets.Mask
	case masked == value && secrets.Within(value):
		return secrets.Mask
	default:
		return masked
	}
}

// maskText hides what looks like a secret in a message or a stack trace, and the secrets of a config wherever they stand.
func maskText(text string, config map[string]string) string {
	const minSecret = 6 // a shorter one, such as "true", would be found everywhere
	if text == "" {
		return ""
	}
	for name, value := range config {
		if len(value) >= minSecret && secrets.IsName(name) {
			text = strings.ReplaceAll(text, value, secrets.Mask)
		}
	}
	return patterns().inText.ReplaceAllString(text, "${1}${3}${5}${6}"+secrets.Mask+"${2}${4}")
}
