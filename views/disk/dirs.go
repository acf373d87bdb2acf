package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/disk"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func needsLogDir(s *kit.Session) string {
	if len(s.Settings.LogDirs) == 0 {
		return "it reads a broker's files: start kwhere with --log-dir DIR"
	}
	return ""
}

// roleOf says what the copy is to the connected cluster, if there is one.
func roleOf(s *kit.Session, c disk.Copy) disk.Role {
	if s.Live == nil {
		return c.Role("", nil)
	}
	state := s.Live.State.Latest()
	p, known := state.Value.Partition(kafka.TopicPartition{Topic: c.Topic, Partition: c.Partition})
	if !known || state.Stale {
		return c.Role(state.Value.ClusterID, nil)
	}
	return c.Role(state.Value.ClusterID, &p)
}

func roleText(role disk.Role) ui.Text {
	if role == disk.Leader || role == disk.Follower {
		return ui.Dim(string(role))
	}
	return ui.Warning(string(role))
}

// ownerText says whose copy it is.
func ownerText(s *kit.Session, c disk.Copy) ui.Text {
	var broker ui.Text
	if c.Dir.BrokerID >= 0 {
		broker = ui.Dim(fmt.Sprint("broker ", c.Dir.BrokerID))
	}
	return ui.Join(ui.Dim(", "), broker, roleText(roleOf(s, c)))
}

// withCopy finds a copy of the subject's partition, or of its topic's first:
// the one at logPath, or else the most trusted.
func withCopy(s *kit.Session, about kit.Topic, logPath string, found func(disk.Copy)) {
	from, paths := s.Shell.Top(), s.Settings.LogDirs
	ui.Await(s.Ctx, s.Shell, func(context.Context) (disk.Listing, error) { return disk.List(paths), nil }, func(d disk.Listing, _ error) {
		copies, name := d.OfTopic(about.Name, func(c disk.Copy) disk.Role { return roleOf(s, c) }), about.Name
		if about.Partition != nil {
			name = fmt.Sprintf("%s-%d", about.Name, *about.Partition)
			copies = slices.DeleteFunc(copies, func(c disk.Copy) bool { return c.Partition != *about.Partition })
		}
		switch {
		case s.Shell.Top() != from: // the user has moved on
		case len(copies) > 0:
			shown := slices.IndexFunc(copies, func(c disk.Copy) bool { return logPath == c.FolderPath() })
			found(copies[max(shown, 0)])
		default:
			err := fmt.Errorf("no log directory here has %s: give --log-dir the directory of a broker that holds it", name)
			for _, problem := range d.Problems {
				err = errors.Join(err, problem)
			}
			s.Shell.Fail(err)
		}
	})
}
