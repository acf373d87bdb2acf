package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/cli"
)

// file is one file of a package.
type file struct {
	name      string // in an archive
	installed string // by the Debian package
	mode      fs.FileMode
	data      []byte
}

// describeSource asks git. Outside a checkout nothing is known, and the date is the present.
func describeSource(ctx context.Context) (cli.Source, time.Time) {
	git := func(args ...string) string {
		output, _ := exec.CommandContext(ctx, "git", args...).Output()
		return strings.TrimSpace(string(output))
	}
	seconds, err := strconv.ParseInt(git("log", "-1", "--no-show-signature", "--format=%ct"), 10, 64)
	if err != nil || git("rev-parse", "--show-prefix") != "" { // a prefix means that the repository is someone else's
		return cli.Source{}, time.Now().UTC().Truncate(time.Second)
	}
	return cli.Source{
		Tag:      git("describe", "--tags", "--exact-match", "--match", "v[0-9]*"),
		Commit:   git("rev-parse", "HEAD"),
		Modified: git("status", "--porcelain") != "",
	}, time.Unix(seconds, 0).UTC()
}

// sharedFiles returns what every package holds beside the binary.
func (r release) sharedFiles(ctx context.Context) ([]file, error) {
	files := []file{{"kwhere.1", "/usr/share/man/man1/kwhere.1.gz", 0o644, []byte(cli.Manual(r.version, r.date))}}
	for _, script := range []struct{ shell, name, installed string }{
		{"bash", "kwhere.bash", "/usr/share/bash-completion/completions/kwhere"},
		{"zsh", "_kwhere", "/usr/share/zsh/vendor-completions/_kwhere"},
		{"fish", "kwhere.fish", "/usr/share/fish/vendor_completions.d/kwhere.fish"},
		{"powershell", "kwhere.ps1", ""},
	} {
		var text strings.Builder
		if code := cli.Run(ctx, []string{"completion", script.shell}, cli.Streams{Out: &text, Err: os.Stderr}); code != 0 {
			return nil, fmt.Errorf("kwhere completion %s exits with %d", script.shell, code)
		}
		files = append(files, file{"completions/" + script.name, script.installed, 0o644, []byte(text.String())})
	}
	for _, pattern := range []string{"README.md", "LICENSE*", "docs/*.md"} {
		paths, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			name := filepath.ToSlash(path)
			files = append(files, file{name, "/usr/share/doc/kwhere/" + name, 0o644, data})
		}
	}
	return files, nil
}
