package config

import (
	"fmt"
	"math"
	"testing"
	"time"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

func producerOf(t *testing.T, flags Flags) producer.Config {
	t.Helper()
	s, config := resolved(t, flags), producer.DefaultConfig()
	check(t, s.ApplyProducer(&config))
	check(t, config.Validate())
	if len(s.Notes) > 0 {
		t.Errorf("%v has the notes %q", flags, s.Notes)
	}
	return config
}

func TestAKcatConfigRoutesKeysAsKcatDoes(t *testing.T) {
	inNewHome(t, map[string]string{
		"by-login": "metadata.broker.list=a\n", "by-setting": "bootstrap.servers=a\ncompression.codec=gzip\n",
		"kcat.conf": "bootstrap.servers=a\n",
		"fnv":       "topic.partitioner=fnv1a_random\n", "either": "bootstrap.servers=a\nacks=1\n",
		"java": "metadata.broker.list=a\nkey.serializer=Long\n",
		"kwhere/config.yaml": "clusters:\n  kcat:\n    properties: ../by-login\n" +
			"  chosen:\n    brokers: a\n    settings: {partitioner: fnv1a}\n",
	})
	for _, c := range []struct {
		flags Flags
		want  partitioner.Kind
	}{
		{Flags{Properties: "by-login"}, partitioner.CRC32},
		{Flags{Properties: "by-setting"}, partitioner.CRC32},
		{Flags{Properties: "kcat.conf", Brokers: "b"}, partitioner.CRC32},
		{Flags{Cluster: "kcat", Reach: NoServer}, partitioner.CRC32},
		{Flags{Properties: "fnv"}, partitioner.FNV1a},
		{Flags{Properties: "by-login", Cluster: "chosen"}, partitioner.FNV1a},
		{Flags{Properties: "by-login", Overrides: []string{"partitioner.class=DefaultPartitioner"}}, partitioner.Murmur2},
		{Flags{Properties: "either"}, partitioner.Murmur2},
		{Flags{Properties: "java"}, partitioner.Murmur2},
	} {
		if got := producerOf(t, c.flags).Partitioner; got != c.want {
			t.Errorf("%v routes by %s, want %s", c.flags, got, c.want)
		}
	}
}

func TestLibrdkafkasValuesMeanWhatTheyDoInKcat(t *testing.T) {
	const maxTimeout = math.MaxInt32 * time.Millisecond
	inNewHome(t, map[string]string{
		"short":   "topic.message.timeout.ms=10000\nrequest.timeout.ms=20000\nlinger.ms=100\ntopic.request.required.acks=1\n",
		"endless": "message.timeout.ms=0\ntopic.metadata.refresh.interval.ms=-1\nsocket.send.buffer.bytes=0\n",
		"java":    "delivery.timeout.ms=10000\n",
	})
	short := producerOf(t, Flags{Properties: "short"})
	if got := fmt.Sprint(short.DeliveryTimeout, short.RequestTimeout, short.Acks); got != "10s 9.9s 1" {
		t.Errorf("a short timeout gives %s", got)
	}
	endless := producerOf(t, Flags{Properties: "endless"})
	if endless.DeliveryTimeout != maxTimeout || endless.MetadataMaxAge != maxTimeout || endless.SendBuffer != -1 {
		t.Errorf("no limits give %+v", endless)
	}
	if s := resolved(t, Flags{Properties: "java"}); len(s.Producer) != 1 {
		t.Errorf("Java's settings become %v", s.Producer)
	}
}
