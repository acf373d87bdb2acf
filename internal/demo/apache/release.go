package apache

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Release is one version of Kafka in the user's cache folder, with a Java that can run it.
type Release struct {
	version version
	java    java
	dir     string
}

// Install finds Java, and fetches the jars of a version unless the cache has them.
// Several processes may call it at once. Progress may be nil.
func Install(ctx context.Context, version string, progress io.Writer) (*Release, error) {
	v, err := parseVersion(version)
	if err != nil {
		return nil, err
	}
	found, err := findJava(ctx, v)
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	if err != nil {
		return nil, fmt.Errorf("%w %s: there is no cache folder for its jars: %w", ErrUnavailable, v, err)
	}
	r := &Release{version: v, java: found, dir: filepath.Join(cache, "kwhere", "kafka", v.String())}
	if hasJar(r.lib(), v.artifacts()) {
		return r, nil
	}
	if progress == nil {
		progress = io.Discard
	}
	if err := r.download(ctx, r.lib(), v.artifacts(), progress); err != nil {
		return nil, err
	}
	return r, nil
}

// Version is the exact version, such as 3.9.2.
func (r *Release) Version() string { return r.version.String() }

// Dir is the release's folder in the cache. Its jars are in lib.
func (r *Release) Dir() string { return r.dir }

// ClassPath names every jar: broker, clients and tools.
func (r *Release) ClassPath() string { return filepath.Join(r.lib(), "*") }

// Java prepares a short-lived JVM. The arguments name its class path, which starts with ClassPath, and its main class.
func (r *Release) Java(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, r.java.path, slices.Concat(commonFlags, quickStartFlags, r.archiveFlags(), args)...)
}

// Tool prepares one of Kafka's own tools, such as org.apache.kafka.tools.TopicCommand.
func (r *Release) Tool(ctx context.Context, mainClass string, args ...string) *exec.Cmd {
	return r.Java(ctx, append([]string{"-cp", r.ClassPath(), mainClass}, args...)...)
}

func (r *Release) lib() string { return filepath.Join(r.dir, "lib") }

var commonFlags = []string{
	"-XX:-UsePerfData", // or a killed JVM leaves a file in the system's temporary folder
	"-Djava.awt.headless=true",
	"-Djava.net.preferIPv4Stack=true",
	"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
	"-Dorg.slf4j.simpleLogger.showDateTime=true",
	"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
}

// quickStartFlags trade peak speed for far less work at start-up.
var quickStartFlags = []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms64m", "-Xmx512m"}
