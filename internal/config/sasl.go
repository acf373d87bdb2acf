package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/text/properties"
	"kwhere/kafka"
)

const mskMechanism = "AWS_MSK_IAM"

// Mechanisms are the values of sasl.mechanism.
var Mechanisms = []string{"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN", "OAUTHBEARER", mskMechanism, kerberosMechanism}

var protocols = []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}

// loginSettings maps a login module's options to the settings that do the same.
var loginSettings = map[string]string{
	"username": "sasl.username", "password": "sasl.password",
	"clientId": clientIDName, "clientSecret": clientSecretName, "scope": scopeName,
	// Strimzi's names
	"oauth.client.id": clientIDName, "oauth.client.secret": clientSecretName, "oauth.scope": scopeName,
	"oauth.audience": audienceName, "oauth.token.endpoint.uri": tokenEndpointName,
}

// setSecurity never guesses the protocol: credentials travel in clear only if the user wrote SASL_PLAINTEXT.
func (r *resolver) setSecurity() (err error) {
	protocol := r.take("security.protocol")
	r.SecurityProtocol, err = protocol.choice(protocols...)
	if err != nil {
		return err
	}
	if strings.HasPrefix(r.SecurityProtocol, "SASL") {
		r.Kafka.SASL, err = r.sasl(protocol)
		if err != nil {
			return err
		}
	}
	if strings.HasSuffix(r.SecurityProtocol, "SSL") {
		r.Kafka.TLS, err = r.tlsConfig("")
	}
	return err
}

func (r *resolver) sasl(protocol value) (*kafka.SASL, error) {
	login, err := r.readLogin()
	if err != nil {
		return nil, err
	}
	chosen := r.take("sasl.mechanism")
	switch {
	case strings.EqualFold(chosen.text, kerberosMechanism), chosen.text == "" && r.impliesKerberos(login):
		return r.kerberosLogin(login)
	case chosen.text == "":
		return nil, protocol.errorf("set sasl.mechanism too: %s", strings.Join(Mechanisms, ", "))
	}
	mechanism, err := chosen.choice(Mechanisms...)
	if err != nil {
		return nil, err
	}
	if mechanism == "OAUTHBEARER" || mechanism == mskMechanism {
		return r.bearer(chosen, mechanism, login)
	}
	user, password := r.take("sasl.username"), r.take("sasl.password")
	if user.text == "" || password.text == "" {
		const missing = "%s needs a user and a password: set sasl.username and sasl.password, or username and password in sasl.jaas.config"
		return nil, withHints(chosen.errorf(missing, mechanism), user, password)
	}
	r.brokerLogins = append(r.brokerLogins, password)
	r.Kafka.Advice.Login = joinHints(user, password)
	return map[string]func(user, password string) *kafka.SASL{
		"PLAIN": kafka.Plain, "SCRAM-SHA-256": kafka.ScramSHA256, "SCRAM-SHA-512": kafka.ScramSHA512,
	}[mechanism](user.text, password.text), nil
}

// readLogin turns the options of sasl.jaas.config into settings with the same priority.
func (r *resolver) readLogin() (properties.Login, error) {
	jaas := r.take("sasl.jaas.config")
	if jaas.text == "" {
		return properties.Login{}, nil
	}
	login, err := properties.ParseJAAS(jaas.text)
	if err != nil {
		return login, withHints(jaas.withOrigin(err), jaas)
	}
	if endpoint := login.Options["oauth.token.endpoint.uri"]; endpoint != "" && jaas.boundTo != nil {
		jaas.boundTo = maps.Clone(jaas.boundTo)
		jaas.boundTo[tokenEndpointName] = endpoint
	}
	for _, option := range slices.Sorted(maps.Keys(login.Options)) {
		name := loginSettings[option]
		if tlsName := strings.TrimPrefix(option, "oauth."); slices.Contains(tlsNames, tlsName) {
			name = providerPrefix + tlsName
		}
		if old := r.values[name]; name != "" && (old == nil || old.priority < jaas.priority) {
			derived := jaas
			derived.name, derived.text, derived.origin = name, login.Options[option], fmt.Sprintf("%s: %s", jaas.origin, option)
			r.values[name] = &derived
		}
	}
	if strings.EqualFold(login.Options["tokenauth"], "true") {
		return login, jaas.errorf("kwhere does not support delegation tokens: log in with a user and a password")
	}
	return login, nil
}
