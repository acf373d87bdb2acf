package config

import (
	"path/filepath"
	"strings"
	"testing"

	"kwhere/internal/config/configfile"
	"kwhere/internal/config/secret"
)

func TestConnectionFlagsHoldNoSecret(t *testing.T) {
	inNewHome(t, map[string]string{"client.properties": "bootstrap.servers=a:9092\n" + plainLogin})
	saved := configfile.Cluster{Name: "prod", Brokers: "a:9092", Registry: "https://bob:" + password + "@registry"}
	if err := configfile.Add(saved); err != nil {
		t.Fatal(err)
	}
	properties, _ := filepath.Abs("client.properties")
	check := func(s Settings, err error, wantFlags, wantLeftOut string) {
		t.Helper()
		flags, leftOut := s.ConnectionFlags()
		if err != nil || strings.Join(flags, " ") != wantFlags || strings.Join(leftOut, ", ") != wantLeftOut {
			t.Errorf("got %q without %q, %v", flags, leftOut, err)
		}
	}
	for _, c := range []struct {
		flags         Flags
		want, leftOut string
	}{
		{Flags{Cluster: "prod"}, "-c prod", ""},
		{Flags{Properties: "client.properties"}, "-F " + properties, ""},
		{Flags{Brokers: "a:9092", Registry: saved.Registry, Proxy: "socks5://bob:" + password + "@bastion:1080"},
			"-b a:9092", "--registry, --proxy"},
		{Flags{Brokers: "a:9092", Overrides: []string{
			"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=bob", "sasl.password=" + password,
		}}, "-b a:9092 -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=bob", "-X sasl.password"},
	} {
		s, err := Resolve(t.Context(), c.flags)
		check(s, err, c.want, c.leftOut)
	}
	saved.Name, saved.Settings = "", []configfile.Setting{{Name: "ssl.key.password", Value: secret.Value{Text: password}}}
	s, err := ResolveCluster(t.Context(), Flags{}, saved)
	check(s, err, "-b a:9092", "--registry, -X ssl.key.password")
}
