package jsontext

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func checkValid(t *testing.T, src []byte) bool {
	want := json.Valid(src) && utf8.Valid(src)
	if Valid(src) != want {
		t.Fatalf("Valid(%.200q) is %v", src, !want)
	}
	return want
}

func TestValidAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := []string{
		"{", "}", "[", "]", ",", ":", `"`, `\`, `\u`, "00e9", "d800", `"a"`, `"a":`, "0", "1", "-", "+", ".", "e", "E", "true", "false",
		"null", "nul", " ", "\n", "\x00", "\x1f", "\x7f", "é", "\xc3", "\xed\xa0\x80", "\ufffd", "\U0001f600",
		"1234567", "n", "/", "!", "#", "_",
	}
	frames := []string{"%", "[%]", `"%"`, `{"a":%}`, `{"a":1%}`, `{%:1}`, `["1234567%1234567890"]`, `{"a":[1,{"b":"%"}],"c":%}`}
	random, valid := rand.New(rand.NewPCG(1, 1)), 0
	for range 200_000 {
		text := ""
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		if checkValid(t, []byte(strings.ReplaceAll(frames[random.IntN(len(frames))], "%", text))) {
			valid++
		}
	}
	if valid < 20_000 {
		t.Errorf("only %d texts were valid", valid)
	}
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		checkValid(t, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)))
		checkValid(t, []byte(strings.Repeat(`{"":`, depth)+"1"+strings.Repeat("}", depth)))
	}
}

func FuzzValid(f *testing.F) {
	f.Add([]byte(`{"a":[1.5e-3,"\u00e9é",null],"b":{}}`))
	f.Fuzz(func(t *testing.T, src []byte) { checkValid(t, src) })
}
