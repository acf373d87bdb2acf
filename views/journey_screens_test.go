package views

import (
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
)

// pipelineCluster has one order whose invoice was dead-lettered. Every time that its screens show is fixed.
func pipelineCluster(t *testing.T) config.Settings {
	const invoices, rejects = "prod.eu-west-1.shop.invoices.events.v1", "prod.eu-west-1.shop.invoices.dlq"
	c, settings := simulate(t, sim.Options{ConsumerOffsets: true})
	write := func(topic string, ms time.Duration, value string, headers ...string) {
		check(t, c.CreateTopic(topic, 1, map[string]string{"retention.ms": "-1"}))
		client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.ProducerLinger(0))
		check(t, err)
		defer client.Close()
		r := &kgo.Record{Topic: topic, Key: []byte("注文-42"), Value: []byte(value), Timestamp: longAgo.Add(ms * time.Millisecond)}
		headers = append(headers, "b3", "80f198ee56343ba8-e457b5a2e4d86bd1-1")
		for i := 0; i < len(headers); i += 2 {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: headers[i], Value: []byte(headers[i+1])})
		}
		check(t, client.ProduceSync(t.Context(), r).FirstErr())
	}
	write("carts", 0, `{"items":2}`)
	write("orders", 35, `{"id":42,"state":"paid","customer":"user-54","total":119.46,"currency":"EUR"}`)
	write(invoices, 114, `{"order":42,"zip":null}`)
	write(rejects, 901, `{"order":42,"zip":null}`, "__connect.errors.topic", invoices, "__connect.errors.partition", "0",
		"__connect.errors.offset", "0", "__connect.errors.connector.name", "archive",
		"__connect.errors.exception.class.name", "java.lang.NullPointerException", "__connect.errors.exception.message", "zip is null")
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...))
	check(t, err)
	defer client.Close()
	for group, at := range map[string]kadm.Offset{
		"checkout": {Topic: "carts", At: 1}, "invoicing": {Topic: "orders", At: 1}, "analytics": {Topic: "orders"},
		"connect-archive": {Topic: invoices, At: 1},
	} {
		check(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), group, kadm.Offsets{at.Topic: {0: at}}))
	}
	check(t, c.Sync(t.Context()))
	return settings
}

func TestGoldenFramesOfJourneys(t *testing.T) {
	t.Parallel()
	trip := []frame{
		{"journey", []string{"?orders", ":orders", "J", "=注文-42", "enter", "?live"}},
		{"journey-evidence", []string{"j"}},
		{"flow", []string{"k O", "?by each topic's newest records"}},
	}
	amount := regexp.MustCompile(`read [\d.]+ \w+ in \d+`)
	for _, size := range goldenSizes {
		t.Run(size.String(), func(t *testing.T) {
			t.Parallel()
			screen, _ := explore(t, pipelineCluster(t))
			screen.Resize(size.width, size.height)
			for _, f := range trip {
				follow(screen, f.steps)
				awaitGolden(t, screen, filepath.Join("testdata", "frames", size.String(), f.name+".txt"), func() string {
					screen.Resize(size.width+1, size.height)
					screen.Resize(size.width, size.height)
					return amount.ReplaceAllString(mask(screen.Screen()), "read # in #")
				})
			}
		})
	}
}

func TestJourneyAndFlowOpenWhatTheyName(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, pipelineCluster(t))
	follow(screen, []string{
		"?orders", ":orders", "J", "=注文-42", "enter", "?live", "?was probably dead-lettered by connector archive",
		"j enter", "?› invoicing", "esc j enter", `?"zip": null`, "esc", "?live",
		"o tab", "=nowhere", "enter", "?nowhere",
		"1", ":flow", "?by each topic's newest records", "j enter", "?› checkout", "esc j enter", "?REPLICAS",
	})
}

func TestJourneyAndFlowSayWhatTheLimitLeftOut(t *testing.T) {
	t.Parallel()
	c, settings := simulate(t, sim.Options{ConsumerOffsets: true})
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(16<<10))
	check(t, err)
	defer client.Close()
	records := []*kgo.Record{{Topic: "orders", Key: []byte("order-1"), Timestamp: longAgo}}
	for i := range time.Duration(1500) {
		at := longAgo.Add((1 + i) * time.Millisecond)
		records = append(records, &kgo.Record{Topic: "clicks", Value: make([]byte, 1000), Timestamp: at})
	}
	records = append(records, &kgo.Record{Topic: "reports", Key: []byte("day"), Timestamp: longAgo.Add(2 * time.Second)})
	for _, topic := range []string{"orders", "clicks", "reports"} {
		check(t, c.CreateTopic(topic, 1, map[string]string{"retention.ms": "-1"}))
	}
	check(t, client.ProduceSync(t.Context(), records...).FirstErr())
	for group, at := range map[string]kadm.Offset{"billing": {Topic: "orders", At: 1}, "counting": {Topic: "clicks", At: 1500}} {
		check(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), group, kadm.Offsets{at.Topic: {0: at}}))
	}
	check(t, c.Sync(t.Context()))
	screen, _ := explore(t, settings)
	follow(screen, []string{
		"?orders", ":orders", "J", "=order-1", "enter", "?live", "?billing: passed it, with nothing to link",
		"o tab tab tab ctrl+u", "=1", "enter", "?live", "?billing: passed it; not all was searched", "?incomplete: not all was read",
		"?try --max-mb", "?raise max-mb",
	})
	follow(screen, []string{"i", "?A missing link may be in topic clicks.", "esc"})
	follow(screen, []string{"1", ":flow", "?0  not searched in full", "?0  no output seen"})
}

func TestJourneyOfAnOrderToItsDeadLetter(t *testing.T) {
	j := startJourney(t, 7)
	j.WaitFor("try: enter on orders")
	j.press("j j j enter esc")
	j.WaitFor("try: J on orders, then order-42")
	j.press("J")
	j.Type("order-42")
	j.press("enter")
	j.WaitFor("order-42 reached shop.invoices, and was dead-lettered by taxing", "invoicing ─ same transaction and timestamp",
		"shop.invoices.DLT-0 @", "try: ↓ explains each step")
}
