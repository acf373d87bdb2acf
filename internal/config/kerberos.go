package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/kerberos"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/properties"
	"kwhere/internal/text/textfile"
	"kwhere/kafka"
)

const (
	kerberosMechanism = "GSSAPI"
	kerberosModule    = "Krb5LoginModule"

	serviceName   = "sasl.kerberos.service.name"
	principalName = "sasl.kerberos.principal"
	keytabName    = "sasl.kerberos.keytab"
	// Kafka's tools take these two as system properties, from KAFKA_OPTS.
	jaasFileName = "java.security.auth.login.config"
	krb5FileName = "java.security.krb5.conf"
)

var javaOption = lazyregexp.New(`-D([\w.]+)==?("[^"]*"|'[^']*'|[^\s"']+)`)

// systemProperty returns a setting, or else the option of that name in KAFKA_OPTS.
func (r *resolver) systemProperty(name string) value {
	given := r.take(name)
	if given.text != "" {
		return given
	}
	for _, match := range javaOption.FindAllStringSubmatch(os.Getenv("KAFKA_OPTS"), -1) {
		if match[1] == name {
			given = value{name: name, text: strings.Trim(match[2], `"'`), origin: name + " in KAFKA_OPTS"}
		}
	}
	return given
}

// path finds the file that a setting names, in the first of its folders that has it.
func (v value) path() string {
	text := strings.TrimPrefix(strings.TrimPrefix(v.text, "file://"), "file:")
	text = strings.ReplaceAll(text, "${user.home}", "~")
	for _, dir := range v.dirs {
		if _, err := os.Stat(configfile.Locate(text, dir)); err == nil {
			return configfile.Locate(text, dir)
		}
	}
	return configfile.Locate(text, currentDir)
}

// impliesKerberos reports settings that leave out sasl.mechanism because GSSAPI is Kafka's default.
func (r *resolver) impliesKerberos(login properties.Login) bool {
	return login.Module == kerberosModule || login.Module == "" && slices.ContainsFunc([]string{serviceName, keytabName, jaasFileName},
		func(name string) bool { return r.systemProperty(name).text != "" })
}

// kerberosLogin reads the JAAS file unless sasl.jaas.config gave a login. With neither, it uses the ticket cache, as librdkafka does.
func (r *resolver) kerberosLogin(login properties.Login) (*kafka.SASL, error) {
	jaas := r.peek("sasl.jaas.config")
	if file := r.systemProperty(jaasFileName); login.Module == "" && file.text != "" {
		text, err := textfile.Read(file.path())
		if err != nil {
			return nil, file.withOrigin(readError(file.path(), err))
		}
		login, err = properties.ParseJAASFile(string(text), "KafkaClient")
		if err != nil {
			return nil, file.withOrigin(err)
		}
		jaas = file
		jaas.dirs = []string{currentDir, filepath.Dir(file.path())}
	}
	if login.Module != "" && login.Module != kerberosModule {
		return nil, jaas.withOrigin(errors.New("this login is not a Krb5LoginModule: set sasl.mechanism to the one that it is for"))
	}
	option := func(name string) value {
		v := jaas
		v.text = login.Options[name]
		return v
	}
	isOn := func(name string) bool { return strings.EqualFold(login.Options[name], "true") }
	keytab := r.take(keytabName)
	if keytab.text == "" && !strings.EqualFold(login.Options["useKeyTab"], "false") {
		keytab = option("keyTab")
	}
	if keytab.text == "" && isOn("useKeyTab") && !isOn("useTicketCache") {
		return nil, jaas.errorf("useKeyTab needs the file: add keyTab=\"PATH\"")
	}
	options := kerberos.Options{
		Service:   cmp.Or(r.text(serviceName), login.Options["serviceName"], "kafka"),
		Principal: cmp.Or(r.text(principalName), login.Options["principal"]),
		Keytab:    keytab.path(), UseCache: isOn("useTicketCache") || keytab.text == "", Cache: login.Options["ticketCache"],
		ConfigFiles: filepath.SplitList(cmp.Or(r.systemProperty(krb5FileName).path(), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")),
	}
	r.brokerLogins = append(r.brokerLogins, keytab)
	r.Kafka.Advice.Login = "the KDC gave a ticket that the broker refuses: " +
		"check that it runs as " + options.Service + "/HOST, that its keytab is current, and its clock"
	var err error
	r.Kerberos, err = kerberos.New(options)
	if err != nil {
		return nil, err
	}
	return kafka.CustomSASL(r.Kerberos), nil
}
