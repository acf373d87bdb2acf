package apache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kwhere/internal/text/lazyregexp"
)

// ErrUnavailable marks a start that failed because Java, Maven or Kafka's jars cannot be had.
var ErrUnavailable = errors.New("cannot run Apache Kafka")

// Java 8 calls itself 1.8.
var javaVersionPattern = lazyregexp.New(`version "(?:1\.)?(\d+)`)

type java struct {
	path   string
	major  int
	banner string // what -version printed, which tells one build from another
}

// findJava returns the first Java that can run v: that of JAVA_HOME, or else the one on PATH.
func findJava(ctx context.Context, v version) (java, error) {
	candidates := []string{"java"}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		candidates = []string{filepath.Join(home, "bin", "java"), "java"}
	}
	var problems []string
	for _, candidate := range candidates {
		found, err := inspectJava(ctx, candidate)
		switch {
		case ctx.Err() != nil:
			return java{}, ctx.Err()
		case err != nil:
			problems = append(problems, err.Error())
		case found.major < v.oldestJava():
			problems = append(problems, fmt.Sprintf("%s is Java %d", found.path, found.major))
		default:
			return found, nil
		}
	}
	return java{}, fmt.Errorf("%w %s: it needs Java %d or later, but %s; install one and put it on PATH, or set JAVA_HOME",
		ErrUnavailable, v, v.oldestJava(), strings.Join(problems, ", and "))
}

func inspectJava(ctx context.Context, name string) (java, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return java{}, fmt.Errorf("%s was not found", name)
	}
	// The servers run in a folder of their own, where a relative path would mean nothing.
	path, err = filepath.Abs(path)
	if err != nil {
		return java{}, err
	}
	banner, err := exec.CommandContext(ctx, path, "-version").CombinedOutput()
	match := javaVersionPattern.FindSubmatch(banner)
	if err != nil || match == nil {
		first, _, _ := strings.Cut(strings.TrimSpace(string(banner)), "\n")
		return java{}, fmt.Errorf("%s does not run (%q)", path, first)
	}
	return java{path: path, major: number(string(match[1])), banner: string(banner)}, nil
}
