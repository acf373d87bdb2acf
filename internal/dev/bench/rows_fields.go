package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// soughtZip picks the records of soughtCustomer.
const soughtZip = ".value.address.zip > 8998"

func (fx *fixtures) grepLiteral(d dataset) trial {
	return fx.consumeCommand(d, "--grep", soughtCustomer).expecting(d.ofCustomer, wholeLine)
}

func (fx *fixtures) where(ctx context.Context) ([]result, error) {
	d, err := fx.dataset(ctx, "none", fx.records())
	if err != nil {
		return nil, err
	}
	ours, theirs, err := fx.alternate(ctx, fx.consumeCommand(d, "--where", soughtZip).expecting(d.ofCustomer, wholeLine), fx.grepLiteral(d))
	if err != nil {
		return nil, err
	}
	return []result{within("`consume --where '"+soughtZip+"'`", ours, "`--grep`", theirs, 3).under(ours.memory, streamingMemory)}, nil
}

func (fx *fixtures) countBy(ctx context.Context) ([]result, error) {
	d, err := fx.dataset(ctx, "none", fx.records())
	if err != nil {
		return nil, err
	}
	var want digest
	for status, count := range d.byStatus {
		want.add(fmt.Appendf(nil, "%s %d", status, count))
	}
	count := fx.kwhere("-b", d.broker, "count", d.topic, "--by", ".value.status", "-o", "json")
	ours, theirs, err := fx.alternate(ctx, count.expecting(want, matching(`"by":"(\w+)","count":(\d+)`)), fx.grepLiteral(d))
	if err != nil {
		return nil, err
	}
	return []result{within("`count --by .value.status`", ours, "`--grep`", theirs, 3).under(ours.memory, streamingMemory)}, nil
}

const orderSchema = `{"type":"record","name":"Order","fields":[
	{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"status","type":"string"},{"name":"updated","type":"long"},
	{"name":"currency","type":"string"},{"name":"total","type":"int"},
	{"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","fields":[
		{"name":"sku","type":"string"},{"name":"quantity","type":"int"}]}}},
	{"name":"address","type":{"type":"record","name":"Address","fields":[
		{"name":"city","type":"string"},{"name":"street","type":"string"},{"name":"zip","type":"int"}]}},
	{"name":"note","type":["null","string"]},{"name":"trace","type":"string"}]}`

func (fx *fixtures) whereOnAvro(ctx context.Context) ([]result, error) {
	const target = 340_000
	c, err := fx.realCluster(ctx)
	if err != nil {
		return nil, err
	}
	in, err := fx.input(fx.scaled(1_000_000))
	if err != nil {
		return nil, err
	}
	d, schema := dataset{input: in, topic: "avro", broker: c.address}, filepath.Join(fx.dir, "order.avsc")
	if err := os.WriteFile(schema, []byte(orderSchema), 0o600); err != nil {
		return nil, err
	}
	if err := c.client.CreateTopic(ctx, kafka.TopicSpec{Name: d.topic, Partitions: 1, Replicas: 1}); err != nil {
		return nil, err
	}
	format := "--value-format=avro:" + schema
	if _, err := fx.kwhere("-b", c.address, "produce", d.topic, "-K", "\t", format).reading(in.file).run(ctx, nil); err != nil {
		return nil, err
	}
	ours, theirs, err := fx.alternate(ctx, fx.consumeCommand(d, format, "--where", soughtZip).expecting(d.ofCustomer, wholeLine),
		fx.consumeCommand(d, format, "--grep", soughtCustomer).expecting(d.ofCustomer, wholeLine))
	if err != nil {
		return nil, err
	}
	rate := int64(float64(in.records)/ours.cpu.Seconds()/1000) * 1000
	return []result{{
		"`consume --where`, Avro", ours.String(), "`--grep`: " + theirs.String(),
		human.Count(rate) + " records a CPU second", human.Count(target), rate >= target,
	}}, nil
}
