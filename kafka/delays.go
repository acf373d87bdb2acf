package kafka

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// DelayCause is why a broker that is alive keeps a client waiting.
type DelayCause int

// A reply says how long to pause, but not for which quota. So the cause follows from the kind of request, and a fetch
// or a write that is over the request quota counts as FetchQuota or ProduceQuota.
const (
	RequestQuota DelayCause = iota
	FetchQuota
	ProduceQuota
	// SlowTimeLookup is a search for the offset of a time, which on a tiered topic can read remote storage.
	SlowTimeLookup
)

// Delay says that a broker keeps this client waiting. Calls wait it out, beyond [Config.Timeout].
type Delay struct {
	// Broker is [NoBroker] while only the address is known.
	Broker   int32
	Addr     string
	ClientID string
	Cause    DelayCause
	// Pause is the throttle time of the broker's reply. It is zero for a SlowTimeLookup.
	Pause time.Duration
}

// Summary is the first clause of String, for where room is short.
func (d Delay) Summary() string {
	broker := fmt.Sprintf("Broker %d", d.Broker)
	if d.Broker == NoBroker {
		broker = "The broker at " + d.Addr
	}
	if d.Cause == SlowTimeLookup {
		return broker + " is slow to find the offset of a time"
	}
	return broker + " is throttling client id " + d.ClientID
}

// String is a sentence without its full stop.
func (d Delay) String() string {
	if d.Cause == SlowTimeLookup {
		return d.Summary() + ": on a tiered topic, that search reads remote storage"
	}
	what := map[DelayCause]string{RequestQuota: "requests", FetchQuota: "fetches", ProduceQuota: "writes"}[d.Cause]
	pause := d.Pause
	if pause > time.Second {
		pause = pause.Round(100 * time.Millisecond)
	}
	return fmt.Sprintf("%s: its %s are over a quota, and wait %s", d.Summary(), what, pause)
}

// Delays returns the throttles that are in force or ended in the last few seconds, one for each broker and
// cause, and then the slow lookups. It sends no request.
func (c *Client) Delays() []Delay {
	var delays []Delay
	for _, throttle := range c.pool.Throttles() {
		cause := RequestQuota
		switch throttle.Request {
		case kmsg.Fetch:
			cause = FetchQuota
		case kmsg.Produce:
			cause = ProduceQuota
		}
		if !slices.ContainsFunc(delays, func(d Delay) bool { return d.Addr == throttle.Addr && d.Cause == cause }) {
			delays = append(delays, c.newDelay(throttle.Addr, cause, throttle.Pause))
		}
	}
	for _, addr := range c.pool.SlowLookups() {
		delays = append(delays, c.newDelay(addr, SlowTimeLookup, 0))
	}
	return delays
}

func (c *Client) newDelay(addr string, cause DelayCause, pause time.Duration) Delay {
	delay := Delay{Broker: NoBroker, Addr: addr, ClientID: c.pool.ClientID(), Cause: cause, Pause: pause}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, broker := range c.brokers {
		if broker.Addr() == addr {
			delay.Broker = broker.ID
		}
	}
	return delay
}
