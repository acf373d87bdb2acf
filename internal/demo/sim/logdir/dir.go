package logdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Partition names a log. A topic that was deleted and made again has another id.
type Partition struct {
	Topic   string
	TopicID string
	Index   int32
}

// Dir is one broker's log directory.
type Dir struct {
	Path        string
	logs        map[Partition]*Log
	checkpoints map[string]string // as last written, by file name
}

func newDir(path, clusterID string, broker int) (*Dir, error) {
	d := &Dir{Path: path, logs: map[Partition]*Log{}, checkpoints: map[string]string{}}
	if err := os.Mkdir(path, 0o755); err != nil {
		return nil, err
	}
	meta := fmt.Sprintf("#\nbroker.id=%d\nversion=0\ncluster.id=%s\n", broker, clusterID)
	return d, errors.Join(replaceFile(filepath.Join(path, "meta.properties"), meta), d.Checkpoint())
}

// Log returns a partition's log, which begins at offset start if it is new.
func (d *Dir) Log(p Partition, start int64) (*Log, error) {
	if l := d.logs[p]; l != nil {
		return l, nil
	}
	l := &Log{path: filepath.Join(d.Path, fmt.Sprintf("%s-%d", p.Topic, p.Index)), topicID: p.TopicID}
	if err := l.Reset(start); err != nil {
		return nil, err
	}
	d.logs[p] = l
	return l, nil
}

// Keep deletes the logs that are not wanted any more.
func (d *Dir) Keep(wanted map[Partition]bool) error {
	for p, l := range d.logs {
		if wanted[p] {
			continue
		}
		if err := os.RemoveAll(l.path); err != nil {
			return err
		}
		delete(d.logs, p)
	}
	return nil
}

// Checkpoint rewrites the checkpoint files that are out of date.
func (d *Dir) Checkpoint() error {
	var starts, flushed, ends []string
	for p, l := range d.logs {
		row := func(offset int64) string { return fmt.Sprintf("%s %d %d", p.Topic, p.Index, offset) }
		flushed = append(flushed, row(l.active().base))
		ends = append(ends, row(l.end))
		if l.start > l.segments[0].base {
			starts = append(starts, row(l.start))
		}
	}
	return errors.Join(
		d.checkpoint("replication-offset-checkpoint", ends),
		d.checkpoint("recovery-point-offset-checkpoint", flushed),
		d.checkpoint("log-start-offset-checkpoint", starts),
		d.checkpoint("cleaner-offset-checkpoint", nil),
	)
}

func (d *Dir) checkpoint(name string, rows []string) error {
	slices.Sort(rows)
	text := checkpointText(rows)
	if text == d.checkpoints[name] {
		return nil
	}
	if err := replaceFile(filepath.Join(d.Path, name), text); err != nil {
		return err
	}
	d.checkpoints[name] = text
	return nil
}

// checkpointText is a version line, a count line, and the rows.
func checkpointText(rows []string) string {
	return strings.Join(append([]string{"0", fmt.Sprint(len(rows))}, rows...), "\n") + "\n"
}

// replaceFile never lets a reader see half of the text.
func replaceFile(path, text string) error {
	if err := os.WriteFile(path+".tmp", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
