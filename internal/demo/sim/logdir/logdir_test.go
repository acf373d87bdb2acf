package logdir

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// testdata/txn-0 was written by Apache Kafka 3.8.0, with interleaved transactions.
func TestTheSameBatchesGiveKafkasFiles(t *testing.T) {
	dir, err := newDir(filepath.Join(t.TempDir(), "logs"), "cluster", 1)
	check(t, err)
	l, err := dir.Log(Partition{Topic: "txn", TopicID: "zUG9LTorT4OPMVwp7lRXuw"}, 0)
	check(t, err)
	segments, _ := filepath.Glob("testdata/txn-0/*.log")
	for _, segment := range segments {
		batches := read(t, segment)
		for range 2 { // batches that are there already must be skipped
			check(t, l.Append(batches, Config{SegmentBytes: len(batches), IndexIntervalBytes: 300}))
		}
	}
	check(t, l.active().seal()) // the broker was shut down

	want, _ := filepath.Glob("testdata/txn-0/*")
	got, _ := filepath.Glob(filepath.Join(l.path, "*"))
	if len(want) == 0 || len(got) != len(want) {
		t.Errorf("wrote %d files, Kafka %d", len(got), len(want))
	}
	for _, file := range want {
		if ours := read(t, filepath.Join(l.path, filepath.Base(file))); !bytes.Equal(ours, read(t, file)) {
			t.Errorf("%s differs from Kafka's", filepath.Base(file))
		}
	}
}

func TestOnlyRootsOfEndedProcessesAreRemoved(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	check(t, ended.Run())
	parent := t.TempDir()
	stays := map[string]bool{
		fmt.Sprint(rootPrefix, ended.Process.Pid, "-1"): false,
		fmt.Sprint(rootPrefix, os.Getpid(), "-1"):       true,
		rootPrefix + "my-notes":                         true,
		fmt.Sprint(ended.Process.Pid, "-1"):             true,
	}
	for name := range stays {
		check(t, os.MkdirAll(filepath.Join(parent, name, "broker-1"), 0o755))
	}
	removeStale(parent)
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %t", name, err, want)
		}
	}
}
