package wire

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// remoteLookupWait is the default of remote.list.offsets.request.timeout.ms: for so long a broker may
	// rightly search remote storage for the offset of a time.
	remoteLookupWait = 30 * time.Second
	// slowLookupAfter leaves time for the probe that tells a slow broker from a frozen one.
	slowLookupAfter = 2 * probeAfter
)

// lookups holds the start of each lookup by time that is under way at one broker.
type lookups struct {
	mu      sync.Mutex
	started map[kmsg.Request]time.Time
}

// looksUpTime reports a ListOffsets request for a time. Negative timestamps stand for a log's ends.
func looksUpTime(req kmsg.Request) bool {
	offsets, ok := req.(*kmsg.ListOffsetsRequest)
	return ok && slices.ContainsFunc(offsets.Topics, func(t kmsg.ListOffsetsRequestTopic) bool {
		return slices.ContainsFunc(t.Partitions, func(p kmsg.ListOffsetsRequestTopicPartition) bool { return p.Timestamp >= 0 })
	})
}

func (l *lookups) begin(req kmsg.Request) (end func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.started == nil {
		l.started = map[kmsg.Request]time.Time{}
	}
	l.started[req] = time.Now()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.started, req)
	}
}

// SlowLookups returns the sorted addresses of the brokers that keep a lookup by time waiting while they answer other requests.
func (p *Pool) SlowLookups() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var addrs []string
	for addr, e := range p.endpoints {
		e.lookups.mu.Lock()
		starts := slices.Collect(maps.Values(e.lookups.started))
		e.lookups.mu.Unlock()
		slow := func(start time.Time) bool {
			return time.Since(start) > slowLookupAfter && e.liveness.readSince(start.Add(probeAfter))
		}
		if slices.ContainsFunc(starts, slow) {
			addrs = append(addrs, addr)
		}
	}
	slices.Sort(addrs)
	return addrs
}
