package views

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/serde/registrytest"
)

// protobufFrame is schema id 7, and its first message.
const protobufFrame = "\x00\x00\x00\x00\x07\x00"

func withProtobufOrders(t *testing.T) (*sim.Cluster, config.Settings) {
	t.Helper()
	simulated, settings := workplace(t)
	settings.Registry.URL = registrytest.Start(t, registrytest.Schema{ID: 7, Subject: "orders-value", Type: "PROTOBUF",
		Text: `syntax = "proto3"; message Order { string state = 1; int64 cents = 2; }`})
	return simulated, settings
}

func TestTheRegistrysSubjectGivesASkeleton(t *testing.T) {
	t.Parallel()
	simulated, settings := withProtobufOrders(t)
	screen, _ := explore(t, settings)
	follow(screen, []string{"?▸ orders", "P", "?→ orders-", "tab f4", `?"cents": `, "?subject:orders-value",
		"down end left left", "=new", `?"state": "new"`, "enter", "?This writes", "y"})
	if got := readBack(t, simulated, 1)[0].Value; string(got) != protobufFrame+"\x0a\x03new" {
		t.Errorf("sent %x", got)
	}
}

func TestColumnsHistoryAndDifferenceOfProtobuf(t *testing.T) {
	t.Parallel()
	simulated, settings := withProtobufOrders(t)
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	for _, message := range []string{"\x0a\x03new\x10\x09", "\x0a\x04paid\x10\x09"} {
		r.write(&kgo.Record{Topic: "orders", Key: []byte("k"), Value: []byte(protobufFrame + message)})
	}
	screen, _ := explore(t, settings)
	follow(screen, []string{"?▸ orders", "m", `?"state":"paid"`, "enter", `?"cents": 9`, "down", "?.value.state", "C", "esc", "?k paid"})
	follow(screen, []string{"H", "?2 versions", `?.state "new" → "paid"`, "esc", "?› records"})
	follow(screen, []string{"==", "up", "==", "?.value.state", `?"new"`, `?"paid"`})
}
