package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"kwhere/internal/demo/apache"
	"kwhere/kafka"
)

// codecs are those that the data is stored in.
var codecs = []string{"none", "zstd"}

// realCluster is one broker of Apache Kafka.
type realCluster struct {
	*apache.Cluster
	address string
	client  *kafka.Client
	filled  map[string]bool
}

// dataset is a topic of one partition, which leaves kwhere nothing to share out among its workers.
type dataset struct {
	*input
	topic, dir, broker string
}

func (l *fixtures) realCluster(ctx context.Context) (*realCluster, error) {
	if l.real != nil {
		return l.real, nil
	}
	log.Println("starting Kafka")
	cluster, err := apache.Start(ctx, apache.Options{
		Brokers: 1, FullSpeed: true, Progress: os.Stderr,
		Properties: map[string]string{"zookeeper.session.timeout.ms": "60000"}, // the peers keep every core busy
	})
	if err != nil {
		return nil, err
	}
	l.real = &realCluster{cluster, cluster.Brokers[0], kafka.NewClient(kafka.Config{Brokers: cluster.Brokers}), map[string]bool{}}
	l.kafkaVersion = cluster.Version()
	return l.real, nil
}

func (l *fixtures) closeReal() error {
	for _, in := range l.inputs {
		_ = in.file.Close() // it was only scratch
	}
	clear(l.inputs)
	c := l.real
	if c == nil {
		return nil
	}
	l.real = nil
	c.client.Close()
	return c.Close()
}

func (l *fixtures) dataset(ctx context.Context, codec string, records int) (dataset, error) {
	c, err := l.realCluster(ctx)
	if err != nil {
		return dataset{}, err
	}
	topic := fmt.Sprintf("%s-%d", codec, records)
	d := dataset{topic: topic, dir: filepath.Join(c.LogDirs[0], topic+"-0"), broker: c.address}
	d.input, err = l.input(records)
	if err != nil || c.filled[topic] {
		return d, err
	}
	log.Println("filling", topic)
	if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: topic, Partitions: 1, Replicas: 1}); err != nil {
		return d, err
	}
	fill := l.kwhere("-b", c.address, "produce", topic, "-K", "\t", "--report", "none",
		"-X", "batch.size=65536", "-X", "linger.ms=1000", "-X", "compression.type="+codec)
	_, err = fill.reading(d.file).run(ctx, nil)
	c.filled[topic] = err == nil
	return d, err
}

// perCodec measures some work on the full data in each codec, and adds the codec to its name.
func (l *fixtures) perCodec(ctx context.Context, measure func(codec string, d dataset) (result, error)) (results []result, _ error) {
	for _, codec := range codecs {
		d, err := l.dataset(ctx, codec, l.records())
		if err != nil {
			return results, err
		}
		r, err := measure(codec, d)
		if err != nil {
			return results, err
		}
		if codec != "none" {
			r.work += ", " + codec
		}
		results = append(results, r)
	}
	return results, nil
}

func (d dataset) segments() []string {
	paths, _ := filepath.Glob(filepath.Join(d.dir, "*.log")) // the pattern is well formed
	return paths
}

// javaTool runs one of Kafka's tools with the heap and collector that its scripts give it.
func (l *fixtures) javaTool(ctx context.Context, mainClass string, args ...string) command {
	flags := []string{
		"-Xmx256M", "-XX:+UseG1GC", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + l.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", l.real.ClassPath(), mainClass,
	}
	return l.command(l.real.Java(ctx).Path, slices.Concat(flags, args)...)
}
