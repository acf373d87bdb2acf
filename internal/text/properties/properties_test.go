package properties

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\nb : 2\n  c 3\nd\n":                  `1 a "1", 2 b "2", 3 c "3", 4 d ""`,
		"# a=1 \\\n! b=2\n\r\nc=3 \rd==4":         `4 c "3", 5 d "=4"`,
		"a=one \\\n   two\\\n\t# three\nb=\\\\\n": `1 a "one two# three", 4 b "\\"`,
		"a=one \\  \n two\\":                      `1 a "one two"`,
		`a\=b=\u00e9\ud83d\ude00\t\q${x}`:         `1 a=b "é😀\tq${x}"`,
		"# caf\xe9\na=café":                       `2 a "café"`,
		"a\u00a0=\u00a0café\u00a0":                `1 a "café"`,

		"sasl.password=a\\tb\\\nacks=1":           `1 sasl.password "a\\tb\\", 2 acks "1"`,
		"sasl.password=a\\tb\nsasl.jaas.config=x": `1 sasl.password "a\tb", 2 sasl.jaas.config "x"`,
	} {
		file, err := Parse(text)
		var got []string
		for _, e := range file.Entries {
			got = append(got, fmt.Sprintf("%d %s %q", e.Line, e.Name, e.Value))
		}
		if strings.Join(got, ", ") != want || err != nil {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\nb=C:\\users\\hunter2":  `line 2: \u is not followed by four hex digits: a backslash`,
		"sasl.username=a\nhunter2":   "line 2: write name=value",
		"a=1\nb=hunter2\xe9":         "line 2: it is not UTF-8",
		"a\x00=\x00hunter2":          "not text",
		"KafkaClient {\n hunter2\n}": "JAAS file",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestParseJAAS(t *testing.T) {
	for text, want := range map[string]map[string]string{
		`a.b.Module required;`: {},
		`a.Module REQUIRED user=alice /* x="y" */ password = 'a "b"; //c' ;`: {"user": "alice", "password": `a "b"; //c`},
		`Module optional a="\"\\\101\t"b="";// end`:                          {"a": "\"\\A\t", "b": ""},
	} {
		if got, err := ParseJAAS(text); err != nil || got.Module != "Module" || !maps.Equal(got.Options, want) {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
}

func TestParseJAASSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`M required password="hunter2"`:     "must end with a semicolon",
		`M required password="hunter2;`:     "not closed",
		`M required password=“hunter2”;`:    "curly",
		`M password="hunter2";`:             `"required"`,
		`M required password hunter2;`:      `name="value"`,
		`M required a="b", c="hunter2";`:    `name="value"`,
		`M required password=hunter2;more;`: "follows the semicolon",
	} {
		if _, err := ParseJAAS(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

// FuzzJAAS checks that nothing panics, and that any password comes through both layers of quoting.
func FuzzJAAS(f *testing.F) {
	f.Add(`M required a="b\"" c=d /* */;`)
	f.Add("a=\\u00e9\\\n b\\")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseJAAS(text)
		_, _ = Parse(text)
		password := strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
		inJAAS := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(password)
		file, err := Parse(`sasl.jaas.config=M required password="` + strings.ReplaceAll(inJAAS, `\`, `\\`) + `";`)
		if err != nil {
			t.Fatal(err)
		}
		if login, err := ParseJAAS(file.Entries[0].Value); err != nil || login.Options["password"] != password {
			t.Errorf("%q comes out as %q, %v", password, login.Options["password"], err)
		}
	})
}
