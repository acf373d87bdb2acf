package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

// The packages below cannot see a _test.go file, and go test does not look for tests in any other.
func TestEveryTestIsInAFileThatRunsIt(t *testing.T) {
	suiteMethod := regexp.MustCompile(`(?m)^func \(\w+ \w+\) [A-Z]\w*\(\w+ \*testing\.T\)`)
	plainTest := regexp.MustCompile(`(?m)^func Test\w*\(`)
	files, err := filepath.Glob("*.go")
	must(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		misplaced := plainTest
		if strings.HasSuffix(file, "_test.go") {
			misplaced = suiteMethod
		}
		if found := misplaced.Find(source); found != nil {
			t.Errorf("%s: %q would never run: a suite's methods go in ordinary files, and plain tests in _test.go files", file, found)
		}
	}
}

func TestNoMoreClustersRunThanThereAreSlots(t *testing.T) {
	const slots = 2
	dir := t.TempDir()
	first, err := lockSlot(t.Context(), dir, slots)
	must(t, err)
	second, err := lockSlot(t.Context(), dir, slots)
	must(t, err)
	defer func() { must(t, second.Unlock()) }()

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := lockSlot(ctx, dir, slots); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with every slot taken, the wait ended with %v", err)
	}

	must(t, first.Unlock())
	third, err := lockSlot(stepContext(t), dir, slots)
	must(t, err)
	must(t, third.Unlock())
}
