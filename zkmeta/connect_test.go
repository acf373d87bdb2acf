package zkmeta

import "testing"

func TestParseConnect(t *testing.T) {
	for connect, want := range map[string]string{
		"a":                    "a:2181",
		"a:1,b/kafka":          "a:1,b:2181/kafka",
		" a:1, b:2,/x/y/ ":     "a:1,b:2/x/y",
		"a/":                   "a:2181",
		"[::1],[fe80::1]:22/k": "[::1]:2181,[fe80::1]:22/k",
	} {
		equal(t, must(ParseConnect(connect))(t).String(), want)
	}
}

func TestParseConnectMistakes(t *testing.T) {
	for connect, want := range map[string]string{
		"":              "no host",
		"/kafka":        "no host",
		"a/k,b/k":       "once, after the last host: a,b/k",
		"a:1/k/x,b:2":   "a:1,b:2/k/x",
		"::1":           "brackets",
		"fe80::1:2181x": "brackets",
		"a:1 b:2":       "commas",
		":2181":         "not host:port",
		"a:":            "1 to 65535",
		"a:70000":       "1 to 65535",
		"zk://a":        "leave out zk://",
		"a/k/..":        "not a valid znode name",
	} {
		_, err := ParseConnect(connect)
		mentions(t, err, want)
	}
}

func FuzzParseConnect(f *testing.F) {
	f.Add("a:1,[::1]/k")
	f.Add("a/k,b/k")
	f.Fuzz(func(t *testing.T, connect string) {
		if ensemble, err := ParseConnect(connect); err == nil {
			equal(t, must(ParseConnect(ensemble.String()))(t).Servers, ensemble.Servers)
		}
	})
}
