package config

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kwhere/internal/config/secret"
	"kwhere/internal/config/token"
	"kwhere/internal/text/properties"
	"kwhere/kafka"
)

const (
	tokenEndpointName = "sasl.oauthbearer.token.endpoint.url"
	tokenCommandName  = "sasl.oauthbearer.token.command"
	clientIDName      = "sasl.oauthbearer.client.id"
	clientSecretName  = "sasl.oauthbearer.client.secret"
	scopeName         = "sasl.oauthbearer.scope"
	audienceName      = "sasl.oauthbearer.audience"
	extensionsName    = "sasl.oauthbearer.extensions"
)

// bearer logs in with tokens. MSK takes its own through OAUTHBEARER, on the same port as AWS_MSK_IAM.
func (r *resolver) bearer(chosen value, mechanism string, login properties.Login) (*kafka.SASL, error) {
	r.take("sasl.oauthbearer.method")
	handlers := r.text("sasl.login.callback.handler.class") + r.text("sasl.client.callback.handler.class")
	var source token.Source
	var err error
	if mechanism == mskMechanism || strings.Contains(handlers, "msk.auth.iam") {
		r.brokerLogins = append(r.brokerLogins, chosen)
		source, err = r.awsTokens(chosen, login.Options)
	} else {
		source, err = r.tokens(chosen)
	}
	if err != nil {
		return nil, err
	}
	return kafka.OAuthBearer(source, r.extensions(login)), nil
}

func (r *resolver) extensions(login properties.Login) map[string]string {
	extensions := map[string]string{}
	for option, text := range login.Options {
		if name, ok := strings.CutPrefix(option, "extension_"); ok {
			extensions[name] = text
		}
	}
	for pair := range strings.SplitSeq(r.text(extensionsName), ",") {
		if name, text, ok := strings.Cut(pair, "="); ok {
			extensions[strings.TrimSpace(name)] = strings.TrimSpace(text)
		}
	}
	return extensions
}

func (r *resolver) tokens(chosen value) (token.Source, error) {
	from := r.take(tokenEndpointName, tokenCommandName)
	r.brokerLogins = append(r.brokerLogins, from)
	switch {
	case from.text == "":
		return nil, chosen.errorf("OAUTHBEARER needs tokens: set %s with a client's id and secret, or -X %s",
			tokenEndpointName, tokenCommandName)
	case from.name == tokenCommandName && from.inProperties:
		// Properties files often come from other people, and nobody expects one to run a command.
		return nil, from.errorf("kwhere runs no command from a properties file: give it with -X, or among a named cluster's settings")
	case from.name == tokenCommandName:
		return token.From(secret.Value{Command: from.text}), nil
	}
	endpoint, err := url.Parse(from.text)
	switch {
	case err == nil && endpoint.Scheme == "file":
		return token.From(secret.Value{File: filePath(endpoint)}), nil
	case err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "":
		return nil, from.errorf("write a URL that starts with https://, or with file: for a file that holds a token")
	}
	id, clientSecret := r.take(clientIDName), r.take(clientSecretName)
	if clientSecret.text != "" && !clientSecret.belongsTo(tokenEndpointName, from.text) {
		return nil, from.errorf("it needs a client of its own: the secret at %s came with another provider, and is not sent to this one",
			clientSecret.where())
	}
	r.brokerLogins = append(r.brokerLogins, clientSecret)
	provider := token.Provider{
		Endpoint: endpoint, ClientID: id.text, ClientSecret: clientSecret.text, LoginAdvice: joinHints(id, clientSecret),
		Scope: r.text(scopeName), Audience: r.text(audienceName), Timeout: cmp.Or(r.Kafka.Timeout, 10*time.Second),
	}
	if provider.ClientID == "" || provider.ClientSecret == "" {
		return nil, from.errorf("it needs a client: set clientId and clientSecret in sasl.jaas.config, or %s and %s",
			clientIDName, clientSecretName)
	}
	encode, err := r.take("sasl.oauthbearer.header.urlencode").boolean(false)
	if err != nil {
		return nil, err
	}
	if encode {
		provider.ClientID, provider.ClientSecret = url.QueryEscape(provider.ClientID), url.QueryEscape(provider.ClientSecret)
	}
	provider.TLS, err = r.tlsConfig(providerPrefix)
	return provider.Token, err
}

// filePath drops the slash before the drive in file:///C:/token.
func filePath(u *url.URL) string {
	if path := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(path) != "" {
		return path
	}
	return cmp.Or(u.Path, u.Opaque)
}

// awsTokens reads the options of AWS's own IAMLoginModule.
func (r *resolver) awsTokens(chosen value, options map[string]string) (token.Source, error) {
	aws := token.AWS{
		Region: cmp.Or(r.text("aws.region"), token.RegionOf(strings.Join(r.Kafka.Brokers, ",")),
			options["awsStsRegion"], os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Profile: cmp.Or(r.text("aws.profile"), options["awsProfileName"]),
		Role:    options["awsRoleArn"], SessionName: options["awsRoleSessionName"], ExternalID: options["awsRoleExternalId"],
	}
	aws.Keys.AccessKeyID, aws.Keys.SecretAccessKey = options["awsRoleAccessKeyId"], options["awsRoleSecretAccessKey"]
	aws.Keys.SessionToken = options["awsRoleSessionToken"]
	if aws.Region == "" {
		return nil, chosen.errorf("the brokers' names do not tell the AWS region: set aws.region, or AWS_REGION")
	}
	return aws.Token, nil
}
