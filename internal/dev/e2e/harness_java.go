package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kwhere/internal/demo/apache"
)

// javaRecord is a record as Kafka's Java client sees it. A nil key or value is null, which differs from empty.
type javaRecord struct {
	Partition int32        `json:"partition"`
	Offset    int64        `json:"offset"`
	Timestamp int64        `json:"timestamp"` // when producing, zero means now
	Key       []byte       `json:"key"`
	Value     []byte       `json:"value"`
	Headers   []javaHeader `json:"headers"`
}

type javaHeader struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// readCommitted is a setting for javaRead.
const readCommitted = "isolation.level=read_committed"

// javaRead reads a topic to its end with Java's consumer, without a group.
// The records are sorted by partition and offset. Settings are the consumer's, as key=value.
func (c *cluster) javaRead(t *testing.T, topic string, settings ...string) []javaRecord {
	t.Helper()
	return jsonLines[javaRecord](t, runCommand(t, c.peer(stepContext(t), t, "read", topic, settings), "").ok(t))
}

// How javaProduce ends a transaction. Each is a setting, and without one there is no transaction.
const (
	commitTransaction    = "peer.transaction=commit"
	abortTransaction     = "peer.transaction=abort"
	leaveTransactionOpen = "peer.transaction=open"
)

// javaPartitioner is a setting for javaProduce: Java chooses the partitions, whatever the records name.
const javaPartitioner = "peer.partitioner=java"

// javaProduce writes records with Java's producer, each to the partition that it names, and returns them with
// their partitions, offsets and timestamps. Settings are the producer's, such as "compression.type=zstd".
// The records of a partition share a batch where they fit.
func (c *cluster) javaProduce(t *testing.T, topic string, records []javaRecord, settings ...string) []javaRecord {
	t.Helper()
	var input strings.Builder
	for _, record := range records {
		must(t, json.NewEncoder(&input).Encode(record))
	}
	return jsonLines[javaRecord](t, runCommand(t, c.peer(stepContext(t), t, "produce", topic, settings), input.String()).ok(t))
}

// recentRelease has a client and tools that speak to the oldest brokers too.
func (c *cluster) recentRelease(t *testing.T) *apache.Release {
	t.Helper()
	if c.kraft() {
		return c.Release
	}
	return install(t, apache.ZooKeeperVersion)
}

func (c *cluster) peer(ctx context.Context, t *testing.T, action, topics string, settings []string) *exec.Cmd {
	t.Helper()
	release := c.recentRelease(t)
	classPath := release.ClassPath() + string(os.PathListSeparator) + compileJava(t, release, "Peer")
	return release.Java(ctx, slices.Concat(
		[]string{"-Djava.io.tmpdir=" + t.TempDir(), "-cp", classPath, "Peer", action, topics, "bootstrap.servers=" + c.bootstrap()},
		settings)...)
}

var compilingJava sync.Mutex

// compileJava compiles a class of testdata and returns its folder, which is cached beside the jars.
func compileJava(t *testing.T, release *apache.Release, class string) string {
	t.Helper()
	return compileJavaWith(t, release, release.ClassPath(), class)
}

func compileJavaWith(t *testing.T, release *apache.Release, classPath, class string) string {
	t.Helper()
	compilingJava.Lock()
	defer compilingJava.Unlock()
	path := testdata(class + ".java")
	source, err := os.ReadFile(path)
	must(t, err)
	classes := filepath.Join(release.Dir(), fmt.Sprintf("%s-%.6x", strings.ToLower(class), sha256.Sum256(source)))
	compiled := func() bool {
		_, err := os.Stat(filepath.Join(classes, class+".class"))
		return err == nil
	}
	if compiled() {
		return classes
	}
	javac := needProgram(t, "javac")
	staging := fmt.Sprintf("%s.%d", classes, os.Getpid())
	defer func() { _ = os.RemoveAll(staging) }()
	runCommand(t, exec.CommandContext(stepContext(t), javac, "-J-XX:TieredStopAtLevel=1", "--release", "11", "-proc:none",
		"-cp", classPath, "-d", staging, path), "").ok(t)
	if err := os.Rename(staging, classes); !compiled() { // another run may have been quicker
		t.Fatalf("caching the class %s: %v", class, err)
	}
	return classes
}
