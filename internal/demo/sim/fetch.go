package sim

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/record"
)

// When a reply reaches the limit of the whole fetch, kfake leaves out the aborted transactions of the partition that it was
// filling, whose aborted records then pass for committed. It gets a partition's own limit right. So kfake is asked with only
// those, and the limit of the whole is applied to its reply.

// withoutLimit returns a stand-in for a read_committed fetch, and nil for any other.
func withoutLimit(req *kmsg.FetchRequest) kmsg.Request {
	if req.IsolationLevel == 0 {
		return nil
	}
	standIn := *req
	standIn.MaxBytes = math.MaxInt32
	return &standIn
}

// cutToLimit keeps whole batches up to a number of bytes, and the reply's first batch whatever its size.
func cutToLimit(resp *kmsg.FetchResponse, limit int32) {
	sent := 0
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			kept, last := 0, int64(-1)
			for kept < len(p.RecordBatches) {
				batch, err := record.ParseHeader(p.RecordBatches[kept:])
				if err != nil || batch.Size > len(p.RecordBatches)-kept { // a test has injected it
					return
				}
				if sent > 0 && sent+batch.Size > int(limit) {
					p.RecordBatches = p.RecordBatches[:kept]
					later := func(a abortedTransaction) bool { return a.FirstOffset > last }
					p.AbortedTransactions = slices.DeleteFunc(p.AbortedTransactions, later)
					break
				}
				kept, sent, last = kept+batch.Size, sent+batch.Size, batch.LastOffset
			}
		}
	}
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction
