package apache

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"strconv"
)

// formatStorage prepares the log directories for KRaft. Formatted directories differ only in
// meta.properties, so Kafka's tool does the first and the others are copies, which saves a JVM each.
func (c *Cluster) formatStorage(ctx context.Context) error {
	clusterID := newKafkaID()
	tool := c.Tool(ctx, "kafka.tools.StorageTool", "format", "--cluster-id", clusterID, "--config", c.brokers[0].configPath)
	if err := c.sandbox.run(ctx, "format", tool); err != nil {
		return err
	}
	for i, dir := range c.LogDirs[1:] {
		if err := os.CopyFS(dir, os.DirFS(c.LogDirs[0])); err != nil {
			return err
		}
		meta := properties{"version": "1", "cluster.id": clusterID, "node.id": strconv.Itoa(i + 2), "directory.id": newKafkaID()}
		if err := meta.write(filepath.Join(dir, "meta.properties")); err != nil {
			return err
		}
	}
	return nil
}

func newKafkaID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	id[0] &= 0x7f           // or the text could start with a dash, and be taken for a flag
	return base64.RawURLEncoding.EncodeToString(id[:])
}
