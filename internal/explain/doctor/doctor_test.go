package doctor

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"kwhere/internal/dev/porttest"
)

func TestHealthyClusterRaisesNoAlarm(t *testing.T) {
	c := simulate(t)
	diagnose(t, zooKeeper(c.ZooKeeper, c.Brokers...), "orders").atWorst(t, Passed).
		has(t, stageBootstrap, Passed, "All 3 addresses").
		has(t, stageAdvertised, Passed, "Broker 2 answers at "+c.Brokers[1]).
		has(t, stageSameCluster, Passed).has(t, stageWrite, Passed).has(t, stageISR, Passed, "min.insync.replicas is 2")
	if _, writes := c.ZK.Requests(); writes > 0 {
		t.Errorf("ZooKeeper got %d writes", writes)
	}
}

func TestBootstrapAddresses(t *testing.T) {
	c, dead, alsoDead := simulate(t), porttest.Closed(t), porttest.Closed(t)
	diagnose(t, brokers(dead, c.Brokers[0]), "orders").atWorst(t, Noted).
		has(t, stageBootstrap, Noted, "1 of 2", "Nothing listens at "+dead).has(t, stageLeaders, Passed)
	diagnose(t, brokers(dead, alsoDead), "orders").
		failsOnly(t, stageTCP, "Nothing listens at", "The same goes for", dead, alsoDead).has(t, stageTopic, Unknown)
	diagnose(t, brokers(c.Brokers[0], otherCluster(t)), "").failsOnly(t, stageBootstrap, "different clusters", "cluster other")
}

// nameServer resolves broker.test to 127.0.0.1, and nothing else.
func nameServer() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			packet := make([]byte, 2048)
			n, _ := server.Read(packet)
			var message dnsmessage.Message
			if n < 2 || message.Unpack(packet[2:n]) != nil {
				return
			}
			message.Response, message.Authoritative, message.Additionals = true, true, nil
			switch asked := message.Questions[0]; {
			case asked.Name.String() != "broker.test.":
				message.RCode = dnsmessage.RCodeNameError
			case asked.Type == dnsmessage.TypeA:
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: asked.Name, Class: asked.Class},
					Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			reply, _ := message.Pack()
			_, _ = server.Write(append([]byte{0, byte(len(reply))}, reply...))
		}()
		return client, nil
	}}
}

func TestNames(t *testing.T) {
	c := simulate(t)
	_, port, _ := net.SplitHostPort(c.Brokers[0])
	options := Options{Limit: time.Minute, Resolver: nameServer()}
	diagnoseWith(t, brokers("broker.test:"+port), options).atWorst(t, Passed).has(t, stageDNS, Passed, "resolves to 127.0.0.1")

	inside := brokers("inside.test:" + port)
	diagnoseWith(t, inside, options).failsOnly(t, stageDNS, "inside.test does not resolve")
	inside.Kafka.Dial = redirect(map[string]string{"inside.test:" + port: c.Brokers[0]})
	diagnoseWith(t, inside, options).atWorst(t, Passed).has(t, stageTCP, Passed, "by way of "+c.Brokers[0])
}

func TestWhatIsNotKafka(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	// This server waits for the end of a line, so the Kafka stage takes all of its time.
	diagnoseWith(t, brokers(web.Listener.Addr().String()), Options{}).failsOnly(t, stageKafka, "is an HTTP server")

	server, _, _ := strings.Cut(simulate(t).ZooKeeper, "/")
	diagnose(t, brokers(server), "").failsOnly(t, stageKafka, "is ZooKeeper", "-z "+server+"/kafka")

	diagnose(t, brokers(serve(t, func(net.Conn) {})), "").failsOnly(t, stageKafka, "closes it without an answer", "port-forward")
	ssh := serve(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "SSH-2.0-OpenSSH\r\n")
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
	})
	diagnose(t, brokers(ssh), "").failsOnly(t, stageKafka, "not a Kafka broker", "SSH-2.0")
}

func TestEndsInTimeWhateverHangs(t *testing.T) {
	untilCancelled := func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	mute := func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, server) }()
		return client, nil
	}
	deafToContexts := func(context.Context, string, string) (net.Conn, error) {
		time.Sleep(time.Minute)
		return nil, io.EOF
	}
	for name, test := range map[string]struct {
		dial              dialFunc
		stage             Stage
		broker, zooKeeper string
	}{
		"firewall":  {untilCancelled, stageTCP, "does not answer a connection", "does not answer a connection"},
		"frozen":    {mute, stageKafka, "accepts a connection, but does not answer", "grants no ZooKeeper session"},
		"dial hook": {deafToContexts, stageTime, "did not finish within 5.0 s", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				settings := zooKeeper("zk.test:2181", "broker.test:9092")
				settings.Kafka.Dial, settings.ZooKeeper.Dial = test.dial, test.dial
				start := time.Now()
				d := diagnoseWith(t, settings, Options{Topic: "orders"}).has(t, test.stage, Failed, test.broker)
				if test.zooKeeper != "" {
					d.has(t, stageZooKeeper, Failed, test.zooKeeper)
				}
				if took := time.Since(start); took >= 5*time.Second {
					t.Errorf("it took %v", took)
				}
				time.Sleep(time.Hour) // whatever is left after that fails the test
			})
		})
	}
}

func TestChecksComeWhileOthersHang(t *testing.T) {
	c := simulate(t)
	settings := brokers(c.Brokers[0], serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var d outcome
	Run(ctx, settings, Options{Topic: "orders", Limit: time.Minute}, func(check Check) {
		if ctx.Err() == nil {
			d = append(d, check)
		}
		if check.Stage == stageISR {
			stop()
		}
	})
	d.atWorst(t, Passed).has(t, stageISR, Passed)
}

func TestShortSilenceProvesNothing(t *testing.T) {
	e := &diagnosis{stepTimeout: time.Hour}
	if check := e.timeoutVerdict(stageTCP.failed("No answer."), time.Now()); check.Status != Unknown {
		t.Errorf("%s: %s", check.Status, check)
	}
}
