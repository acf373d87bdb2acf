package disk

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// File is one of the text files that a broker keeps beside its logs.
type File struct {
	Path, Holds string
	// Layout says how to read its lines.
	Layout  string
	Size    int64
	Written time.Time
}

// ReadPart returns fewer bytes where the file ends.
func ReadPart(path string, position, length int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	return io.ReadAll(io.NewSectionReader(file, position, length))
}

const checkpointLayout = "The version, the number of rows, then: topic, partition, offset. A running broker writes it late."

var knownFiles = []File{
	{Path: "meta.properties", Holds: "whose directory this is"},
	{Path: "replication-offset-checkpoint", Holds: "high watermarks", Layout: checkpointLayout},
	{Path: "recovery-point-offset-checkpoint", Holds: "how far logs are flushed", Layout: checkpointLayout},
	{Path: "log-start-offset-checkpoint", Holds: "where logs start", Layout: checkpointLayout},
	{Path: "cleaner-offset-checkpoint", Holds: "how far logs are compacted", Layout: checkpointLayout},
	{Path: ".kafka_cleanshutdown", Holds: "the broker stopped cleanly"},
	{
		Path: "leader-epoch-checkpoint", Holds: "where each leader began",
		Layout: "The version, the number of rows, then: leader epoch, its first offset.",
	},
	{Path: "partition.metadata", Holds: "the topic's id"},
	{Path: "quorum-state", Holds: "the controllers' last election"},
}

// Files lists the checkpoint and metadata files that some folders have.
func Files(folders []string) (files []File) {
	for _, folder := range folders {
		for _, file := range knownFiles {
			file.Path = filepath.Join(folder, file.Path)
			if info, err := os.Stat(file.Path); err == nil && info.Mode().IsRegular() {
				file.Size, file.Written = info.Size(), info.ModTime()
				files = append(files, file)
			}
		}
	}
	return files
}

// Files lists the checkpoint and metadata files of the log directories.
func (l Listing) Files() []File {
	var folders []string
	for _, dir := range l.Dirs {
		folders = append(folders, dir.Path)
	}
	return Files(slices.Compact(folders))
}
