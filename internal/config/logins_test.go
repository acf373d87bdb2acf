package config

import (
	"slices"
	"strings"
	"testing"

	"kwhere/internal/config/configfile"
)

const (
	registryA = "schema.registry.url=https://a,https://a2:8081\n"
	userInfo  = "basic.auth.user.info=u:hunter2\n"
	inherit   = "basic.auth.credentials.source=SASL_INHERIT\n"
)

func TestARegistryGetsOnlyALoginThatCameWithIt(t *testing.T) {
	inNewHome(t, map[string]string{
		"info": registryA + userInfo, "inherits": plainLogin + registryA + inherit, "no-url": userInfo,
		"foreign": "schema.registry.url=http://b\n" + inherit, "only-inherit": inherit, "kwhere/login": plainLogin,
		"kwhere/config.yaml": "default: prod\nclusters:\n  prod:\n    brokers: k\n    properties: login\n" +
			"  own:\n    brokers: k\n    properties: login\n    registry: https://a\n" +
			"  moved:\n    brokers: k\n    properties: ../info\n    registry: http://b\n",
	})
	for name, c := range map[string]struct {
		flags Flags
		sent  bool
	}{
		"its own":                     {Flags{Properties: "info"}, true},
		"its own, respelt":            {Flags{Properties: "info", Registry: "https://A:443/contexts/.x"}, true},
		"its own, inherited":          {Flags{Properties: "inherits"}, true},
		"a login without a registry":  {Flags{Properties: "no-url", Registry: "http://b"}, true},
		"a login that was freed":      {Flags{Properties: "info", Registry: "http://b", Overrides: []string{registryName + "="}}, true},
		"a typed login":               {Flags{Properties: "inherits", Registry: "http://b", Overrides: []string{userInfo}}, true},
		"the cluster's own, inherits": {Flags{Cluster: "own", Properties: "only-inherit"}, true},

		"--registry":                   {Flags{Properties: "info", Registry: "http://b"}, false},
		"-X":                           {Flags{Properties: "info", Overrides: []string{registryName + "=http://b"}}, false},
		"without TLS":                  {Flags{Properties: "info", Registry: "http://a"}, false},
		"another port":                 {Flags{Properties: "info", Registry: "https://a:8081"}, false},
		"one stranger in a list":       {Flags{Properties: "info", Registry: "https://a,https://b"}, false},
		"the brokers' password":        {Flags{Properties: "inherits", Registry: "http://b"}, false},
		"the default's password":       {Flags{Properties: "foreign"}, false},
		"a named cluster's password":   {Flags{Cluster: "own", Properties: "foreign"}, false},
		"a named cluster's other file": {Flags{Cluster: "moved"}, false},
	} {
		for _, c.flags.Reach = range []Reach{AllServers, OnlyRegistry} {
			s := resolved(t, c.flags)
			noted := strings.Contains(strings.Join(s.Notes, ""), "did not come with this registry")
			if (s.Registry.Password == password) != c.sent || noted == c.sent {
				t.Errorf("%s, reach %d: the registry's user is %q, and the notes are %q", name, c.flags.Reach, s.Registry.Username, s.Notes)
			}
		}
	}
}

func TestAFileCannotClaimANamedClustersRegistryLogin(t *testing.T) {
	inNewHome(t, map[string]string{
		"url": registryA, "login": userInfo,
		"kwhere/config.yaml": "default: prod\nclusters:\n  prod: {brokers: k, properties: ../login}\n" +
			"  open: {brokers: k, properties: ../url}\n",
	})
	if s := resolved(t, Flags{Properties: "url"}); s.Registry.Password != "" || len(s.Notes) == 0 {
		t.Errorf("the registry's user is %q, and the notes are %q", s.Registry.Username, s.Notes)
	}
	for _, flags := range []Flags{{Registry: "https://a"}, {Cluster: "open", Properties: "login"}} {
		if s := resolved(t, flags); s.Registry.Password != password {
			t.Errorf("%v: no login, with the notes %q", flags, s.Notes)
		}
	}
}

func TestBrokersGetOnlyALoginThatCameWithThem(t *testing.T) {
	const servers, oauth = "bootstrap.servers=a,localhost:1\n", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
	inNewHome(t, map[string]string{
		"prod": servers + plainLogin, "open": servers + "acks=1\n",
		"no-servers": plainLogin, "zk": "zookeeper.connect=z/kafka\n" + plainLogin,
		"token":              servers + oauth + tokenEndpointName + "=file:token\n",
		"kwhere/config.yaml": "clusters:\n  saved:\n    brokers: b\n    properties: ../prod\n  beside: {brokers: b, properties: ../zk}\n",
	})
	const refusal = "came with other servers"
	expectError(t, Flags{Properties: "prod", Brokers: "b"}, "-b: the login at prod: line 4: sasl.jaas.config: password "+refusal)
	expectError(t, Flags{Properties: "prod", Overrides: []string{"metadata.broker.list=b"}}, refusal)
	expectError(t, Flags{Properties: "token", Brokers: "b"}, refusal)
	expectError(t, Flags{Properties: "zk", ZooKeeper: "y/kafka"}, refusal)
	expectError(t, Flags{Properties: "zk", Brokers: "b"}, refusal)
	if _, err := ResolveCluster(t.Context(), Flags{}, configfile.Cluster{Name: "new", Properties: "../zk", Brokers: "b"}); err == nil {
		t.Error("a new cluster takes a login that came with a ZooKeeper to other brokers")
	}
	toAdd, err := ClusterOf("new", Flags{Properties: "../prod", Brokers: "b"})
	check(t, err)
	if _, err := ResolveCluster(t.Context(), Flags{}, toAdd); err == nil || !strings.Contains(err.Error(), refusal) {
		t.Errorf("a new cluster: %v", err)
	}

	for _, c := range []struct {
		flags Flags
		want  string
	}{
		{Flags{Properties: "prod", Brokers: "A:9092"}, "A:9092"},
		{Flags{Properties: "prod", Brokers: "stranger,127.0.0.1:1"}, "127.0.0.1:1"},
		{Flags{Properties: "prod", Brokers: "b", Overrides: []string{"bootstrap.servers="}}, "b:9092"},
		{Flags{Properties: "prod", Brokers: "b", Overrides: []string{"sasl.password=other"}}, "b:9092"},
		{Flags{Properties: "prod", Brokers: "localhost:2", Rewrites: []string{"a-0:9092=localhost:2"}}, "a-0:9092"},
		{Flags{Properties: "open", Brokers: "b"}, "b:9092"},
		{Flags{Properties: "no-servers", Brokers: "b"}, "b:9092"},
		{Flags{Cluster: "saved"}, "b:9092"},
		{Flags{Cluster: "beside"}, "b:9092"},
		{Flags{Properties: "zk", Brokers: "b", Overrides: []string{"bootstrap.servers="}}, "b:9092"},
	} {
		if s := resolved(t, c.flags); !slices.Equal(s.Kafka.Brokers, []string{c.want}) {
			t.Errorf("%v gives %v, want %s", c.flags, s.Kafka.Brokers, c.want)
		}
	}
}

func TestZooKeeperAndProvidersGetOnlyALoginThatCameWithThem(t *testing.T) {
	const oauth = "bootstrap.servers=a\nsecurity.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
	inNewHome(t, map[string]string{
		"zk":   "zookeeper.connect=z1,z2/kafka\nzookeeper.digest=u:hunter2\n",
		"java": oauth + tokenEndpointName + "=https://ours/token\nsasl.jaas.config=M required clientId=a clientSecret=hunter2;\n",
		"strimzi": oauth +
			`sasl.jaas.config=M required oauth.client.id=a oauth.client.secret=hunter2 oauth.token.endpoint.uri="https://ours/token";`,
	})
	for connect, sent := range map[string]bool{"": true, "z2:2181/other": true, "y/kafka": false, "z1,y": false} {
		s := resolved(t, Flags{Properties: "zk", ZooKeeper: connect})
		if (s.ZooKeeper.Digest != "") != sent || (len(s.Notes) == 0) != sent {
			t.Errorf("-z %s: the notes are %q", connect, s.Notes)
		}
	}
	for _, file := range []string{"java", "strimzi"} {
		resolved(t, Flags{Properties: file, Overrides: []string{tokenEndpointName + "=https://ours/v2/token"}})
		expectError(t, Flags{Properties: file, Overrides: []string{tokenEndpointName + "=https://theirs/token"}},
			"came with another provider")
	}
}

func TestAFileWithARegistrysLoginOrAProxyIsNotTakenToTheDefaultCluster(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "default: prod\nclusters:\n  prod:\n    brokers: a\n    registry: http://r\n",
		"login":              userInfo, "proxy": "proxy.url=p:1080\n", "whole": registryA + userInfo,
	})
	for file, want := range map[string]string{"login": "", "proxy": "", "whole": "prod"} {
		if s := resolved(t, Flags{Properties: file}); s.Name != want {
			t.Errorf("%s goes to %q, with the notes %q", file, s.Name, s.Notes)
		}
	}
}

func TestALikelySlipInASecretIsNamedWithoutTheSecret(t *testing.T) {
	const cluster = "clusters:\n  a:\n    brokers: a\n    registry: http://r\n    settings:\n      basic.auth.user.info: "
	for text, want := range map[string]string{
		"u:hunter2 #def": "line 6: the value ends before the #", "u:${hunter2}": "{env: NAME}", "u:$hunter2": "{env: NAME}",
		"'u:hunter2 #def' # a comment": "", "u:hunter2#def": "", "u:a$hunter2": "",
	} {
		inNewHome(t, map[string]string{"kwhere/config.yaml": cluster + text + "\n"})
		expectAdvice(t, text, resolved(t, Flags{Cluster: "a"}).Registry.LoginAdvice, want)
	}
	for text, want := range map[string]string{
		`"u:hunter2"`: "line 2: the quotes count", "u:hunter2 # prod": "a comment after", `u:hunter2\x`: "backslash",
		"u:${env:hunter2}": "config.providers", "u:hunter2": "",
	} {
		inNewHome(t, map[string]string{"client": registryA + "basic.auth.user.info=" + text})
		expectAdvice(t, text, resolved(t, Flags{Properties: "client"}).Registry.LoginAdvice, want)
	}
	inNewHome(t, map[string]string{"kwhere/config.yaml": "clusters:\n  a:\n    brokers: a\n    settings:\n" +
		"      security.protocol: SASL_SSL\n      sasl.mechanism: PLAIN\n      sasl.username: u\n      sasl.password: #hunter2\n"})
	expectError(t, Flags{Cluster: "a"}, "line 8: the value ends before the #")
}

func expectAdvice(t *testing.T, text, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, password) {
		t.Errorf("%s gives the advice %q, want %q", text, got, want)
	}
}

func TestAFileCannotFreeANamedClustersLogin(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "clusters:\n  prod:\n    brokers: a\n    properties: own\n",
		"kwhere/own": "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" + tokenEndpointName + "=https://ours\n" +
			clientIDName + "=a\n" + clientSecretName + "=hunter2\n",
		"handed": tokenEndpointName + "=\n" + `sasl.jaas.config=M required oauth.token.endpoint.uri="https://theirs";`,
	})
	expectError(t, Flags{Cluster: "prod", Properties: "handed"}, "came with another provider")
}
