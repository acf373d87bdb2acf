package views

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/disk"
	"kwhere/kafka"
	"kwhere/ui"
)

func needsLogDir(s *session) string {
	if len(s.settings.LogDirs) == 0 {
		return "it reads a broker's files: start kwhere with --log-dir DIR"
	}
	return ""
}

// diskRole says what the copy is to the connected cluster, if there is one.
func (s *session) diskRole(c disk.Copy) disk.Role {
	if s.live == nil {
		return c.Role("", nil)
	}
	state := s.live.State.Latest()
	p, known := state.Value.Partition(kafka.TopicPartition{Topic: c.Topic, Partition: c.Partition})
	if !known || state.Stale {
		return c.Role(state.Value.ClusterID, nil)
	}
	return c.Role(state.Value.ClusterID, &p)
}

func diskRoleText(role disk.Role) ui.Text {
	if role == disk.Leader || role == disk.Follower {
		return ui.Dim(string(role))
	}
	return ui.Warning(string(role))
}

// diskOwner says whose copy it is.
func (s *session) diskOwner(c disk.Copy) ui.Text {
	var broker ui.Text
	if c.Dir.BrokerID >= 0 {
		broker = ui.Dim(fmt.Sprint("broker ", c.Dir.BrokerID))
	}
	return ui.Join(ui.Dim(", "), broker, diskRoleText(s.diskRole(c)))
}

// withDiskCopy finds a copy of the subject's partition, or of its topic's first:
// the one whose records are on screen, or else the most trusted.
func (s *session) withDiskCopy(about subject, found func(disk.Copy)) {
	from, paths := s.shell.Top(), s.settings.LogDirs
	ui.Await(s.ctx, s.shell, func(context.Context) (disk.Listing, error) { return disk.List(paths), nil }, func(d disk.Listing, _ error) {
		copies, name := d.OfTopic(about.topic, s.diskRole), about.topic
		if about.partition != nil {
			name = fmt.Sprintf("%s-%d", about.topic, *about.partition)
			copies = slices.DeleteFunc(copies, func(c disk.Copy) bool { return c.Partition != *about.partition })
		}
		switch {
		case s.shell.Top() != from: // the user has moved on
		case len(copies) > 0:
			records, _ := from.(*recordsScreen)
			shown := slices.IndexFunc(copies, func(c disk.Copy) bool { return records != nil && records.logPath == c.FolderPath() })
			found(copies[max(shown, 0)])
		default:
			err := fmt.Errorf("no log directory here has %s: give --log-dir the directory of a broker that holds it", name)
			for _, problem := range d.Problems {
				err = errors.Join(err, problem)
			}
			s.shell.Fail(err)
		}
	})
}
