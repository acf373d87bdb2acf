package themes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func painted(t *testing.T, name, dir string, role Role) string {
	t.Helper()
	theme, err := Load(name, dir)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	theme.Paint(&out, "x", role, false)
	return out.String()
}

func inTrueColor(t *testing.T) {
	t.Setenv("TERM", "xterm-256color")
	t.Setenv("COLORTERM", "truecolor")
	t.Setenv("NO_COLOR", "")
}

func TestEveryBuiltInThemeMarksTrouble(t *testing.T) {
	inTrueColor(t)
	for _, name := range Names("") {
		if painted(t, name, "", Bad) == painted(t, name, "", Plain) {
			t.Errorf("%s paints an error like plain text", name)
		}
	}
}

func TestNoColorLeavesOnlyAttributes(t *testing.T) {
	inTrueColor(t)
	t.Setenv("NO_COLOR", "1")
	if got := painted(t, Dark, "", Cursor); got != "\x1b[7mx\x1b[0m" {
		t.Errorf("the cursor is %q", got)
	}
}

func TestDefaultFollowsALightBackground(t *testing.T) {
	inTrueColor(t)
	t.Setenv("COLORFGBG", "0;15")
	if painted(t, "", "", Accent) != painted(t, Light, "", Accent) {
		t.Error("the default is not the light theme")
	}
}

// The file in testdata is format version 1, which every release must open.
func TestUserThemeBuildsOnItsBase(t *testing.T) {
	inTrueColor(t)
	if got := painted(t, "version1", "testdata", Accent); got != "\x1b[1;38;2;255;0;0;44mx\x1b[0m" {
		t.Errorf("accent is %q", got)
	}
	if painted(t, "version1", "testdata", Good) != painted(t, Light, "", Good) {
		t.Error("a role that the file leaves out is not the base's")
	}
}

func TestFaultyThemeFilesNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"roles:\n  acent: red":            `line 2: there is no role "acent" (did you mean accent?)`,
		"\ufeffroles:\r\n  bad: redd\r\n": `line 2: "redd" is not a colour`,
		"roles:\n  bad: #ff0000":          "line 2: write the style in quotes",
		"roles:\n  bad: bold #ff0000":     "line 2: write the style in quotes",
		"version: 2\nshadows: true":       "needs a newer kwhere",
		"base: darker":                    "base must be one of dark, light",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load("mine", dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	if _, err := Load("drak", ""); err == nil || !strings.Contains(err.Error(), "did you mean dark") {
		t.Errorf("a mistyped name gave %v", err)
	}
}
