package apache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// A JVM starts Kafka with some 40% less processor time from an archive of classes that are parsed and verified
// already. The first cluster records which classes a broker loads, and builds the archive for all that follow.
const (
	classListName     = "classes.txt"
	oldestJavaToShare = 17
)

// archivePath differs for each build of Java, since an archive suits only the one that made it.
func (r *Release) archivePath() string {
	return filepath.Join(r.dir, fmt.Sprintf("classes-%.6x.jsa", sha256.Sum256([]byte(r.java.path+r.java.banner))))
}

func (r *Release) hasArchive() bool {
	_, err := os.Stat(r.archivePath())
	return err == nil
}

func (r *Release) archiveFlags() []string {
	if !r.hasArchive() {
		return nil
	}
	// A JVM that cannot use the archive runs without it, but would say so in the midst of a tool's output.
	return []string{"-XX:SharedArchiveFile=" + r.archivePath(), "-Xlog:disable"}
}

func (r *Release) recordingFlags() []string {
	if r.hasArchive() || r.java.major < oldestJavaToShare {
		return nil
	}
	return []string{"-XX:+IgnoreUnrecognizedVMOptions", "-XX:DumpLoadedClassList=" + classListName}
}

// buildArchive does nothing unless a broker has recorded its classes.
func (c *Cluster) buildArchive(ctx context.Context) error {
	classes, err := os.ReadFile(filepath.Join(c.sandbox.dir, classListName))
	if err != nil || c.hasArchive() {
		return nil
	}
	fmt.Fprintln(c.options.Progress, "Preparing for quicker starts (only this once)")
	staging, err := newSandbox(c.dir)
	if err != nil {
		return err
	}
	defer func() { _ = staging.close() }()

	wholeLines := classes[:bytes.LastIndexByte(classes, '\n')+1] // the broker is still writing
	if err := os.WriteFile(filepath.Join(staging.dir, classListName), wholeLines, 0o600); err != nil {
		return err
	}
	if err := staging.run(ctx, "archive", exec.Command(c.java.path, "-Xshare:dump", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-XX:SharedClassListFile="+classListName, "-XX:SharedArchiveFile=classes.jsa", "-cp", c.ClassPath())); err != nil {
		return err
	}
	return os.Rename(filepath.Join(staging.dir, "classes.jsa"), c.archivePath())
}
