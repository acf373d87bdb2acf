package logreader

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kwhere/internal/text/properties"
)

// maxTextSize is room for a checkpoint of 200,000 partitions with the longest names.
const maxTextSize = 64 << 20

// LeaderEpoch says from which offset on a leader wrote.
type LeaderEpoch struct {
	Epoch       int32
	StartOffset int64
}

// LeaderEpochs reads leader-epoch-checkpoint. Logs of formats v0 and v1 have
// none, and the error is then fs.ErrNotExist.
func (l *Log) LeaderEpochs() ([]LeaderEpoch, error) {
	var epochs []LeaderEpoch
	err := readCheckpoint(filepath.Join(l.Path, "leader-epoch-checkpoint"), func(row string) error {
		var e LeaderEpoch
		_, err := fmt.Sscanf(row, "%d %d\n", &e.Epoch, &e.StartOffset)
		epochs = append(epochs, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return epochs, nil
}

// TopicID reads partition.metadata. Brokers before 2.8 write none, and the error is then fs.ErrNotExist.
func (l *Log) TopicID() (string, error) {
	path := filepath.Join(l.Path, "partition.metadata")
	p, err := readProperties(path)
	if err != nil {
		return "", err
	}
	if p["topic_id"] == "" {
		return "", fmt.Errorf("%s has no topic_id", path)
	}
	return p["topic_id"], nil
}

func (d *Dir) readMeta() error {
	path := filepath.Join(d.Path, "meta.properties")
	p, err := readProperties(path)
	if err != nil {
		return err
	}
	d.ClusterID = p["cluster.id"]
	id, err := strconv.ParseInt(cmp.Or(p["node.id"], p["broker.id"]), 10, 32)
	if err != nil {
		return fmt.Errorf("%s has no valid node.id or broker.id", path)
	}
	d.BrokerID = int32(id)
	return nil
}

func (d *Dir) readOffsets(file string, set func(*Replica, int64)) error {
	return readCheckpoint(filepath.Join(d.Path, file), func(row string) error {
		var (
			name   DirName
			offset int64
		)
		if _, err := fmt.Sscanf(row, "%s %d %d\n", &name.Topic, &name.Partition, &offset); err != nil {
			return err
		}
		if r := d.Replica(name.Topic, name.Partition); r != nil {
			set(r, offset)
		}
		return nil
	})
}

// readCheckpoint reads a line with the version, a line with the count, and that many rows.
func readCheckpoint(path string, parseRow func(string) error) error {
	text, err := readText(path)
	if err != nil || len(text) == 0 { // a broker creates them empty
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if len(lines) < 2 || strings.TrimSpace(lines[0]) != "0" {
		return fmt.Errorf("%s does not start with version 0 and a count", path)
	}
	rows := lines[2:]
	if count := strings.TrimSpace(lines[1]); count != strconv.Itoa(len(rows)) {
		return fmt.Errorf("%s announces %.20q rows and has %d", path, count, len(rows))
	}
	for i, row := range rows {
		if err := parseRow(row); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+3, err)
		}
	}
	return nil
}

func readProperties(path string) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := properties.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	values := map[string]string{}
	for _, entry := range file.Entries {
		values[entry.Name] = entry.Value
	}
	return values, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(io.LimitReader(f, maxTextSize+1))
	if len(text) > maxTextSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxTextSize>>20)
	}
	return text, err
}
