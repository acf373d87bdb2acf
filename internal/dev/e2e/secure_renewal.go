package e2e

import (
	"context"
	"math"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/kafka"
	"kwhere/kafka/producer"
)

// watchedClient counts the connections that it closes, as it must when the broker hangs up on an expired session.
func watchedClient(t *testing.T, lines []string) (*kafka.Client, *atomic.Int32) {
	t.Helper()
	settings, err := config.Resolve(t.Context(), config.Flags{Properties: writeProperties(t, lines), Timeout: maxWait})
	must(t, err)
	closed := new(atomic.Int32)
	settings.Kafka.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return watchedConn{conn, closed}, err
	}
	client := kafka.NewClient(settings.Kafka)
	t.Cleanup(client.Close)
	return client, closed
}

type watchedConn struct {
	net.Conn
	closed *atomic.Int32
}

func (c watchedConn) Close() error {
	c.closed.Add(1)
	return c.Conn.Close()
}

// SessionsAreRenewedUnnoticed goes on for more than two sessions' time, since time is what it tests.
func (s secured) SessionsAreRenewedUnnoticed(t *testing.T) {
	user := s.newUser(t)
	var running sync.WaitGroup
	for name, test := range map[string]struct{ login, settings []string }{
		"idempotent": {s.oauthLines(adminUser), nil},
		"no retries": {s.passwordLines("SCRAM-SHA-512", user, passwordOf(user)), []string{"enable.idempotence", "false", "retries", "0"}},
		"no acks":    {s.passwordLines("PLAIN", adminUser, passwordOf(adminUser)), []string{"acks", "0", "retries", "0"}},
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				topic := s.topicOf(t, user)
				client, _ := watchedClient(t, test.login)
				s.expectInOrder(t, topic, produceAcrossSessions(t, client, topic, test.settings))
			})
		})
	}
	running.Go(func() { t.Run("reader", s.followAcrossSessions) })
	running.Wait()
}

// produceAcrossSessions sends without a break for one session, rests for the next, and sends again.
func produceAcrossSessions(t *testing.T, client *kafka.Client, topic string, settings []string) (sent int) {
	options := producer.DefaultConfig()
	options.Linger = 0
	for i := 0; i < len(settings); i += 2 {
		must(t, options.Set(settings[i], settings[i+1]))
	}
	p, err := producer.New(client, options, producer.Hooks{})
	must(t, err)
	defer p.Abort()
	send := func() {
		_, err := p.Send(t.Context(), producer.Record{Topic: topic, Value: []byte(strconv.Itoa(sent))})
		must(t, err)
		sent++
	}
	send()
	must(t, p.Flush(stepContext(t)))
	for end := time.Now().Add(sessionLifetime * 5 / 4); time.Now().Before(end); time.Sleep(2 * time.Millisecond) {
		send()
	}
	time.Sleep(sessionLifetime * 5 / 4)
	send()
	must(t, p.Flush(stepContext(t)))
	if totals := p.Snapshot().Totals; totals.Failed+totals.Unknown > 0 {
		t.Errorf("of %d records: %+v", sent, totals)
	}
	return sent
}

func (s secured) expectInOrder(t *testing.T, topic string, count int) {
	consumer, ctx := s.client(t, kgo.ConsumeTopics(topic)), stepContext(t)
	for next := 0; next < count; {
		fetches := consumer.PollFetches(ctx)
		must(t, fetches.Err())
		for _, r := range fetches.Records() {
			if string(r.Value) != strconv.Itoa(next) {
				t.Fatalf("record %d of %d is %s", next, count, r.Value)
			}
			next++
		}
	}
}

func (s secured) followAcrossSessions(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	client, closed := watchedClient(t, s.oauthLines(adminUser))
	const records = 4
	ctx, read := stepContext(t), 0
	var writer sync.WaitGroup
	defer writer.Wait()
	other := s.client(t, kgo.DefaultProduceTopic(topic))
	writer.Go(func() {
		for range records {
			time.Sleep(sessionLifetime * 2 / 3)
			other.Produce(ctx, kgo.StringRecord("x"), nil)
		}
	})
	everything := kafka.Range{TopicPartition: kafka.TopicPartition{Topic: topic}, To: math.MaxInt64}
	for _, err := range client.NewReader([]kafka.Range{everything}, kafka.ReadOptions{Follow: true}).Records(ctx) {
		must(t, err)
		if n := closed.Load(); n > 0 {
			t.Fatalf("%d connections were lost", n)
		}
		read++
		if read == records {
			break
		}
	}
}
