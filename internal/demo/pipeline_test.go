package demo

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

// Clients that never flush stand for those that the end finds between two attempts to write.
func TestCloseEndsApplicationsWhoseRecordsAreStillBuffered(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cluster, err := sim.Start(sim.Options{})
	check(t, err)
	defer func() { check(t, cluster.Close()) }()
	w, err := newWorkload(ctx, cluster.Brokers, "", history)
	check(t, err)
	check(t, simulation{w, cluster}.createTopics(ctx))
	check(t, w.client.ProduceSync(ctx,
		&kgo.Record{Topic: orders, Value: []byte(`{"id":1,"state":"shipped"}`)},
		&kgo.Record{Topic: invoices, Value: []byte(`{"order":1,"zip":"10115"}`)}).FirstErr())

	session, err := kgo.NewGroupTransactSession(w.clientOpts(invoicing, kgo.ManualFlushing(), kgo.ProducerLinger(0),
		kgo.ConsumerGroup(invoicing), kgo.ConsumeTopics(orders), kgo.TransactionalID(invoicing))...)
	check(t, err)
	client, err := w.newClient(taxing, kgo.ManualFlushing(), kgo.ProducerLinger(0), kgo.ConsumerGroup(taxing), kgo.ConsumeTopics(invoices))
	check(t, err)
	// Until a client knows a topic, the end of its context fails that topic's records.
	check(t, session.Begin())
	session.Produce(ctx, &kgo.Record{Topic: invoices}, nil)
	_, err = session.End(ctx, kgo.TryCommit)
	check(t, err)
	client.Produce(ctx, &kgo.Record{Topic: taxes}, nil)
	client.Produce(ctx, &kgo.Record{Topic: deadLetters}, nil)
	check(t, client.Flush(ctx))

	w.running.Go(func() { w.invoice(session) })
	w.running.Go(func() { w.tax(client) })
	visitor{ctx: ctx}.await(t, "buffered records", func() bool {
		return session.Client().BufferedProduceRecords() > 0 && client.BufferedProduceRecords() > 0
	})
	closed := make(chan struct{})
	go func() {
		w.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-ctx.Done():
		t.Error("Close does not return")
	}
}
