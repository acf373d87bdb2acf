package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
	"kwhere/internal/wait"
)

// Of the transactions on payments, every fifth is aborted, and every eighth
// live one stays open long enough to hold a read_committed group back.
const (
	abortEvery  = 5
	lingerEvery = 8
	lingerFor   = 20 * time.Second
)

func (w *Workload) startPayments(ctx context.Context) error {
	p, err := w.newProducer(stream{payments, "payment-gateway", 1500 * time.Millisecond, paymentRecord, []kgo.Opt{
		kgo.TransactionalID(w.prefix + "payment-gateway"), kgo.TransactionTimeout(time.Minute),
	}})
	if err != nil {
		return err
	}
	for n := 1; n <= int(history/w.batchSpan); n++ {
		until := w.startedAt.Add(time.Duration(n)*w.batchSpan - history)
		if err := p.transact(ctx, n%abortEvery != 3, func() error { return p.writeUntil(ctx, until) }); err != nil {
			return fmt.Errorf("write a transaction to %s: %w", payments, err)
		}
	}
	w.running.Go(func() { p.runTransactions(w.ctx) })
	return nil
}

func (p *producer) runTransactions(ctx context.Context) {
	for n := 1; wait.Sleep(ctx, 2*p.every); n++ {
		records := 2
		if n%lingerEvery == 3 {
			records = int(lingerFor / p.every)
		}
		_ = p.transact(ctx, n%abortEvery != 0, func() error { return p.trickle(ctx, records) }) // the next one starts afresh
	}
}

func (p *producer) trickle(ctx context.Context, records int) error {
	for i := range records {
		if i > 0 && !wait.Sleep(ctx, p.every) {
			return ctx.Err()
		}
		if err := p.client.ProduceSync(ctx, p.next(time.Now())).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}

// transact aborts if write fails.
func (p *producer) transact(ctx context.Context, commit bool, write func() error) error {
	if err := p.client.BeginTransaction(); err != nil {
		return errors.Join(err, txn.End(ctx, p.client, kgo.TryAbort))
	}
	err := write()
	return errors.Join(err, txn.End(ctx, p.client, kgo.TransactionEndTry(commit && err == nil)))
}
