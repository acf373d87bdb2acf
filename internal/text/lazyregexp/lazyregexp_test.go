package lazyregexp

import "testing"

func TestAPatternIsCompiledOnFirstUse(t *testing.T) {
	if got := New(`a(\d+)`).FindStringSubmatch("ba12"); len(got) != 2 || got[1] != "12" {
		t.Errorf("the match is %q", got)
	}
	bad := New("(")
	defer func() {
		if recover() == nil {
			t.Error("a bad pattern did not panic when it was used")
		}
	}()
	bad.MatchString("")
}
