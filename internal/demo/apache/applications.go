package apache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const springKafkaVersion = "4.2.0"

// applications are the libraries that the tests' applications need beside the broker's own jars.
func (v version) applications() []artifact {
	if v.kraft() {
		return []artifact{kafkaArtifact("kafka-streams", v), {"org.springframework.kafka", "spring-kafka", springKafkaVersion}}
	}
	return []artifact{kafkaArtifact("kafka-streams", v), kafkaArtifact("connect-mirror", v)}
}

// ApplicationClassPath is ClassPath with Kafka Streams, and with MirrorMaker 2 before Kafka 4 or Spring for Apache Kafka from then on.
// It fetches their jars unless the cache has them.
func (r *Release) ApplicationClassPath(ctx context.Context) (string, error) {
	artifacts := r.version.applications()
	lib := filepath.Join(r.dir, fmt.Sprintf("applications-%.6x", sha256.Sum256(pom(artifacts))))
	if !hasJar(lib, artifacts) {
		if err := r.download(ctx, lib, artifacts, io.Discard); err != nil {
			return "", err
		}
	}
	return r.ClassPath() + string(os.PathListSeparator) + filepath.Join(lib, "*"), nil
}

// Application is a JVM that runs beside a cluster, such as a Connect worker. It ends with the cluster at the latest.
type Application struct{ process *process }

// StartApplication starts a JVM with the arguments of [Release.Java]. The name must be new to this cluster.
func (c *Cluster) StartApplication(name string, args ...string) (*Application, error) {
	p, err := c.sandbox.start(name, c.Java(context.Background(), args...))
	if err != nil {
		return nil, err
	}
	return &Application{p}, nil
}

// Running reports whether it has not ended yet.
func (a *Application) Running() bool { return a.process.running() }

// Log returns all that it has printed.
func (a *Application) Log() string { return a.process.log() }

// Kill ends it at once.
func (a *Application) Kill() { a.process.kill() }
