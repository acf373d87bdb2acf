package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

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

func (fx *fixtures) realCluster(ctx context.Context) (*realCluster, error) {
	if fx.real != nil {
		return fx.real, nil
	}
	log.Println("starting Kafka")
	cluster, err := apache.Start(ctx, apache.Options{
		Brokers: 1, FullSpeed: true, Progress: os.Stderr,
		Properties: map[string]string{
			"zookeeper.session.timeout.ms": "60000", // the peers keep every core busy
			"log.segment.delete.delay.ms":  "0",     // or deleted topics would be written to disk under later runs
			"offsets.topic.num.partitions": fmt.Sprint(offsetsPartitions),
		},
	})
	if err != nil {
		return nil, err
	}
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers, Timeout: 2 * time.Minute}) // to create 1,000 partitions
	fx.real = &realCluster{cluster, cluster.Brokers[0], client, map[string]bool{}}
	fx.kafkaVersion = cluster.Version()
	return fx.real, nil
}

func (fx *fixtures) closeReal() error {
	for _, in := range fx.inputs {
		_ = in.file.Close() // it was only scratch
	}
	clear(fx.inputs)
	c := fx.real
	if c == nil {
		return nil
	}
	fx.real = nil
	c.client.Close()
	return c.Close()
}

func (fx *fixtures) dataset(ctx context.Context, codec string, records int) (dataset, error) {
	c, err := fx.realCluster(ctx)
	if err != nil {
		return dataset{}, err
	}
	topic := fmt.Sprintf("%s-%d", codec, records)
	d := dataset{topic: topic, dir: filepath.Join(c.LogDirs[0], topic+"-0"), broker: c.address}
	d.input, err = fx.input(records)
	if err != nil || c.filled[topic] {
		return d, err
	}
	log.Println("filling", topic)
	if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: topic, Partitions: 1, Replicas: 1}); err != nil {
		return d, err
	}
	fill := fx.kwhere("-b", c.address, "produce", topic, "-K", "\t", "--report", "none",
		"-X", "batch.size=65536", "-X", "linger.ms=1000", "-X", "compression.type="+codec)
	_, err = fill.reading(d.file).run(ctx, nil)
	for _, segment := range d.segments() {
		err = errors.Join(err, writeOut(segment))
	}
	c.filled[topic] = err == nil
	return d, err
}

// writeOut keeps the system from writing a file to disk later, during a timed run.
func writeOut(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// perCodec measures some work on the full data in each codec, and adds the codec to its name.
func (fx *fixtures) perCodec(ctx context.Context, measure func(codec string, d dataset) (result, error)) (results []result, _ error) {
	for _, codec := range codecs {
		d, err := fx.dataset(ctx, codec, fx.records())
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
func (fx *fixtures) javaTool(ctx context.Context, mainClass string, args ...string) command {
	flags := []string{
		"-Xmx256M", "-XX:+UseG1GC", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + fx.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", fx.real.ClassPath(), mainClass,
	}
	return fx.command(fx.real.Java(ctx).Path, slices.Concat(flags, args)...)
}
