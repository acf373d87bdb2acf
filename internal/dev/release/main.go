// Command release builds kwhere's archives, Debian packages and checksums. Run it at the top of the checkout:
//
//	go run ./internal/dev/release [-targets linux/amd64,...] [-version 1.2.3] [-o dist]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var allTargets = []target{
	{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"},
}

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)

type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

// release is one run's settings.
type release struct {
	version string
	date    time.Time // of every packed file, so that a commit always gives the same bytes
	out     string
	deb     bool
	draft   bool
}

func main() {
	var r release
	targets := flag.String("targets", "", "build only these `platforms`, as in linux/amd64,darwin/arm64, or all of one system, as in linux")
	flag.StringVar(&r.version, "version", "", "the `version`; by default the commit's tag, or else its hash")
	flag.StringVar(&r.out, "o", "dist", "the `folder` to write to")
	flag.BoolVar(&r.deb, "deb", true, "also build a Debian package for each Linux target; downloads nfpm")
	flag.BoolVar(&r.draft, "draft", false, "reuse what 'go build' has compiled: quick, but not static and not for publishing")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := r.run(ctx, *targets, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r release) run(ctx context.Context, targetList string, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", args[0])
	}
	if _, err := os.Stat("go.mod"); err != nil {
		return errors.New("run this at the top of the checkout")
	}
	targets, err := parseTargets(targetList)
	if err != nil {
		return err
	}
	source, date := describeSource(ctx)
	r.date, r.version = date, strings.TrimPrefix(r.version, "v")
	if r.version == "" {
		r.version = source.Version()
	}
	if !versionPattern.MatchString(r.version) {
		return fmt.Errorf("%q is not a version such as 1.2.3 or 1.2.3-rc.1: give one with -version", r.version)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	shared, err := r.sharedFiles(ctx)
	if err != nil {
		return err
	}
	var written []string
	for _, t := range targets {
		fmt.Fprintf(os.Stderr, "building kwhere %s for %s\n", r.version, t)
		names, err := r.pack(ctx, t, shared)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		written = append(written, names...)
	}
	return r.writeChecksums(written)
}

func parseTargets(list string) ([]target, error) {
	if list == "" {
		return allTargets, nil
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(allTargets, func(t target) bool { return name == t.os || name == t.String() }) {
			return nil, fmt.Errorf("there is no target %q: choose from %v", name, allTargets)
		}
	}
	return slices.DeleteFunc(slices.Clone(allTargets), func(t target) bool {
		return !slices.Contains(names, t.os) && !slices.Contains(names, t.String())
	}), nil
}

// pack writes one target's packages and returns their names.
func (r release) pack(ctx context.Context, t target, shared []file) ([]string, error) {
	work, err := os.MkdirTemp("", "kwhere-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	binary, err := r.build(ctx, t, work)
	if err != nil {
		return nil, err
	}
	files := append([]file{binary}, shared...)
	archive, err := r.writeArchive(t, files)
	if err != nil || t.os != "linux" || !r.deb {
		return []string{archive}, err
	}
	deb, err := r.writeDeb(ctx, t, files, work)
	return []string{archive, deb}, err
}

func (r release) build(ctx context.Context, t target, work string) (file, error) {
	binary := file{name: "kwhere", installed: "/usr/bin/kwhere", mode: 0o755}
	if t.os == "windows" {
		binary.name += ".exe"
	}
	path := filepath.Join(work, binary.name)
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w -X kwhere/internal/cli.packaged=" + r.version, "-o", path}
	env := []string{"GOOS=" + t.os, "GOARCH=" + t.arch}
	if !r.draft {
		args, env = append(args, "-trimpath"), append(env, "CGO_ENABLED=0")
	}
	if err := runGo(ctx, env, append(args, ".")...); err != nil {
		return file{}, err
	}
	var err error
	binary.data, err = os.ReadFile(path)
	return binary, err
}

func runGo(ctx context.Context, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go %s: %w", args[0], err)
	}
	return nil
}
