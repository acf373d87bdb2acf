package apache

import "testing"

func TestEscapeKeepsAWindowsPathForJava(t *testing.T) {
	if got, want := escape(`C:\Zoë 𝄞`), `C:\u005cZo\u00eb \ud834\udd1e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
