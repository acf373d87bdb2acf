package config

import (
	"slices"
	"strings"
	"testing"

	"kwhere/kafka/producer"
)

func TestOnlyANamedClustersOwnBrokersAreAsked(t *testing.T) {
	inNewHome(t, map[string]string{"kwhere/config.yaml": "clusters:\n  prod:\n    brokers: a,b\n"})
	s := resolved(t, Flags{Cluster: "prod", Overrides: []string{"bootstrap.servers=stranger,b"}})
	if !slices.Equal(s.Kafka.Brokers, []string{"b:9092"}) {
		t.Errorf("the brokers are %v", s.Kafka.Brokers)
	}
}

func TestAClientSecretGoesToNoOtherProvider(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "clusters:\n  prod:\n    brokers: a\n    properties: own\n",
		"kwhere/own": "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" + tokenEndpointName + "=https://ours\n" +
			"sasl.jaas.config=M required clientId=a clientSecret=hunter2;\n",
	})
	resolved(t, Flags{Cluster: "prod", Overrides: []string{tokenEndpointName + "=https://ours"}})
	expectError(t, Flags{Cluster: "prod", Overrides: []string{tokenEndpointName + "=https://theirs"}}, "it needs a client")
}

func TestAFileWithALoginIsNotTakenToTheDefaultCluster(t *testing.T) {
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": "default: prod\nclusters:\n  prod:\n    brokers: a\n", "staging": plainLogin, "tuning": "acks=1\n",
	})
	if s := resolved(t, Flags{Properties: "staging"}); s.HasCluster() || !strings.Contains(strings.Join(s.Notes, ""), "add -c prod") {
		t.Errorf("got %+v", s)
	}
	for _, flags := range []Flags{
		{Properties: "tuning"}, {Properties: "staging", Cluster: "prod"}, {Overrides: []string{"sasl.password=x"}},
	} {
		if s := resolved(t, flags); s.Name != "prod" {
			t.Errorf("%v gives %+v", flags, s)
		}
	}
}

func TestOnlyTheSecretsOfServersInReachAreFetched(t *testing.T) {
	const cluster = "default: a\nclusters:\n  a:\n    brokers: a\n    registry: http://r\n    log_dirs: [logs]\n    properties: own\n" +
		"    settings:\n      partitioner: crc32\n      sasl.password: {env: " +
		"KWHERE_TEST_SASL}\n      basic.auth.user.info: {env: KWHERE_TEST_REGISTRY}\n"
	inNewHome(t, map[string]string{
		"kwhere/config.yaml": cluster,
		"kwhere/own": "config.providers=env\nconfig.providers.env.class=EnvVarConfigProvider\n" +
			strings.Replace(plainLogin, "alice", "${env:KWHERE_TEST_USER}", 1),
	})
	s := resolved(t, Flags{Reach: NoServer})
	if s.Producer["partitioner"] != "crc32" || len(s.LogDirs) != 1 || s.HasCluster() || len(s.Notes) > 0 {
		t.Errorf("got %+v", s)
	}
	expectError(t, Flags{Reach: OnlyRegistry}, "KWHERE_TEST_REGISTRY is not set")
	t.Setenv("KWHERE_TEST_REGISTRY", "u:hunter2")
	if s := resolved(t, Flags{Reach: OnlyRegistry}); s.Registry.Password != password {
		t.Errorf("got %+v", s)
	}
	expectError(t, Flags{}, "KWHERE_TEST_SASL is not set")
	t.Setenv("KWHERE_TEST_SASL", password)
	expectError(t, Flags{}, "own: line 5: sasl.jaas.config: the environment variable KWHERE_TEST_USER is not set")
	t.Setenv("KWHERE_TEST_USER", "bob")
	if got := login(t, Flags{Reach: OnlyRegistry}); !strings.HasSuffix(got, "bob:hunter2") {
		t.Errorf("the registry inherits %s", got)
	}
}

func TestAProducersSettingIsBlamedWithItsLine(t *testing.T) {
	inNewHome(t, map[string]string{"client": "acks=1\nqueue.buffering.max.ms=soon\ntransactional.id=app\n"})
	s, applied := resolved(t, Flags{Properties: "client"}), producer.DefaultConfig()
	if err := s.ApplyProducer(&applied); err == nil || !strings.HasPrefix(err.Error(), "client: line 2: queue.buffering.max.ms=soon: ") {
		t.Errorf("got %v", err)
	}
	if err := s.ApplyProducer(&applied, "linger.ms"); err != nil || applied.Acks != producer.AcksLeader {
		t.Errorf("acks=%d, %v", applied.Acks, err)
	}
	if s.Transactional == nil || !strings.HasPrefix(s.Transactional.Error(), "client: line 3: transactional.id: ") {
		t.Errorf("got %v", s.Transactional)
	}
	if s := resolved(t, Flags{Properties: "client", Overrides: []string{"transactional.id="}}); s.Transactional != nil || len(s.Notes) > 0 {
		t.Errorf("got %v and %q", s.Transactional, s.Notes)
	}
}
