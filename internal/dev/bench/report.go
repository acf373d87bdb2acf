package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"kwhere/internal/text/human"
)

// flatMemory is how much a peak may grow and still count as flat: it varies with the moments of garbage collection.
const flatMemory = 1.25

// result is a line of the table.
type result struct {
	work, ours, theirs, outcome, target string
	met                                 bool
}

// faster is for a target of being some times as fast as the peer.
func faster(work string, ours usage, peer string, theirs usage, times float64) result {
	ratio := theirs.wall.Seconds() / ours.wall.Seconds()
	return result{
		work, ours.String(), peer + ": " + theirs.String(), fmt.Sprintf("%.1f× as fast", ratio),
		fmt.Sprintf("%g× as fast", times), ratio >= times,
	}
}

// within is for a target of taking at most some times as long as the peer.
func within(work string, ours usage, peer string, theirs usage, times float64) result {
	ratio := ours.wall.Seconds() / theirs.wall.Seconds()
	return result{
		work, ours.String(), peer + ": " + theirs.String(), fmt.Sprintf("%.1f× its time", ratio),
		fmt.Sprintf("within %g×", times), ratio <= times,
	}
}

// under adds a bound on memory to the target.
func (r result) under(memory, limit int64) result {
	r.target += ", under " + megabytes(limit)
	r.met = r.met && memory < limit
	return r
}

func (u usage) String() string {
	text := fmt.Sprintf("**%s**, %s CPU", seconds(u.wall), seconds(u.cpu))
	if u.memory > 0 {
		text += ", " + megabytes(u.memory)
	}
	return text
}

func seconds(d time.Duration) string {
	switch {
	case d >= 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f ms", 1000*d.Seconds())
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

func (fx *fixtures) report(results []result) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s of %s, %s of memory, %s/%s, %s", human.Plural(runtime.NumCPU(), "core"),
		cmp.Or(procField("/proc/cpuinfo", "model name"), "an unnamed processor"),
		human.Bytes(leadingNumber(procField("/proc/meminfo", "MemTotal"))<<10), runtime.GOOS, runtime.GOARCH, runtime.Version())
	if fx.kafkaVersion != "" {
		fmt.Fprintf(&text, ".\nKafka %s with %s in %s",
			fx.kafkaVersion, human.Plural(fx.records(), "record"), human.Bytes(int64(fx.mebibytes)<<20))
	}
	text.WriteString(".\n\n| Work | kwhere | Peer | Result | Target | Met |\n|---|---|---|---|---|---|\n")
	for _, r := range results {
		met := "**no**"
		if r.met {
			met = "yes"
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s |\n", r.work, r.ours, r.theirs, r.outcome, r.target, met)
	}
	return text.String()
}

const resultsStart, resultsEnd = "<!-- results -->\n", "<!-- end of results -->"

// aroundResults returns what a page has before and after its results, with the marker lines.
func aroundResults(path string) (before, after string, err error) {
	page, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	before, rest, _ := strings.Cut(string(page), resultsStart)
	_, after, found := strings.Cut(rest, resultsEnd)
	if !found {
		return "", "", fmt.Errorf("%s lacks the lines %s and %s", path, strings.TrimSpace(resultsStart), resultsEnd)
	}
	return before + resultsStart, resultsEnd + after, nil
}

func rewriteResults(path, report string) error {
	before, after, err := aroundResults(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(before+report+"\n"+after), 0o644)
}
