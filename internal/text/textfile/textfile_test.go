package textfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readLines(r io.Reader, limit int) (got []string, err error) {
	for lines := NewLines(r, limit); ; {
		line, err := lines.Next()
		if err != nil {
			return got, err
		}
		got = append(got, string(line))
	}
}

func TestSavedFormsReadLikeACleanFile(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           "é\n\nb\n",
		"no last newline": "é\n\nb",
		"CRLF":            "é\r\n\r\nb\r\n",
		"UTF-8 mark":      "\xef\xbb\xbfé\n\nb\n",
		"UTF-16LE":        "\xff\xfe\xe9\x00\r\x00\n\x00\r\x00\n\x00b\x00",
		"UTF-16BE":        "\xfe\xff\x00\xe9\x00\n\x00\n\x00b",
	} {
		got, err := readLines(iotest.OneByteReader(strings.NewReader(text)), 100)
		if !errors.Is(err, io.EOF) || !slices.Equal(got, []string{"é", "", "b"}) {
			t.Errorf("%s: lines %q, %v", name, got, err)
		}
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if data, err := Read(path); err != nil || strings.TrimSuffix(string(data), "\n") != "é\n\nb" {
			t.Errorf("%s: file %q, %v", name, data, err)
		}
	}
}

func TestOtherBytesPassUnchanged(t *testing.T) {
	const line = "\xff\x00a\rb \xe9 "
	if got, _ := readLines(strings.NewReader(line+"\n"), 100); !slices.Equal(got, []string{line}) {
		t.Errorf("got %q", got)
	}
}

func TestAShortFirstLineDoesNotWaitForMore(t *testing.T) {
	r, w := io.Pipe()
	go io.WriteString(w, "a\n") //nolint:errcheck // the read below is the check
	if line, err := NewLines(r, 100).Next(); err != nil || string(line) != "a" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestHalfALineIsNeverReturned(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("a\nhal"), iotest.ErrReader(io.ErrClosedPipe))
	if got, err := readLines(broken, 100); !errors.Is(err, io.ErrClosedPipe) || !slices.Equal(got, []string{"a"}) {
		t.Errorf("a failed read: %q, %v", got, err)
	}
	if got, err := readLines(strings.NewReader("a\n0123456789\n"), 5); !errors.Is(err, ErrLineTooLong) || len(got) != 1 {
		t.Errorf("a long line: %q, %v", got, err)
	}
}

func TestALineLongerThanTheBufferComesWhole(t *testing.T) {
	long := strings.Repeat("0123456789", bufferSize/3)
	got, err := readLines(strings.NewReader(long+"\r\nb\n"+long), len(long))
	if !errors.Is(err, io.EOF) || !slices.Equal(got, []string{long, "b", long}) {
		t.Errorf("%d lines, %v", len(got), err)
	}
}

func TestAnEndlessLineIsRefusedAtTheLimit(t *testing.T) {
	input := strings.NewReader(strings.Repeat("x", 20*bufferSize))
	if _, err := NewLines(input, 2*bufferSize).Next(); !errors.Is(err, ErrLineTooLong) || input.Len() < 15*bufferSize {
		t.Errorf("%v, with %d bytes left unread", err, input.Len())
	}
}
