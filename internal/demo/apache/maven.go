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
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
%s  </dependencies>
</project>
`

type artifact struct{ group, name, version string }

func kafkaArtifact(name string, v version) artifact {
	return artifact{"org.apache.kafka", name, v.String()}
}

func (v version) artifacts() []artifact {
	all := []artifact{kafkaArtifact("kafka_"+v.scala(), v), {"org.slf4j", "slf4j-simple", "1.7.36"}, kafkaArtifact("kafka-tools", v)}
	if v.major == 2 && v.minor < 8 {
		// Old ZooKeeper clients cannot connect on Java 14 or later, so these get the one that Kafka 2.8 brings.
		all = append(all, artifact{"org.apache.zookeeper", "zookeeper", "3.5.9"})
	}
	return all
}

func pom(artifacts []artifact) []byte {
	var list strings.Builder
	for _, a := range artifacts {
		fmt.Fprintf(&list, "    <dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n",
			a.group, a.name, a.version)
	}
	return fmt.Appendf(nil, pomTemplate, &list)
}

const (
	copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
	// Logging goes through slf4j-simple alone, which needs no configuration file.
	otherLoggers = "slf4j-log4j12,slf4j-reload4j,logback-classic,logback-core"

	progressInterval = 2 * time.Second
)

// download has Maven fill a staging folder, which then becomes the folder lib in one rename.
func (r *Release) download(ctx context.Context, lib string, artifacts []artifact, progress io.Writer) error {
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
	if err := r.runMaven(ctx, mvn, staging, artifacts, progress); err != nil {
		return err
	}
	// The rename fails if another process was quicker, and its jars are as good as ours.
	if err := os.Rename(filepath.Join(staging.dir, "lib"), lib); err != nil && !hasJar(lib, artifacts) {
		return fmt.Errorf("%w %s: its cache folder is damaged; delete %s: %w", ErrUnavailable, r.version, r.dir, err)
	}
	return nil
}

// hasJar can trust one jar to stand for all, since the folder appears by a rename.
func hasJar(lib string, artifacts []artifact) bool {
	a := artifacts[0]
	_, err := os.Stat(filepath.Join(lib, a.name+"-"+a.version+".jar"))
	return err == nil
}

func (r *Release) runMaven(ctx context.Context, mvn string, staging *sandbox, artifacts []artifact, progress io.Writer) error {
	if err := os.WriteFile(filepath.Join(staging.dir, "pom.xml"), pom(artifacts), 0o600); err != nil {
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
