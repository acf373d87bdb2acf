// Command screenshots redraws the pictures in this folder from the running program. Run it at the top of the checkout:
//
//	go run ./screenshots [NAME...]
//	go run ./screenshots -size 80x24,160x48 -theme dark,light -o /tmp/pictures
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
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kwhere/themes"
)

const (
	usualSize = "100x26"
	// Most of a scene's time is spent waiting for the demo's traffic.
	scenesAtOnce = 4
)

func main() {
	sizes := flag.String("size", usualSize, "the terminal's `columns x rows`; several with commas between")
	looks := flag.String("theme", themes.Dark, "the `theme`; several with commas between, or all")
	out := flag.String("o", "screenshots", "the `folder` to write to")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	shots, err := plan(flag.Args(), *sizes, *looks)
	if err == nil {
		err = takeAll(ctx, shots, *out)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshots:", err)
		os.Exit(1)
	}
}

// plan lists the named scenes, or all, in each size and theme.
func plan(names []string, sizes, looks string) (shots []shot, err error) {
	chosen, err := scenesNamed(names)
	if err != nil {
		return nil, err
	}
	builtin := themes.Names("")
	if looks == "all" {
		looks = strings.Join(builtin, ",")
	}
	for size := range strings.SplitSeq(sizes, ",") {
		var s shot
		if _, err := fmt.Sscanf(size+"\n", "%dx%d\n", &s.columns, &s.rows); err != nil || min(s.columns, s.rows) < 1 {
			return nil, fmt.Errorf("%q is not a size such as 80x24", size)
		}
		for s.theme = range strings.SplitSeq(looks, ",") {
			if !slices.Contains(builtin, s.theme) {
				return nil, fmt.Errorf("there is no theme %q: choose from %s", s.theme, strings.Join(builtin, ", "))
			}
			for _, s.scene = range chosen {
				s.file = s.name + ".svg"
				if sizes != usualSize || looks != themes.Dark {
					s.file = fmt.Sprintf("%s-%s-%s.svg", s.name, size, s.theme)
				}
				shots = append(shots, s)
			}
		}
	}
	return shots, nil
}

func scenesNamed(names []string) ([]scene, error) {
	if len(names) == 0 {
		return scenes, nil
	}
	var known []string
	for _, s := range scenes {
		known = append(known, s.name)
	}
	var chosen []scene
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no scene %q: choose from %s, after any flags", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, scenes[i])
	}
	return chosen, nil
}

// takeAll goes on past a scene that fails, and leaves its old picture.
func takeAll(ctx context.Context, shots []shot, out string) error {
	work, err := os.MkdirTemp("", "kwhere-screenshots-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	binary := filepath.Join(work, "kwhere")
	output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "kwhere").CombinedOutput()
	if err != nil {
		return fmt.Errorf("building kwhere: %w\n%s", err, output)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var takers errgroup.Group
	takers.SetLimit(scenesAtOnce)
	failures := make([]error, len(shots))
	for i, s := range shots {
		takers.Go(func() error {
			if err := s.save(ctx, binary, filepath.Join(out, s.file)); err != nil {
				failures[i] = fmt.Errorf("%s: %w", s.file, err)
			}
			return ctx.Err()
		})
	}
	if takers.Wait() != nil {
		return errors.New("interrupted")
	}
	return errors.Join(failures...)
}
