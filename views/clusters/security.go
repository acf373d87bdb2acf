package clusters

import (
	"slices"
	"strings"

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/internal/config/secret"
	"kwhere/ui"
	"kwhere/views/kit"
)

const fromProperties = "from a properties file"

// Where passwords come from.
const (
	typedHere   = "typed here"
	inVariables = "in environment variables"
	inFiles     = "in files"
	byCommands  = "printed by commands"
)

var secretHints = map[string]string{
	typedHere:   "Never shown. A saved cluster keeps it in the config file, which only you can read.",
	inVariables: "The name of the variable, such as KAFKA_PASSWORD.",
	inFiles:     "The path of a file that holds only the password.",
	byCommands:  "A command that prints the password, such as: pass show kafka/prod",
}

// securityFields is the part of the cluster form that is about TLS and SASL.
type securityFields struct {
	protocol, properties, source                                     *ui.Field
	principal, keytab                                                *ui.Field
	mechanism, user, password, tokenCommand                          *ui.Field
	trustStore, trustPassword, keyStore, keyStorePassword, keySecret *ui.Field
}

func newSecurityFields(changed func()) *securityFields {
	s := &securityFields{
		protocol: kit.Hinted("security", "Kafka's security.protocol, or a client.properties or kcat file that says it all.",
			"PLAINTEXT", fromProperties, "SASL_SSL", "SSL", "SASL_PLAINTEXT"),
		properties: kit.Hinted("file", "The path of a Java client.properties or a kcat config. It is read at each connection."),
		source: kit.Hinted("passwords are", "Anything but typing them keeps them out of the config file.",
			typedHere, inVariables, inFiles, byCommands),
		mechanism: kit.Hinted("mechanism", "For an OpenID provider's client id and secret, use a properties file.",
			config.Mechanisms...),
		user:         kit.Hinted("user", ""),
		principal:    kit.Hinted("principal", "Optional, if the keytab or the ticket cache has only one."),
		keytab:       kit.Hinted("keytab", "Optional: without it, the ticket from kinit is used. The service is kafka."),
		tokenCommand: kit.Hinted("token command", "A command that prints a token. It runs again before that expires."),
		trustStore:   kit.Hinted("trust store", "Optional: the authority's certificate, in PEM, JKS or PKCS#12."),
		keyStore:     kit.Hinted("key store", "Optional: your key and certificate, in PEM, JKS or PKCS#12."),

		password: kit.Hinted("password", ""), trustPassword: kit.Hinted("  its password", ""),
		keyStorePassword: kit.Hinted("  its password", ""), keySecret: kit.Hinted("  key's password", ""),
	}
	for _, field := range []*ui.Field{s.protocol, s.mechanism, s.trustStore, s.keyStore} {
		field.Changed = changed
	}
	s.source.Changed = s.resetSecrets
	s.resetSecrets()
	return s
}

func (s *securityFields) secrets() []*ui.Field {
	return []*ui.Field{s.password, s.trustPassword, s.keyStorePassword, s.keySecret}
}

// resetSecrets empties the fields, since a password that was typed must not come to light as a variable's name.
func (s *securityFields) resetSecrets() {
	for _, field := range s.secrets() {
		field.Set("")
		field.Secret, field.Hint = s.source.Value() == typedHere, secretHints[s.source.Value()]
	}
}

// fields lists those that apply.
func (s *securityFields) fields(saves bool) []*ui.Field {
	protocol, fields := s.protocol.Value(), []*ui.Field{s.protocol}
	switch {
	case protocol == fromProperties:
		return append(fields, s.properties)
	case protocol != "PLAINTEXT" && saves:
		fields = append(fields, s.source)
	}
	if strings.HasPrefix(protocol, "SASL") {
		fields = append(fields, s.mechanism)
		switch s.mechanism.Value() {
		case "OAUTHBEARER":
			fields = append(fields, s.tokenCommand)
		case "GSSAPI":
			fields = append(fields, s.principal, s.keytab)
		case "AWS_MSK_IAM":
		default:
			fields = append(fields, s.user, s.password)
		}
	}
	if strings.HasSuffix(protocol, "SSL") {
		fields = append(fields, s.trustStore)
		if kit.Typed(s.trustStore) != "" {
			fields = append(fields, s.trustPassword)
		}
		fields = append(fields, s.keyStore)
		if kit.Typed(s.keyStore) != "" {
			fields = append(fields, s.keyStorePassword, s.keySecret)
		}
	}
	return fields
}

// addTo passes over the fields that are hidden, whatever was once typed in them.
func (s *securityFields) addTo(c *configfile.Cluster) {
	if protocol := s.protocol.Value(); protocol == fromProperties {
		c.Properties = kit.Typed(s.properties)
		return
	} else if protocol == "PLAINTEXT" {
		return
	}
	names := map[*ui.Field]string{
		s.protocol: "security.protocol", s.mechanism: "sasl.mechanism", s.user: "sasl.username", s.password: "sasl.password",
		s.principal: "sasl.kerberos.principal", s.keytab: "sasl.kerberos.keytab",
		s.tokenCommand: "sasl.oauthbearer.token.command", s.trustStore: "ssl.truststore.location",
		s.trustPassword: "ssl.truststore.password",
		s.keyStore:      "ssl.keystore.location", s.keyStorePassword: "ssl.keystore.password", s.keySecret: "ssl.key.password",
	}
	for _, field := range s.fields(false) {
		if kit.Typed(field) != "" {
			c.Set(names[field], s.valueOf(field))
		}
	}
}

func (s *securityFields) valueOf(field *ui.Field) secret.Value {
	text := kit.Typed(field)
	switch source := s.source.Value(); {
	case source == typedHere || !slices.Contains(s.secrets(), field):
		return secret.Value{Text: text}
	case source == inVariables:
		return secret.Value{Env: strings.TrimPrefix(text, "$")}
	case source == inFiles:
		return secret.Value{File: text}
	}
	return secret.Value{Command: text}
}
