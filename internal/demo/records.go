package demo

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A recordMaker gives a stream's nth record. The random source has a fixed seed, so every run has the same history.
type recordMaker func(n int, random *rand.Rand) *kgo.Record

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func keyed(key, format string, args ...any) *kgo.Record {
	return &kgo.Record{Key: []byte(key), Value: fmt.Appendf(nil, format, args...)}
}

// orderRecord takes each order through three states, with a few orders open at a time.
func orderRecord(n int, random *rand.Rand) *kgo.Record {
	const open = 5
	states := []string{"created", "paid", "shipped"}
	id, state := 1+n/(open*len(states))*open+n%open, states[n/open%len(states)]
	r := keyed(fmt.Sprint("order-", id),
		`{"id":%d,"state":%q,"customer":"user-%d","items":[{"sku":"sku-%d","quantity":%d}],"total":%d.%02d,"currency":"EUR"}`,
		id, state, id*7%60, id*11%200, 1+id%3, 5+id*37%240, id*13%100)
	r.Headers = []kgo.RecordHeader{
		{Key: "event", Value: []byte("order." + state)},
		{Key: "trace-id", Value: fmt.Appendf(nil, "%016x", random.Uint64())},
	}
	return r
}

func clickRecord(_ int, random *rand.Rand) *kgo.Record {
	return &kgo.Record{Value: fmt.Appendf(nil, `{"user":"user-%d","page":%q,"referrer":%q,"device":%q,"millis":%d}`,
		random.IntN(60), pick(random, "/", "/search", "/cart", "/checkout", "/account", "/help"),
		pick(random, "direct", "search", "newsletter"), pick(random, "phone", "tablet", "desktop"), 20+random.IntN(900))}
}

func paymentRecord(n int, random *rand.Rand) *kgo.Record {
	id := n + 1
	return keyed(fmt.Sprint("order-", id), `{"order":%d,"amount":%d.%02d,"currency":"EUR","method":%q}`,
		id, 5+id*37%240, id*13%100, pick(random, "card", "transfer", "voucher"))
}

func profileRecord(n int, random *rand.Rand) *kgo.Record {
	if n%50 == 7 {
		return keyed("用户-8", `{"city":"上海","plan":"pro","revision":%d}`, n)
	}
	key := fmt.Sprint("user-", random.IntN(60))
	if n%12 == 11 {
		return &kgo.Record{Key: []byte(key)} // a tombstone
	}
	return keyed(key, `{"city":%q,"plan":%q,"revision":%d}`,
		pick(random, "Lisbon", "Nairobi", "São Paulo", "Osaka", "Zürich"), pick(random, "free", "plus", "pro"), n)
}

// sensorRecord has a Java long for its key. The value is 0xCAFE, a count u32
// and a temperature f32.
func sensorRecord(n int, random *rand.Rand) *kgo.Record {
	celsius := float32(20 + 4*math.Sin(float64(n)/300) + random.Float64())
	value := binary.BigEndian.AppendUint32([]byte{0xCA, 0xFE}, uint32(n))
	return &kgo.Record{
		Key:   binary.BigEndian.AppendUint64(nil, uint64(1001+n%16)),
		Value: binary.BigEndian.AppendUint32(value, math.Float32bits(celsius)),
	}
}

// stockRecord gives three records in ten to one hot key.
func stockRecord(_ int, random *rand.Rand) *kgo.Record {
	sku := fmt.Sprint("sku-", random.IntN(200))
	if random.IntN(10) < 3 {
		sku = "sku-7"
	}
	return keyed(sku, `{"sku":%q,"change":%d,"site":%q}`, sku, random.IntN(21)-10, pick(random, "north", "south"))
}

// orderedStockRecord names an order that has just come in, as a parcel names one that has just
// been shipped, so that a search for an order finds it in several topics.
func orderedStockRecord(n int, random *rand.Rand) *kgo.Record {
	r := stockRecord(n, random)
	r.Value = fmt.Appendf(r.Value[:len(r.Value)-1], `,"order":"order-%d"}`, max(n*4/3, 1))
	return r
}

func shipmentRecord(n int, random *rand.Rand) *kgo.Record {
	parcel := fmt.Sprint("parcel-", random.IntN(150))
	return keyed(parcel, `{"parcel":%q,"scan":%q,"order":"order-%d"}`, parcel, pick(random, "depot", "hub", "van", "door"), max(2*n-4, 1))
}

func auditRecord(n int, random *rand.Rand) *kgo.Record {
	return &kgo.Record{Value: fmt.Appendf(nil, "#%d user-%d %s",
		n, random.IntN(60), pick(random, "signed in", "signed out", "changed address"))}
}
