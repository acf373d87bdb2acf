package logreader

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestOpenDir(t *testing.T) {
	const id = ".0123456789abcdef0123456789abcdef-"
	files := fstest.MapFS{
		"meta.properties":                  {Data: []byte("#\nversion=1\nnode.id=2\ncluster.id=abc\ndirectory.id=d1\n")},
		".kafka_cleanshutdown":             {},
		"replication-offset-checkpoint":    {Data: []byte("0\r\n3\r\nmy-orders 10 7\r\nmy-orders 2 9\r\ngone 0 1\r\n")},
		"log-start-offset-checkpoint":      {Data: []byte("0\n1\nmy-orders 2 4\n")},
		"cleaner-offset-checkpoint":        {},
		"recovery-point-offset-checkpoint": {Data: []byte("0\n5\nmy-orders 2 9\n")},
		"notes-1":                          {},
	}
	for _, dir := range []string{
		"my-orders-10", "my-orders-2", "my-orders-2" + id + "future", "a.b-0" + id + "delete", "c-1" + id + "stray", "lost+found",
	} {
		files[dir] = &fstest.MapFile{Mode: fs.ModeDir}
	}
	path := t.TempDir()
	check(t, os.CopyFS(path, files))
	d := must(OpenDir(path))
	replica := func(dir string, name DirName, highWatermark, start int64) Replica {
		return Replica{filepath.Join(path, dir), name, highWatermark, -1, start, -1}
	}
	want := []Replica{
		replica("a.b-0"+id+"delete", DirName{"a.b", 0, Deleted}, -1, -1),
		replica("c-1"+id+"stray", DirName{"c", 1, Stray}, -1, -1),
		replica("my-orders-2", DirName{"my-orders", 2, Current}, 9, 4),
		replica("my-orders-2"+id+"future", DirName{"my-orders", 2, Future}, -1, -1),
		replica("my-orders-10", DirName{"my-orders", 10, Current}, 7, -1),
	}
	if diff := cmp.Diff(want, d.Replicas); diff != "" {
		t.Error(diff)
	}
	if d.BrokerID != 2 || d.ClusterID != "abc" || !d.CleanShutdown || d.Replica("c", 1) != nil {
		t.Errorf("%+v", d)
	}
	if len(d.Problems) != 1 || !strings.Contains(d.Problems[0].Error(), "recovery-point") {
		t.Errorf("problems: %v", d.Problems)
	}
	if _, err := Open(path); !errors.Is(err, ErrNoSegments) {
		t.Errorf("a log directory opened as a partition: %v", err)
	}
}

func TestPartitionFiles(t *testing.T) {
	l := must(Open(recorded + "/follower-0"))
	if epochs := must(l.LeaderEpochs()); len(epochs) < 2 || epochs[0].StartOffset != 0 || epochs[1].Epoch <= epochs[0].Epoch {
		t.Errorf("epochs %v", epochs)
	}
	if id := must(l.TopicID()); len(id) != 22 || l.DirName != (DirName{Topic: "follower"}) {
		t.Errorf("topic id %q of %+v", id, l.DirName)
	}
	if _, err := must(Open(recorded + "/v0-plain-0")).LeaderEpochs(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("epochs of a v0 log: %v", err)
	}
}

func TestLeftoversAndRenamedSegmentsAreReadOnlyWhenNamed(t *testing.T) {
	l := copyOf(t, "retained-0")
	deleted, renamed := l.Segments[0].Path+".deleted", filepath.Join(t.TempDir(), "copy.bin")
	check(t, os.Rename(l.Segments[0].Path, deleted))
	check(t, os.Rename(l.Segments[1].Path, renamed))
	if l := must(Open(l.Path)); len(l.Segments) != 1 || !slices.Equal(l.Leftovers, []string{filepath.Base(deleted)}) {
		t.Errorf("%d segments, leftovers %v", len(l.Segments), l.Leftovers)
	}
	for path, first := range map[string]int64{deleted: 175, renamed: 206} {
		l := must(Open(path))
		records, findings := dump(t, l)
		if records[0].Offset != first || findings != nil || must(l.FindOffset(t.Context(), first+9)).Record.Offset != first+9 {
			t.Errorf("%s: starts at %d, %v", path, records[0].Offset, findings)
		}
	}
}
