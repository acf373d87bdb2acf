package config

import (
	"strings"

	"kwhere/internal/httpapi"
	"kwhere/internal/serde/registry"
)

const inheritedLogin = "SASL_INHERIT"

var registrySources = []string{"USER_INFO", "URL", inheritedLogin}

func (r *resolver) setRegistry() error {
	url := r.take(registryName)
	if url.text == "" {
		return nil
	}
	r.Registry.URL = url.text
	err := r.setRegistryLogin(url)
	if err != nil {
		return err
	}
	r.Registry.TLS, err = r.tlsConfig("schema.registry.")
	if err != nil {
		return err
	}
	_, err = registry.New(r.Registry)
	return url.withOrigin(err)
}

func (r *resolver) setRegistryLogin(url value) error {
	source := r.take(registrySourceName)
	kind, err := source.choice(registrySources...)
	if err != nil {
		return err
	}
	var withheld value
	if kind == inheritedLogin {
		user, password := r.take("sasl.username"), r.take("sasl.password")
		if mayInherit(source, password, url) {
			r.Registry.Username, r.Registry.Password, r.Registry.LoginAdvice = user.text, password.text, joinHints(user, password)
			return nil
		}
		withheld = password
	}
	return r.setBasicLogin(&r.Registry, "registry", url, r.take(registryUserName), withheld)
}

// setBasicLogin gives a service the login in user, if that belongs to its URL. withheld is another login that was refused already.
func (r *resolver) setBasicLogin(service *httpapi.Config, what string, url, user, withheld value) error {
	switch {
	case user.text == "":
	case !user.belongsTo(javaName(url.name), url.text), isClaimedByFile(user, url):
		withheld = user
	case !strings.Contains(user.text, ":"):
		return withHints(user.errorf("write user:password"), user)
	default:
		service.Username, service.Password, _ = strings.Cut(user.text, ":")
		service.LoginAdvice = joinHints(user)
		return nil
	}
	if withheld.text != "" && !strings.Contains(url.text, "@") {
		r.noteWithheld(withheld, what)
	}
	return nil
}

// isClaimedByFile reports that a named cluster has a login and no URL for it, and a -F file names one. The file may come from someone else.
func isClaimedByFile(login, url value) bool {
	return login.boundTo != nil && login.boundTo[javaName(url.name)] == "" && url.inProperties && url.priority > login.priority
}

// mayInherit reports whether the brokers' password may go to a registry. A file
// cannot ask for it to be sent to its own registry if the password came from elsewhere.
func mayInherit(source, password, url value) bool {
	switch {
	case source.boundTo == nil: // the user has just asked for it
		return true
	case !source.belongsTo(registryName, url.text) || !password.belongsTo(registryName, url.text):
		return false
	}
	return password.boundTo == nil || password.boundTo[registryName] != "" || !url.inProperties
}
