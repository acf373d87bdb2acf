package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The shop's topics are named as a company names them: long, dotted, and alike but for a word in the middle.
const (
	shopCheckouts = "prod.eu-west-1.shop.checkout.events.v1"
	shopFailures  = "prod.eu-west-1.shop.checkout.failures.v1"
)

// shopTopics have few partitions, since each one adds to the time that the demo takes to start.
func shopTopics() []topic {
	retention := map[string]string{"retention.ms": twoHours}
	all := []topic{{shopCheckouts, 3, retention}, {shopFailures, 1, retention}}
	for _, name := range shopEventTopics[1:] {
		all = append(all, topic{name, 1, retention})
	}
	return all
}

var shopEventTopics = []string{
	shopCheckouts,
	"prod.eu-west-1.shop.payments.events.v1",
	"prod.eu-west-1.shop.refunds.events.v1",
	"prod.eu-west-1.shop.shipments.events.v1",
	"prod.us-east-1.shop.checkout.events.v1",
	"prod.us-east-1.shop.payments.events.v1",
	"staging.eu-west-1.shop.checkout.events.v1",
}

// startShop has one client write to all of the shop's topics.
func (w *Workload) startShop(ctx context.Context) error {
	p, err := w.newProducer(stream{shopCheckouts, "storefront", 20 * time.Second, func(n int, random *rand.Rand) *kgo.Record {
		r := shopRecord(n, random)
		r.Topic = w.prefix + r.Topic
		return r
	}, nil})
	if err != nil {
		return err
	}
	if err := p.writeUntil(ctx, w.startedAt); err != nil {
		return err
	}
	w.running.Go(func() { p.run(w.ctx) })
	return nil
}

// shopRecord gives every second record to shopCheckouts, and every twentieth is a failure with its stack trace.
func shopRecord(n int, random *rand.Rand) *kgo.Record {
	id := 88000 + n
	r := &kgo.Record{Topic: shopCheckouts, Key: fmt.Append(nil, "cart-", id), Value: cartEvent(id, random), Headers: []kgo.RecordHeader{
		{Key: "content-type", Value: []byte("application/json")},
		{Key: "traceparent", Value: fmt.Appendf(nil, "00-%016x%016x-%016x-01", random.Uint64(), random.Uint64(), random.Uint64())},
	}}
	switch {
	case n%20 == 19:
		r.Topic = shopFailures
		r.Value = fmt.Appendf(nil, `{"attempts":3,"error":{"class":"CheckoutFailedException","stackTrace":%q},"event":%s}`,
			stackTrace, r.Value)
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: "exception-stacktrace", Value: []byte(stackTrace)})
	case n%2 == 1:
		r.Topic = shopEventTopics[1+n/2%(len(shopEventTopics)-1)]
	}
	return r
}

// cartEvent is nested JSON of 2 to 6 KB. As in most real events, an envelope that never changes comes first.
func cartEvent(id int, random *rand.Rand) []byte {
	items, cents := make([]string, 4+random.IntN(11)), 0
	for i := range items {
		quantity, price := 1+random.IntN(3), 199+random.IntN(9800)
		cents += quantity * price
		items[i] = fmt.Sprintf(`{"line":%d,"sku":"sku-%d","title":%q,"quantity":%d,"price":{"cents":%d,"currency":"EUR",`+
			`"tax":{"rate":0.19,"included":true}},"attributes":{"colour":%q,"size":%q,"giftWrap":%t},`+
			`"fulfilment":{"warehouse":%q,"promisedDays":%d,"backordered":false},"categories":["outdoor",%q]}`,
			i+1, random.IntN(200), pick(random, "Merino base layer", "Trail running shoes", "Insulated bottle", "Rain shell", "Head torch"),
			quantity, price, pick(random, "moss", "slate", "ochre"), pick(random, "S", "M", "L"), random.IntN(8) == 0,
			pick(random, "north", "south"), 1+random.IntN(5), pick(random, "clothing", "footwear", "equipment"))
	}
	customer := random.IntN(60)
	address := fmt.Sprintf(`{"street":"%d Harbour Road","zip":"%05d","city":%q,"geo":{"lat":%.4f,"lon":%.4f}}`,
		1+random.IntN(200), random.IntN(100000), pick(random, "Lisbon", "Zürich", "Kraków", "Malmö"),
		38+20*random.Float64(), 20*random.Float64())
	return fmt.Appendf(nil, `{"meta":{"schema":"shop.cart-event/1.4","source":{"service":"storefront","version":"7.12.3",`+
		`"pod":"storefront-7d9f8b6c5d-%s"},"eventId":"%016x"},"type":%q,"cart":{"id":%d,`+
		`"customer":{"id":"user-%d","email":"user-%d@example.com","tier":%q,"consent":{"marketing":%t,"analytics":true}},`+
		`"totals":{"cents":%d,"currency":"EUR","discounts":[]},"shipping":{"method":%q,"address":%s,"note":null},`+
		`"billing":{"address":%s},"payment":{"method":%q,"risk":{"score":%.2f,"rules":["velocity","geo-match"]}},"items":[%s]}}`,
		pick(random, "x2k4q", "m8v1z", "t5r7c"), random.Uint64(), pick(random, "created", "updated", "confirmed"), id,
		customer, customer, pick(random, "free", "plus", "pro"), random.IntN(2) == 0,
		cents, pick(random, "standard", "express"), address,
		address, pick(random, "card", "transfer", "voucher"), random.Float64(), strings.Join(items, ","))
}

const stackTrace = `com.example.shop.CheckoutFailedException: could not confirm the cart
	at com.example.shop.checkout.CheckoutService.confirm(CheckoutService.java:118)
	at com.example.shop.checkout.CartListener.onEvent(CartListener.java:54)
	at java.base/java.util.concurrent.ThreadPoolExecutor.runWorker(ThreadPoolExecutor.java:1144)
	at java.base/java.lang.Thread.run(Thread.java:1583)
Caused by: com.example.shop.tax.TaxLookupException: no tax region for the address
	at com.example.shop.tax.TaxClient.regionOf(TaxClient.java:77)
	at com.example.shop.checkout.CheckoutService.confirm(CheckoutService.java:112)
	... 3 more
Caused by: java.net.SocketTimeoutException: Read timed out
	at java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:278)
	at com.example.shop.tax.TaxClient.regionOf(TaxClient.java:71)
	... 4 more`
