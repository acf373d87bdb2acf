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
		shownKey := maskText(key, nil)
		shown := maskSetting(key, value, slices.Contains(defined, struct{ Name, Type string }{key, "PASSWORD"}))
		settings = append(settings, Setting{shownKey, shown, shown != value || shownKey != key})
	}
	return settings, nil
}

// patterns cover more than the secrets of Kafka's own settings, since each connector names its own as it likes.
var patterns = sync.OnceValue(func() (p struct {
	name, reference *regexp.Regexp
	inText          []*regexp.Regexp
}) {
	p.name = regexp.MustCompile(`(?i)token|credential|keyfile|authorization|connection[._-]?string|webhook|passcode|cookie|` +
		`(?:^|[._-])(?:pass|pwd?|pswd?|sas|pat|jwt|bearer|assertion|salt|community|headers|auth|licen[cs]e)(?:$|[._-]value)|` +
		`\w[._-]key(?:s|tab)?[._-](?:id|pem|json|base64|content|data)$|\w[._-]keys?$|(?-i:[a-z](?:Key|Pass|Pwd))$`)
	p.reference = regexp.MustCompile(`^\$\{\w+:[^}]*\}$`)
	const word = `(?:pass(?:word|wd|phrase|code)\d?|(?:\b|_)pass|pwd|secret|token|sig|signature|credentials?|user[._]?info|` +
		`(?:api|access|account|private|pvt|secret|master|shared|signing|encryption|subscription)[._-]?key(?:_base64)?)`
	// The one group of each is the secret.
	for _, pattern := range []string{
		`-----BEGIN [A-Z ]*PRIVATE KEY-----([\s\S]*?)(?:-----END|\z)`,
		`LoginModule\s+(?:required|requisite|sufficient|optional)\s+([^\r\n]+)`, // a JAAS option may have any name
		`://[^/\s:]*:(\S+)@`,
		`://([^/\s:@?]{16,})@`, // too long for a user's name: a token
		`rediss?://([^/\s:@]+)@`,
		`:(?:thin|oci8?):[^/\s@]+/("[^"]*"|\S+)@`,
		`\w:(\S+)@(?:tcp|unix)\(`,
		`Invalid value (.+) for configuration [\w.-]*(?:` + word + `|jaas\.config)`, // Kafka's ConfigException
		// Where a value ends depends on what stands before its name: in ODBC and JDBC, in a query, and in libpq.
		`(?:;\s*|\w:)` + word + `=([^;"'{\r\n][^;\r\n]*)`,
		`[?&](?:[\w.-]*` + word + `|key|code|auth|appid)=([^\s&"'{][^\s&]*)`,
		`(?:^|\s)` + word + `=([^\s"'{]\S*)`,
		word + `\\?["']?\s*[=:]\s*(\\".*?\\"|"(?:\\.|[^"\\])*"|'(?:\\.|''|[^'\\])*'|\{(?:\}\}|[^}])*\}|[^\s&;]+)`,
		word + `%3D([^\s&]+)`,
		`<[\w:]*` + word + `>([^<]+)`,
		`(?:--[\w-]*` + word + `\s+|\s(?:-u|--user)\s+[^\s:]+:)("[^"]*"|'[^']*'|\S+)`,
		`(?:Bearer|Basic|authorization\W{1,4}\w+) ([\w.+/=~-]{8,})`,
		`((?-i:eyJ)[\w-]+\.[\w-]+\.[\w-]+)`, // a JSON web token
		`(?:hooks\.slack\.com/\w+/|/api/webhooks/|\.office\.com/webhook\w*/|api\.telegram\.org/bot)(\S+)`,
		`\.with\.salt\.(\S+)`, // Debezium has this one in a setting's name
	} {
		p.inText = append(p.inText, regexp.MustCompile(`(?i)`+pattern))
	}
	return p
})

func isSecretName(name string) bool { return secrets.IsName(name) || patterns().name.MatchString(name) }

// maskSetting shows a reference to a config provider, such as ${file:/run/db:password}, which holds no secret.
func maskSetting(name, value string, isPassword bool) string {
	withoutKnown := value
	for _, pattern := range patterns().inText {
		withoutKnown = pattern.ReplaceAllString(withoutKnown, " ")
	}
	switch {
	case value == "" || patterns().reference.MatchString(value):
		return value
	case isPassword || isSecretName(name) || secrets.Within(withoutKnown):
		return secrets.Mask
	}
	return maskText(value, nil)
}

// maskText hides what looks like a secret in a message or a stack trace, and the secrets of a config wherever they stand.
func maskText(text string, config map[string]string) string {
	if text == "" {
		return ""
	}
	for _, secret := range secretsOf(config) {
		text = strings.ReplaceAll(text, secret, secrets.Mask)
	}
	for _, pattern := range patterns().inText {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			if at == nil { // it matched only after what stands before it
				return secrets.Mask
			}
			return match[:at[2]] + secrets.Mask + match[at[3]:]
		})
	}
	return text
}

// secretsOf returns a config's secret values and the secrets within its values, the longest first, since one may contain another.
func secretsOf(config map[string]string) (found []string) {
	const minSecret = 6 // a shorter one, such as "true", would be found everywhere
	for name, value := range config {
		if isSecretName(name) {
			found = append(found, value)
		}
		if strings.HasSuffix(name, "user.info") {
			found = append(found, value[strings.IndexByte(value, ':')+1:])
		}
		for _, pattern := range patterns().inText {
			for _, match := range pattern.FindAllStringSubmatch(value, -1) {
				found = append(found, strings.Trim(match[1], `\"'{}`))
			}
		}
	}
	found = slices.DeleteFunc(found, func(secret string) bool { return len(secret) < minSecret })
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}
