package ui

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"
)

func pressAll(in *Input, keys ...tea.KeyType) {
	for _, key := range keys {
		in.Press(Key{Type: key})
	}
}

func TestRowsAreEditedAndKeepTheirColumn(t *testing.T) {
	in := &Input{Multiline: true}
	in.Set("{\n  \"a\": \"old\",\n},\n  \"b\": \"東京e\u0301\"")
	in.RenderRows(40, 5)
	pressAll(in, tea.KeyLeft, tea.KeyBackspace, tea.KeyLeft, tea.KeyUp, tea.KeyUp, tea.KeyRight, tea.KeyCtrlW)
	in.Press(Key{Type: tea.KeyRunes, Runes: []rune("new")})
	pressAll(in, tea.KeyEnd, tea.KeyCtrlJ)
	if want := "{\n  \"a\": \"new\",\n  \n},\n  \"b\": \"東京\""; in.Value() != want {
		t.Errorf("got %q, want %q", in.Value(), want)
	}
}

func TestRowsAfterAnyEditsAreThoseOfTheTextAlone(t *testing.T) {
	keys := []tea.KeyType{tea.KeyLeft, tea.KeyRight, tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyPgDown, tea.KeyHome, tea.KeyEnd,
		tea.KeyBackspace, tea.KeyDelete, tea.KeyCtrlW, tea.KeyCtrlK, tea.KeyCtrlJ}
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab \n\t東\u0301\x1b")), 0, 120, -1)
	rapid.Check(t, func(t *rapid.T) {
		in := &Input{Multiline: true}
		for range 20 {
			if rapid.IntRange(0, 3).Draw(t, "kind") == 0 {
				in.Press(Key{Type: tea.KeyRunes, Runes: []rune(text.Draw(t, "text")), Paste: true})
			} else {
				pressAll(in, rapid.SampledFrom(keys).Draw(t, "key"))
			}
			if rows := in.RenderRows(24, 4); len(rows) == 0 || len(rows) > 4 {
				t.Fatalf("%d rows", len(rows))
			}
			in.Render(24, true)
		}
		fresh := &Input{text: in.text, layout: rowLayout{width: 24}}
		if fresh.lastRowUpTo(1e6) != in.lastRowUpTo(1e6) || !slices.Equal(fresh.layout.starts, in.layout.starts) {
			t.Fatalf("%q has rows at %v, not %v", in.text, in.layout.starts, fresh.layout.starts)
		}
	})
}

func TestLongPastesReachTheProgramWholeAndInOrder(t *testing.T) {
	for size := 300; size < 560; size++ { // so that a read ends at every byte of the closing mark
		first, second := strings.Repeat("é", size/2)+strings.Repeat("x", size%2), strings.Repeat("y", 700)
		path := filepath.Join(t.TempDir(), "typed")
		if err := os.WriteFile(path, []byte("a"+pasteStart+first+pasteEnd+"b"+pasteStart+second+pasteEnd+"c"), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		r, buffer, passed := newPasteReader(file), make([]byte, 256), ""
		for !errors.Is(err, io.EOF) {
			var n int
			n, err = r.Read(buffer)
			passed += string(buffer[:n])
		}
		_ = file.Close()
		for strings.Contains(passed, r.token) {
			restored := r.restore(nil, Key{Type: tea.KeyRunes, Runes: []rune(r.token), Paste: true}).(Key)
			passed = strings.Replace(passed, r.token, string(restored.Runes), 1)
		}
		if passed != "a"+pasteStart+first+pasteEnd+"b"+pasteStart+second+pasteEnd+"c" {
			t.Fatalf("with %d bytes, the program got %q", size, passed)
		}
	}
}
