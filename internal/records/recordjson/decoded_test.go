package recordjson

import "testing"

func TestHashSeesEditsAndNotSpelling(t *testing.T) {
	seen := map[string]string{}
	for _, alike := range [][]string{
		{`{"a":[1,2.50],"b":"é\n"}`, "{ \"b\" : \"\\u00e9\\u000a\",\n \"a\": [1.0, 25e-1] }"},
		{`{"a":[2.5,1],"b":"é\n"}`}, {`{"b":[1,2.5],"a":"é\n"}`}, {`{"a":{"b":1}}`}, {`{"b":{"a":1}}`}, {`{"a":1,"b":2}`},
		{`{"a":2,"b":1}`},
		{`9007199254740992`}, {`9007199254740993`}, {`1`}, {`"1"`}, {`[1]`}, {`[[1]]`}, {`[]`}, {`{}`}, {`null`}, {`"null"`},
	} {
		hash := Hash([]byte(alike[0]))
		if other, taken := seen[hash]; taken {
			t.Errorf("%s has the hash of %s", alike[0], other)
		}
		seen[hash] = alike[0]
		for _, text := range alike[1:] {
			if Hash([]byte(text)) != hash {
				t.Errorf("%s differs from %s", text, alike[0])
			}
		}
	}
}

func TestHashIsAsExportsHoldIt(t *testing.T) {
	if got := Hash([]byte(`{"id":7,"tags":["a",null,true],"price":40.58,"big":9007199254740993}`)); got != "33157a7a" {
		t.Errorf("got %s", got)
	}
}
