package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"kwhere/internal/config/configfile"
)

// Every secret in these tests has this in it.
const password = "hunter2"

const plainLogin = `security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
  username="alice" password="hunter2";
`

// inNewHome gives the test an empty current folder and config folder, and writes files by their paths.
func inNewHome(t *testing.T, files map[string]string) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("XDG_CONFIG_HOME", home)
	for path, text := range files {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// resolved also checks that no way to print the settings shows a secret.
func resolved(t *testing.T, flags Flags) Settings {
	t.Helper()
	s, err := Resolve(t.Context(), flags)
	check(t, err)
	file, _ := configfile.Load()
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		for _, part := range []any{s, &s, flags, file, s.Kafka, s.Kafka.SASL, s.ZooKeeper, s.Registry} {
			if text := fmt.Sprintf(verb, part); strings.Contains(text, password) {
				t.Errorf("%s shows a secret: %s", verb, text)
			}
		}
	}
	return s
}

func expectError(t *testing.T, flags Flags, want string) {
	t.Helper()
	_, err := Resolve(t.Context(), flags)
	if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), filepath.ToSlash(want)) || strings.Contains(err.Error(), password) {
		t.Errorf("got %v, want %q and no secret", err, want)
	}
}

// login shows the SASL user and password by having the registry inherit them.
func login(t *testing.T, flags Flags) string {
	t.Helper()
	flags.Registry, flags.Overrides = "http://registry", append(flags.Overrides, "basic.auth.credentials.source=SASL_INHERIT")
	s := resolved(t, flags)
	return fmt.Sprint(s.SecurityProtocol, " ", s.Kafka.SASL, " ", s.Registry.Username, ":", s.Registry.Password)
}

func TestEachSourceWinsOverTheNext(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "clusters:\n  prod:\n    read_only: yes\n    color: red\n" +
			"    properties: own\n    settings: {acks: 2, retries: 2, linger.ms: 2}\n",
		"kwhere/own": "bootstrap.servers=a\nbatch.size=1\nacks=1\nretries=1\nlinger.ms=1\n",
		"given":      "bootstrap.servers=a,b\nmessage.send.max.retries=3\nlinger.ms=3\nvalue.serializer=Long\n",
	})
	s := resolved(t, Flags{Cluster: "prod", Properties: "given", Overrides: []string{"queue.buffering.max.ms=4"}})
	want := map[string]string{
		"batch.size": "1", "acks": "2", "message.send.max.retries": "3", "queue.buffering.max.ms": "4", "value.serializer": "Long",
	}
	if !maps.Equal(s.Producer, want) || !s.Kafka.ReadOnly || s.Persistent.ReadOnly || s.Name != "prod" || s.Color != "red" ||
		len(s.Notes) > 0 {
		t.Errorf("got %+v", s)
	}
	s = resolved(t, Flags{Brokers: "c", Properties: "given", Overrides: []string{"bootstrap.servers=d"}})
	if !slices.Equal(s.Kafka.Brokers, []string{"c:9092"}) {
		t.Errorf("the brokers are %v", s.Kafka.Brokers)
	}
}

func TestACredentialCanBeOverriddenByEitherName(t *testing.T) {
	inNewHome(t, map[string]string{
		"java": plainLogin,
		"kcat": "security.protocol=sasl_ssl\nsasl.mechanisms=scram-sha-256\nsasl.username=bob\nsasl.password=hunter2\\n\n",
	})
	for want, flags := range map[string]Flags{
		"SASL_PLAINTEXT PLAIN alice:hunter2":   {Properties: "java"},
		"SASL_PLAINTEXT PLAIN alice:hunter2x":  {Properties: "java", Overrides: []string{"sasl.password=hunter2x"}},
		`SASL_SSL SCRAM-SHA-256 bob:hunter2\n`: {Properties: "kcat"},
		"SASL_SSL SCRAM-SHA-256 eve:hunter2y": {
			Properties: "kcat", Overrides: []string{"sasl.jaas.config=M required username=eve password=hunter2y;"},
		},
	} {
		if got := login(t, flags); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestANamedClustersCredentialsGoNowhereElse(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "default: prod\nclusters:\n  prod:\n    brokers: a\n" +
			"    zookeeper: z\n    registry: http://r\n    proxy: socks5://u:hunter2@p\n" +
			"    settings: {basic.auth.user.info: 'u:hunter2', zookeeper.digest: 'u:hunter2'}\n",
		"other": "bootstrap.servers=b\n",
	})
	expectError(t, Flags{Cluster: "prod", Brokers: "a"}, "-c cannot go with -b or -z")
	expectError(t, Flags{Cluster: "prod", Properties: "other"}, "other: line 1: bootstrap.servers: these are not the servers of prod")
	expectError(t, Flags{Cluster: "prod", Overrides: []string{"zookeeper.connect=y"}}, "not the servers of prod")
	expectError(t, Flags{Cluster: "prd"}, "did you mean prod?")
	s := resolved(t, Flags{})
	if s.Name != "prod" || s.Registry.Password != password || s.ZooKeeper.Digest == "" || s.ZooKeeper.Dial == nil ||
		s.Registry.Dial == nil {
		t.Errorf("the default gives %+v", s)
	}
	for _, flags := range []Flags{
		{Brokers: "b"}, {ZooKeeper: "y"}, {Properties: "other"}, {NoDefault: true}, {Registry: "http://u:hunter2@other"},
	} {
		if s := resolved(t, flags); s.Registry.Password != "" || flags.Registry == "" && s.Name == "prod" {
			t.Errorf("%v gives %+v", flags, s)
		}
	}
}

func TestABrokenConfigFileStopsOnlyThoseWhoNeedIt(t *testing.T) {
	inNewHome(t, map[string]string{"kwhere/config.yaml": "version: 2\n"})
	expectError(t, Flags{Cluster: "prod"}, "upgrade kwhere")
	if s := resolved(t, Flags{Brokers: "a"}); len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "upgrade kwhere") {
		t.Errorf("the notes are %q", s.Notes)
	}
}

func TestSecretsFromElsewhere(t *testing.T) {
	t.Setenv("KWHERE_TEST_SECRET", password)
	withPassword := func(source string) Flags {
		inNewHome(t, map[string]string{
			"kwhere/config.yaml": "clusters:\n  a:\n    brokers: a\n    properties: login\n    settings:\n      sasl.password: " +
				source + "\n",
			"kwhere/login": strings.Replace(plainLogin, password, "old", 1), "kwhere/pw": "\ufeffhunter2\r\n",
		})
		return Flags{Cluster: "a"}
	}
	for _, source := range []string{"{env: KWHERE_TEST_SECRET}", "{file: pw}", "{command: echo hunter2}"} {
		if got := login(t, withPassword(source)); !strings.HasSuffix(got, "alice:hunter2") {
			t.Errorf("%s gives %s", source, got)
		}
	}
	for source, want := range map[string]string{
		"{env: KWHERE_TEST_UNSET}":            "line 6: sasl.password: the environment variable KWHERE_TEST_UNSET is not set",
		"{file: none}":                        "cannot read",
		"{command: 'echo hunter2 && exit 3'}": "the command failed (exit status 3)",
	} {
		expectError(t, withPassword(source), want)
	}
}

func TestKafkasConfigProviders(t *testing.T) {
	t.Setenv("KWHERE_TEST_SECRET", password)
	inNewHome(t, map[string]string{
		"users": "name=bob\n",
		"client": "config.providers=env,file\nconfig.providers.env.class=a.EnvVarConfigProvider\n" +
			"config.providers.file.class=a.FileConfigProvider\n" +
			strings.NewReplacer("alice", "${file:users:name}", password, "${env:KWHERE_TEST_SECRET}${a:b}").Replace(plainLogin),
	})
	if got := login(t, Flags{Properties: "client"}); !strings.HasSuffix(got, " bob:hunter2${a:b}") {
		t.Errorf("got %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const yaml = "clusters:\n  a:\n    brokers: a\n    properties: client\n"
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return text
	}
	for name, save := range map[string]func(string) string{
		"UTF-16":          utf16,
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":             func(text string) string { return "\ufeff" + text },
		"no last newline": strings.TrimSpace,
		"blank lines":     func(text string) string { return "\n \n" + text + "\n\n" },
		"trailing spaces": func(text string) string { return strings.ReplaceAll(text, "\n", "  \n") },
		"lower case":      strings.ToLower,
	} {
		inNewHome(t, map[string]string{"kwhere/config.yaml": save(yaml), "kwhere/client": save(plainLogin)})
		if got := login(t, Flags{Cluster: "a"}); got != "SASL_PLAINTEXT PLAIN alice:hunter2" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestUnusedSettingsShareOneNote(t *testing.T) {
	inNewHome(t, map[string]string{"client": strings.Replace(plainLogin, "security", "securit", 1) +
		"group.id=a\nhunter2\nMIIEhunter2==\nlinger.sm=1\n"})
	s := resolved(t, Flags{Properties: "client", Overrides: []string{"my_hunter2=x", "akcs=1"}})
	want := "settings not used: securit.protocol (did you mean security.protocol?), sasl.mechanism, sasl.jaas.config, group.id, " +
		"line 6 of client, line 7 of client, linger.sm (did you mean linger.ms?), " +
		"one without a proper name, akcs (did you mean acks?); security.protocol is PLAINTEXT"
	if !slices.Equal(s.Notes, []string{want}) {
		t.Errorf("the notes are %q", s.Notes)
	}
	if s.Kafka.SASL != nil {
		t.Error("the password would be sent in clear, though nobody asked for SASL_PLAINTEXT")
	}
}

func TestAFaultIsNamedWithItsLine(t *testing.T) {
	const sasl, ssl = "security.protocol=SASL_SSL\n", "security.protocol=SSL\n"
	const oauth = sasl + "sasl.mechanism=OAUTHBEARER\n"
	for text, want := range map[string]string{
		"security.protocol=SASL_SLL": "client: line 1: security.protocol: " +
			"use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL (did you mean SASL_SSL?)",
		"# nothing":               "client has no settings",
		`security.protocol="SSL"`: "no quotes",
		"security.protocol=SSL sasl.password=hunter2": "line 1: security.protocol: " +
			"another setting starts within its value",
		ssl + "ssl.truststore.location=a\\\nssl.truststore.password=hunter2": "line 2: ssl.truststore.location: another setting starts",
		"acks=1 sasl.password=hunter2":                                       "line 1: acks: another setting starts",
		"bootstrap.servers=a:1 password=hunter2":                             "line 1: bootstrap.servers: write host:port",
		"bootstrap.servers=alice:hunter2,x@a:1":                              "cannot hold a user",
		"zookeeper.connect=alice:hunter2@a:1":                                "line 1: zookeeper.connect",
		"schema.registry.url=alice:hunter2@a":                                "line 1: schema.registry.url",
		sasl:                                                                 "set sasl.mechanism too",
		sasl + "sasl.mechanism=gssapi\njava.security.krb5.conf=none.conf":    "krb5.conf cannot be read",
		sasl + "sasl.jaas.config=a.Krb5LoginModule required useKeyTab=true;": "useKeyTab needs the file",
		sasl + "sasl.mechanism=PLAIN":                                        "PLAIN needs a user and a password",
		strings.Replace(plainLogin, `\`, "",
			1): `line 3: sasl.jaas.config: it must end with a semicolon; if it goes on`,
		oauth: "OAUTHBEARER needs tokens",
		oauth + "sasl.oauthbearer.token.command=echo hunter2":      "runs no command from a properties file",
		oauth + "sasl.oauthbearer.token.endpoint.url=https://a":    "needs a client",
		ssl + `ssl.truststore.location=C:\certs\trust.jks`:         "line 2: ssl.truststore.location: a backslash starts an escape",
		ssl + "ssl.truststore.location=trust.jks":                  "trust.jks, nor ",
		ssl + "ssl.truststore.location=client":                     "not PEM, JKS or PKCS#12",
		ssl + "ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nMIIE": "line 2: ssl.keystore.key: a PEM block has no END line",
	} {
		inNewHome(t, map[string]string{"handed/client": text})
		expectError(t, Flags{Properties: "handed/client"}, want)
	}
	expectError(t, Flags{Timeout: -1}, "--timeout cannot be negative")
	expectError(t, Flags{Properties: "none"}, "cannot read none")
	expectError(t, Flags{Overrides: []string{password}}, "-X takes name=value")
}
