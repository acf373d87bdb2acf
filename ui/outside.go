package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/atotto/clipboard"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/text/human"
	"kwhere/internal/text/textfile"
)

// Copy puts text on the clipboard, both through the terminal, which works over
// SSH, and through the system's own tool, which works where the terminal refuses.
func (s *Shell) Copy(text string) {
	what := human.Bytes(len(text))
	if Plain(text).Width() <= 60 {
		what = text
	}
	s.copyAs(text, what)
}

func (s *Shell) copyAs(text, what string) {
	_, _ = io.WriteString(s.terminal, ansi.SetSystemClipboard(text)) // neither way can tell whether it worked
	s.pending = append(s.pending, func() tea.Msg {
		_ = clipboard.WriteAll(text)
		return nil
	})
	s.Notify(Cat(Dim("copied "), Plain(what)))
}

// Edit opens text in $VISUAL or $EDITOR, in a file with that suffix, and hands on what was saved.
func (s *Shell) Edit(text, suffix string, done func(text string)) {
	file, err := os.CreateTemp("", "kwhere-*"+suffix)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.Fail(fmt.Errorf("cannot write a file for the editor: %w", err))
		return
	}
	s.pending = append(s.pending, tea.ExecProcess(editorCommand(file.Name()), func(err error) tea.Msg {
		defer func() { _ = os.Remove(file.Name()) }()
		edited, readErr := readEdited(file.Name(), text)
		err = errors.Join(err, readErr)
		if err != nil {
			return func() { s.Fail(fmt.Errorf("the editor failed, so nothing changed (%w): check $EDITOR", err)) }
		}
		return func() { done(edited) }
	}))
}

// readEdited leaves out what editors add by themselves: a byte order mark, CRLF, a last line end.
func readEdited(path, original string) (string, error) {
	read := textfile.Read
	if strings.ContainsAny(original, "\r\ufeff") {
		read = os.ReadFile
	}
	saved, err := read(path)
	if !strings.HasSuffix(original, "\n") {
		return strings.TrimSuffix(string(saved), "\n"), err
	}
	return string(saved), err
}

func editorCommand(path string) *exec.Cmd {
	editor := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if runtime.GOOS == "windows" {
		words := strings.Fields(cmp.Or(editor, "notepad"))
		return exec.Command(words[0], append(words[1:], path)...)
	}
	// As for git, the variable is a shell command, such as "code --wait".
	command := exec.Command("/bin/sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", path)
	if readsStandardInput() {
		command.Stdin = os.Stdin // the program's input is a pasteReader, which the editor would get as a pipe
	}
	return command
}
