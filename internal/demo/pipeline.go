package demo

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/wait"
)

// The pipeline: invoicing reads orders with exactly-once, drops those that have not been shipped, and writes invoices.
// taxing reads those, and writes taxes or, for an invoice without a zip code, a dead letter as Spring does.
const (
	invoices    = "shop.invoices"
	taxes       = "shop.taxes"
	deadLetters = "shop.invoices.DLT"

	invoicing = "invoicing"
	taxing    = "taxing"

	// Every order whose id this divides has no zip code. The tour names order-42.
	faultyEvery = 14
)

func pipelineTopics() []topic {
	kept := map[string]string{"retention.ms": twoHours}
	return []topic{{invoices, 3, kept}, {taxes, 3, kept}, {deadLetters, 1, kept}}
}

// startPipeline has both applications begin an hour back, so that every order has a journey.
func (w *Workload) startPipeline(ctx context.Context) error {
	first := group{name: invoicing, topic: orders, balancer: kgo.RangeBalancer(), initialLag: 2 * history}
	second := group{name: taxing, topic: invoices, balancer: kgo.RangeBalancer(), readCommitted: true}
	if err := retry(ctx, func() error { return w.commitStart(ctx, first) }); err != nil {
		return fmt.Errorf("commit for group %s: %w", invoicing, err)
	}
	writing := []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(40)}
	session, err := kgo.NewGroupTransactSession(w.clientOpts(invoicing+"-1", slices.Concat(writing, []kgo.Opt{
		kgo.ConsumerGroup(w.prefix + invoicing), kgo.ConsumeTopics(w.prefix + orders), kgo.Balancers(first.balancer),
		kgo.TransactionalID(w.prefix + invoicing + "-1"), kgo.HeartbeatInterval(time.Second), kgo.FetchMaxWait(2 * time.Second),
	})...)...)
	if err != nil {
		return err
	}
	w.running.Go(func() { w.invoice(session) })
	client, err := w.newClient(taxing+"-1", slices.Concat(writing, w.memberOpts(second))...)
	if err != nil {
		return err
	}
	w.running.Go(func() { w.tax(client) })
	return nil
}

// invoice ignores errors, as the other members do: a transaction that fails is aborted, and its orders are read again.
func (w *Workload) invoice(session *kgo.GroupTransactSession) {
	defer session.Close()
	// The pause lets a person watch a record wait, and gives a transaction several inputs.
	for ok := true; ok; ok = wait.Sleep(w.ctx, time.Second) {
		var written []*kgo.Record
		read := session.PollFetches(w.ctx).Records()
		for _, order := range read {
			if invoice := w.invoiceFor(order); invoice != nil {
				written = append(written, invoice)
			}
		}
		if len(read) == 0 || session.Begin() != nil {
			continue
		}
		err := w.produce(session.Client(), written)
		session.Client().PurgeTopicsFromProducing("") // see txn.End
		_, _ = session.End(w.ctx, kgo.TransactionEndTry(err == nil))
	}
}

// produce is ProduceSync for the goroutine that will close the client. Once the client's context has ended, only
// its Close fails the records that it still holds, so ProduceSync could wait for ever.
func (w *Workload) produce(client *kgo.Client, records []*kgo.Record) (err error) {
	results := make(chan error, len(records))
	for _, r := range records {
		client.Produce(w.ctx, r, func(_ *kgo.Record, err error) { results <- err })
	}
	for range records {
		select {
		case result := <-results:
			err = cmp.Or(err, result)
		case <-w.ctx.Done():
			return w.ctx.Err()
		}
	}
	return err
}

// invoiceFor returns nil for an order that is not due. Whatever else a person sends gets an invoice without a zip code.
func (w *Workload) invoiceFor(r *kgo.Record) *kgo.Record {
	var order struct {
		ID    int64
		State string
		Total float64
	}
	_ = json.Unmarshal(r.Value, &order)
	if order.State == "created" || order.State == "paid" {
		return nil
	}
	zip := fmt.Sprintf(`"%05d"`, 10000+order.ID*7919%80000)
	if order.ID%faultyEvery == 0 {
		zip = "null"
	}
	return &kgo.Record{
		Topic: w.prefix + invoices, Key: r.Key, Timestamp: r.Timestamp,
		Value:   fmt.Appendf(nil, `{"order":%d,"total":%.2f,"zip":%s}`, order.ID, order.Total, zip),
		Headers: []kgo.RecordHeader{traceparent(fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()))},
	}
}

func traceparent(trace string) kgo.RecordHeader {
	return kgo.RecordHeader{Key: "traceparent", Value: fmt.Appendf(nil, "00-%s-%016x-01", trace, rand.Uint64())}
}

func (w *Workload) tax(client *kgo.Client) {
	defer client.CloseAllowingRebalance()
	for w.ctx.Err() == nil {
		read := client.PollFetches(w.ctx).Records()
		written := make([]*kgo.Record, len(read))
		for i, invoice := range read {
			written[i] = w.taxFor(invoice)
		}
		if len(read) > 0 && w.produce(client, written) == nil {
			_ = client.CommitRecords(w.ctx, read...)
		}
		client.AllowRebalance()
		wait.Sleep(w.ctx, 300*time.Millisecond)
	}
}

func (w *Workload) taxFor(r *kgo.Record) *kgo.Record {
	var invoice struct {
		Order int64
		Total float64
		Zip   string
	}
	if json.Unmarshal(r.Value, &invoice) != nil || invoice.Zip == "" {
		return w.deadLetter(r)
	}
	tax := keyed("zip-"+invoice.Zip[:1], `{"order":%d,"tax":%.2f}`, invoice.Order, invoice.Total*0.19)
	tax.Topic = w.prefix + taxes
	for _, h := range r.Headers {
		if h.Key == "traceparent" && len(h.Value) > 35 {
			tax.Headers = append(tax.Headers, traceparent(string(h.Value[3:35])))
		}
	}
	return tax
}

const zipFailure = "org.springframework.kafka.listener.ListenerExecutionFailedException: Listener failed\n" +
	"\tat org.springframework.kafka.listener.KafkaMessageListenerContainer.invoke(KafkaMessageListenerContainer.java:2873)\n" +
	"Caused by: java.lang.NullPointerException: zip is null\n" +
	"\tat shop.taxing.Rates.forZip(Rates.java:31)\n" +
	"\tat shop.taxing.InvoiceListener.onInvoice(InvoiceListener.java:24)\n"

func (w *Workload) deadLetter(r *kgo.Record) *kgo.Record {
	header := func(name string, value []byte) kgo.RecordHeader {
		return kgo.RecordHeader{Key: "kafka_dlt-" + name, Value: value}
	}
	return &kgo.Record{Topic: w.prefix + deadLetters, Key: r.Key, Value: r.Value, Headers: append(slices.Clip(r.Headers),
		header("exception-fqcn", []byte("org.springframework.kafka.listener.ListenerExecutionFailedException")),
		header("exception-cause-fqcn", []byte("java.lang.NullPointerException")),
		header("exception-message", []byte("Listener failed; zip is null")),
		header("exception-stacktrace", []byte(zipFailure)),
		header("original-topic", []byte(r.Topic)),
		header("original-partition", binary.BigEndian.AppendUint32(nil, uint32(r.Partition))),
		header("original-offset", binary.BigEndian.AppendUint64(nil, uint64(r.Offset))),
		header("original-timestamp", binary.BigEndian.AppendUint64(nil, uint64(r.Timestamp.UnixMilli()))),
		header("original-consumer-group", []byte(w.prefix+taxing)),
	)}
}
