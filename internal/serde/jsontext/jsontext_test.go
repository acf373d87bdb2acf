package jsontext

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestIndentKeepsDigitsAndOrder(t *testing.T) {
	got := string(Indent([]byte(`{"z":9007199254740993,"p":1.10, "a":[{},[],"\u00e9,"]}`)))
	want := "{\n  \"z\": 9007199254740993,\n  \"p\": 1.10,\n  \"a\": [\n    {},\n    [],\n    \"\\u00e9,\"\n  ]\n}"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestIndentBoundsDeepNesting(t *testing.T) {
	src := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)
	if n := len(Indent([]byte(src))); n > 70*len(src) {
		t.Errorf("%d bytes became %d", len(src), n)
	}
}

func TestTokensOfOneLine(t *testing.T) {
	const line = `  "a\":" : ["b", -1.0e3,true,null, oops "cut`
	var kinds []Kind
	var texts []string
	for token := range Tokens(line) {
		if token.Kind != Punctuation {
			kinds, texts = append(kinds, token.Kind), append(texts, line[token.Start:token.End])
		}
	}
	if !reflect.DeepEqual(kinds, []Kind{Key, String, Number, Bool, Null, Invalid, String}) ||
		strings.Join(texts, " ") != `"a\":" "b" -1.0e3 true null oops "cut` {
		t.Errorf("got %v %q", kinds, texts)
	}
}

func TestCheckSaysWhere(t *testing.T) {
	if err := Check([]byte("{\n \"é\": x}")); err == nil || !strings.Contains(err.Error(), "line 2, column 7") {
		t.Errorf("got %v", err)
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null}],"a\n":"\ud83d\ude00"}`, ` [ ] `, `"x"`, `{"a"`, `-0.10`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		indented := Indent(src)
		v, err := Parse(src)
		if err != nil {
			return
		}
		var want any
		dec := json.NewDecoder(bytes.NewReader(src))
		dec.UseNumber()
		var compact bytes.Buffer
		if dec.Decode(&want) != nil || json.Compact(&compact, src) != nil {
			t.Fatal("accepted invalid JSON")
		}
		if !reflect.DeepEqual(Native(src), want) || !bytes.Equal(Compact(indented), compact.Bytes()) ||
			!bytes.Equal(v.Raw, bytes.TrimSpace(src)) {
			t.Errorf("%s reads as %v, and is indented as %s", src, Native(src), indented)
		}
		if quoted := AppendString(nil, src); Check(quoted) != nil || Native(quoted) != string(src) {
			t.Errorf("%q is quoted as %s", src, quoted)
		}
	})
}
