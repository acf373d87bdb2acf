package configfile

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const knownBrokersVersion = 1

// knownBrokers is what a saved cluster's ZooKeeper last listed. Each cluster has a file of its own, so that no lock is needed and
// the config file changes only when the user asks for it.
type knownBrokers struct {
	Version   int      `json:"version"`
	Cluster   string   `json:"cluster"`
	ZooKeeper string   `json:"zookeeper"`
	Brokers   []string `json:"brokers"`
}

func knownBrokersPath(cluster, zooKeeper string) string {
	sum := sha256.Sum256([]byte(cluster + "\n" + zooKeeper))
	return filepath.Join(Dir(), "brokers", fmt.Sprintf("%x.json", sum[:8]))
}

func readKnownBrokers(cluster, zooKeeper string) (known knownBrokers) {
	text, err := os.ReadFile(knownBrokersPath(cluster, zooKeeper))
	if err != nil || json.Unmarshal(text, &known) != nil {
		return knownBrokers{}
	}
	return known
}

// KnownBrokers returns the addresses that [SaveKnownBrokers] last stored for a cluster with this ZooKeeper, if any.
func KnownBrokers(cluster, zooKeeper string) []string {
	return readKnownBrokers(cluster, zooKeeper).Brokers
}

// SaveKnownBrokers stores the addresses of a cluster's brokers. It leaves a file of a newer version alone.
func SaveKnownBrokers(cluster, zooKeeper string, brokers []string) error {
	if Dir() == "" {
		return errors.New("there is no folder for the config file")
	}
	old := readKnownBrokers(cluster, zooKeeper)
	if old.Version > knownBrokersVersion || slices.Equal(old.Brokers, brokers) {
		return nil
	}
	path := knownBrokersPath(cluster, zooKeeper)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-*")
	if err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(file).Encode(knownBrokers{knownBrokersVersion, cluster, zooKeeper, brokers}), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return err
}
