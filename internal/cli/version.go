package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// untagged is the version of any source but a tagged commit. Raise it after each release.
const untagged = "0.1.0-dev"

// packaged is set by the linker, for a release.
var packaged string

// Source is what is known of the tree that a binary is built from.
type Source struct {
	Tag, Commit string
	Modified    bool
}

// Version is the tag without its v, or else names the coming release and the commit.
func (s Source) Version() string {
	const shortCommit = 12
	if s.Tag != "" && !s.Modified {
		return strings.TrimPrefix(s.Tag, "v")
	}
	if s.Commit == "" {
		return untagged
	}
	version := untagged + "+" + s.Commit[:min(len(s.Commit), shortCommit)]
	if s.Modified {
		version += ".modified"
	}
	return version
}

// sourceOf reads what the go command recorded, which is nothing with -buildvcs=false.
func sourceOf(info *debug.BuildInfo) (s Source) {
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			s.Commit = setting.Value
		case "vcs.modified":
			s.Modified = setting.Value == "true"
		}
	}
	// For a commit without a tag, Go makes up a version that ends in the start of its hash.
	version, _, _ := strings.Cut(info.Main.Version, "+")
	madeUp := strings.HasPrefix(s.Commit, version[strings.LastIndex(version, "-")+1:])
	if strings.HasPrefix(version, "v") && !madeUp {
		s.Tag = version
	}
	return s
}

// versionLine is what --version prints after the program's name.
func versionLine() string {
	var source Source
	if info, ok := debug.ReadBuildInfo(); ok {
		source = sourceOf(info)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(packaged, source.Version()), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
