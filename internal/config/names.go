package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/suggest"
	"kwhere/kafka/producer"
)

const (
	brokersName        = "bootstrap.servers"
	zooKeeperName      = "zookeeper.connect"
	proxyName          = "proxy.url"
	registryName       = "schema.registry.url"
	registryUserName   = "basic.auth.user.info"
	registrySourceName = "basic.auth.credentials.source"
	connectName        = "connect.url"
	connectUserName    = "connect.basic.auth.user.info"
	connectStatusName  = "connect.status.topic"

	// Providers of tokens have TLS settings of their own, whose names start with this.
	providerPrefix = "sasl.oauthbearer."
)

var connectionNames = []string{
	brokersName, "client.id", "security.protocol", proxyName, "config.providers",
	"sasl.mechanism", "sasl.jaas.config", "sasl.username", "sasl.password",
	tokenEndpointName, tokenCommandName, clientIDName, clientSecretName,
	scopeName, audienceName, extensionsName, "aws.region", "aws.profile",
	serviceName, principalName, keytabName, jaasFileName, krb5FileName,
	zooKeeperName, "zookeeper.digest", "zookeeper.ssl.client.enable",
	registryName, registryUserName, registrySourceName, connectName, connectUserName, connectStatusName,
}

// tlsNames are known as they are, and after each of tlsPrefixes.
var (
	tlsPrefixes = []string{"", "zookeeper.", "schema.registry.", "connect.", providerPrefix}
	tlsNames    = []string{
		"ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.type", "ssl.truststore.certificates",
		"ssl.keystore.location", "ssl.keystore.password", "ssl.keystore.type", "ssl.keystore.key", "ssl.keystore.certificate.chain",
		"ssl.key.password", "ssl.key.location", "ssl.certificate.location",
		"ssl.endpoint.identification.algorithm", "enable.ssl.certificate.verification",
	}
)

// aliases maps other names, most of them librdkafka's, to Java's.
var aliases = sync.OnceValue(func() map[string]string {
	names := map[string]string{
		"metadata.broker.list": brokersName,
		"sasl.mechanisms":      "sasl.mechanism",
		"https.ca.location":    providerPrefix + "ssl.truststore.location",

		"sasl.oauthbearer.client.credentials.client.id":     clientIDName,
		"sasl.oauthbearer.client.credentials.client.secret": clientSecretName,

		"schema.registry." + registryUserName:   registryUserName,
		"schema.registry." + registrySourceName: registrySourceName,
	}
	for _, prefix := range tlsPrefixes {
		names[prefix+"ssl.ca.location"] = prefix + "ssl.truststore.location"
		names[prefix+"ssl.ca.pem"] = prefix + "ssl.truststore.certificates"
		names[prefix+"ssl.key.pem"] = prefix + "ssl.keystore.key"
		names[prefix+"ssl.certificate.pem"] = prefix + "ssl.keystore.certificate.chain"
	}
	for _, setting := range producer.DefaultConfig().Settings() {
		for _, alias := range setting.Aliases {
			names[alias] = setting.Name
		}
	}
	return names
})

func javaName(name string) string { return cmp.Or(aliases()[name], name) }

func producerNames() []string {
	names := []string{"key.serializer", "value.serializer", "key.deserializer", "value.deserializer"}
	for _, setting := range producer.DefaultConfig().Settings() {
		names = append(names, setting.Name)
	}
	return names
}

// knownNames lists the settings that can have an effect, the commonest first.
var knownNames = sync.OnceValue(func() []string {
	names := slices.Concat(connectionNames, producerNames())
	for _, prefix := range tlsPrefixes {
		for _, name := range tlsNames {
			names = append(names, prefix+name)
		}
	}
	return append(names, slices.Sorted(maps.Keys(aliases()))...)
})

var dottedName = lazyregexp.New(`^[a-z][a-z_-]*(\.[a-z][a-z0-9_-]*)+$`)

// safeName returns name if it looks like a setting's name, and otherwise "": a stray line may be part of a secret.
func safeName(name string) string {
	if lower := strings.ToLower(name); dottedName.MatchString(lower) || slices.Contains(knownNames(), lower) {
		return name
	}
	return ""
}

// nearestName returns the known name of which this one is probably a misspelling, or "".
func nearestName(name string) string {
	const maxMissing = 3 // beyond that, it is just a part of a longer name
	if near := suggest.Nearest(name, knownNames()); len(near) > 0 && len(near[0]) <= len(name)+maxMissing {
		return near[0]
	}
	return ""
}

// noteUnused says in one note which settings had no effect.
func (r *resolver) noteUnused() {
	var unused []string
	var securityUnused bool
	for _, v := range r.inOrder() {
		if v.used {
			continue
		}
		switch {
		case slices.Contains(knownNames(), v.name):
			unused = append(unused, v.name)
			securityUnused = securityUnused || r.needsOtherProtocol(v.name)
		case nearestName(v.name) != "":
			unused = append(unused, fmt.Sprintf("%s (did you mean %s?)", v.name, nearestName(v.name)))
		case safeName(v.name) == "" || v.text == "":
			unused = append(unused, cmp.Or(v.place, "one without a proper name"))
		default:
			unused = append(unused, v.name)
		}
	}
	if len(unused) == 0 {
		return
	}
	note := "settings not used: " + strings.Join(unused, ", ")
	if securityUnused {
		note += "; security.protocol is " + r.SecurityProtocol
	}
	r.Notes = append(r.Notes, note)
}

func (r *resolver) needsOtherProtocol(name string) bool {
	return strings.HasPrefix(name, "sasl.") && r.Kafka.SASL == nil || strings.HasPrefix(name, "ssl.") && r.Kafka.TLS == nil
}
