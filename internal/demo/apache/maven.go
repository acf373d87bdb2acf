package apache

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const pomTemplate = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kwhere</groupId>
  <artifactId>kafka</artifactId>
  <version>%[1]s</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_%[2]s</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version></dependency>
    %[3]s
  </dependencies>
</project>
`

// Old ZooKeeper clients cannot connect on Java 14 or later, so Kafka before 2.8 gets the one that 2.8 brings.
const newerZooKeeper = `<dependency><groupId>org.apache.zookeeper</groupId>` +
	`<artifactId>zookeeper</artifactId><version>3.5.9</version></dependency>`

func (v version) pom() string {
	override := ""
	if v.major == 2 && v.minor < 8 {
		override = newerZooKeeper
	}
	return fmt.Sprintf(pomTemplate, v, v.scala(), override)
}

const (
	copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
	// Logging goes through slf4j-simple alone, which needs no configuration file.
	otherLoggers = "slf4j-log4j12,slf4j-reload4j,logback-classic,logback-core"

	progressInterval = 2 * time.Second
)

// download has Maven fill a staging folder, which then becomes the cache entry in one rename.
func (r *Release) download(ctx context.Context, progress io.Writer) error {
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return fmt.Errorf("%w %s: its jars are not in %s yet, and Maven, which fetches them, is missing; install Maven and put mvn on PATH",
			ErrUnavailable, r.version, r.dir)
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return fmt.Errorf("%w %s: its jars cannot be cached: %w", ErrUnavailable, r.version, err)
	}
	staging, err := newSandbox(r.dir)
	if err != nil {
		return fmt.Errorf("%w %s: its jars cannot be cached: %w", ErrUnavailable, r.version, err)
	}
	defer func() { _ = staging.close() }()

	fmt.Fprintf(progress, "Fetching Kafka %s with Maven into %s (about 60 MB, only this once)\n", r.version, r.dir)
	if err := r.runMaven(ctx, mvn, staging, progress); err != nil {
		return err
	}
	// The rename fails if another process was quicker, and its jars are as good as ours.
	if err := os.Rename(filepath.Join(staging.dir, "lib"), r.lib()); err != nil && !r.installed() {
		return fmt.Errorf("%w %s: its cache folder is damaged; delete %s: %w", ErrUnavailable, r.version, r.dir, err)
	}
	return nil
}

func (r *Release) runMaven(ctx context.Context, mvn string, staging *sandbox, progress io.Writer) error {
	if err := os.WriteFile(filepath.Join(staging.dir, "pom.xml"), []byte(r.version.pom()), 0o600); err != nil {
		return err
	}
	maven, err := staging.start("maven", exec.Command(mvn, "--batch-mode", copyGoal,
		"-DoutputDirectory=lib", "-DexcludeArtifactIds="+otherLoggers))
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrUnavailable, r.version, err)
	}
	defer maven.kill()

	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	for shown := 0; maven.running(); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			if fetched := strings.Count(maven.log(), "Downloaded from"); fetched > shown {
				shown = fetched
				fmt.Fprintf(progress, "  %d files fetched\n", fetched)
			}
		case <-maven.exited:
		}
	}
	if maven.err != nil {
		return fmt.Errorf(
			"%w %s: Maven could not fetch its jars; check that this version exists, the network, and Maven's settings.xml. Maven said:\n%s",
			ErrUnavailable, r.version, firstMavenError(maven.log()))
	}
	return nil
}

// firstMavenError picks the first error of a log: those after it are advice on Maven's flags.
func firstMavenError(log string) string {
	for line := range strings.Lines(log) {
		if _, complaint, ok := strings.Cut(line, "[ERROR] "); ok {
			return strings.TrimSpace(complaint)
		}
	}
	return lastLines(log)
}
