package views

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/config/userstate"
	"kwhere/internal/console/saved"
	"kwhere/internal/demo/sim"
)

// workplace is a cluster outside the demo, where the first send asks, with a state folder of its own.
func workplace(t *testing.T) (*sim.Cluster, config.Settings) {
	t.Helper()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 1, nil))
	settings.State, settings.Producer = userstate.Folder(t.TempDir()), map[string]string{"linger.ms": "0"}
	return cluster, settings
}

// journeyFromTopic starts a new explorer with the cursor on orders.
func journeyFromTopic(t *testing.T, settings config.Settings, maxKeys int) (*journey, *Explorer) {
	t.Helper()
	screen, x := explore(t, settings)
	screen.WaitFor("▸ orders")
	j := &journey{Driver: screen}
	t.Cleanup(func() {
		if j.keys > maxKeys {
			t.Errorf("it took %d keys, and used to take %d", j.keys, maxKeys)
		}
	})
	return j, x
}

// largeOrder is about 6 KB of compact JSON, with a number beyond 64 bits and braces that are not placeholders.
func largeOrder() string {
	var items []string
	for i := range 70 {
		items = append(items, fmt.Sprintf(`{"sku":"sku-%d","price":%d.10,"link":"/products/{uuid}/reviews","warehouse":"Zürich"}`, i, i))
	}
	return `{"total":123456789012345678901234567890,"items":[` + strings.Join(items, ",") + `],"orderId":"order-"}`
}

func writeValue(t *testing.T, cluster *sim.Cluster, value string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...))
	check(t, err)
	defer client.Close()
	check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("k"), Value: []byte(value)}).FirstErr())
}

func TestJourneyToSendYesterdaysMessageAgain(t *testing.T) {
	t.Parallel()
	cluster, settings := workplace(t)
	yesterday, x := journeyFromTopic(t, settings, 4)
	yesterday.press("P")
	yesterday.Type("order-42")
	yesterday.press("tab")
	yesterday.Paste(`{"state":"paid"}`)
	yesterday.press("enter y")
	yesterday.WaitFor("1 acked")
	x.shell.Close()

	j, _ := journeyFromTopic(t, settings, 3)
	j.press(". enter y")
	if got := readBack(t, cluster, 2)[1]; string(got.Key) != "order-42" || string(got.Value) != `{"state":"paid"}` {
		t.Errorf("sent %s %s", got.Key, got.Value)
	}

	later, _ := journeyFromTopic(t, settings, 2)
	later.press("P")
	later.WaitFor("↑ recalls what you sent before")
	later.press("up")
	later.WaitFor("▸ key order-42", `value {"state":"paid"}`)
	later.Press("esc")
	goTo(later.Driver, "history clear")
	later.Press("y")
	later.WaitFor("the history is cleared")
	later.Press("tab", "ctrl+u", "up")
	later.WaitGone("order-42")
}

func TestJourneyToSendTenVariationsOfALargeRecord(t *testing.T) {
	t.Parallel()
	cluster, settings := workplace(t)
	writeValue(t, cluster, largeOrder())
	j, x := journeyFromTopic(t, settings, 7)
	j.press("m")
	j.WaitFor(`k {"total"`)
	j.press("e")
	j.WaitFor(`2 "total": 123456789012345678901234567890,`, "sent as one line", "accumulator", "{!uuid} is sent as {uuid}")
	j.press("f3")
	j.Type("orderid")
	j.press("enter")
	j.Type("{seq}")
	j.WaitFor(`"orderId": "order-{seq}"`, "{seq}=1")
	j.press("ctrl+r enter y")
	j.WaitFor("10 acked")
	for i, r := range readBack(t, cluster, 11)[1:] {
		if want := strings.Replace(largeOrder(), "order-", fmt.Sprint("order-", i+1), 1); string(r.Value) != want {
			t.Errorf("variation %d is %s", i+1, r.Value)
		}
	}
	x.shell.Close()
	if _, err := os.Stat(filepath.Join(string(settings.State), "history", "console.json")); err == nil {
		t.Error("an edited record from the cluster is in the history")
	}
}

func TestJourneyToSendAFile(t *testing.T) {
	t.Parallel()
	cluster, settings := workplace(t)
	path := filepath.Join(t.TempDir(), "order.json")
	check(t, os.WriteFile(path, []byte(largeOrder()+"\n"), 0o600))
	j, _ := journeyFromTopic(t, settings, 5)
	j.press("P ctrl+l")
	j.Type(strings.TrimSuffix(path, ".json"))
	j.press("enter")
	j.WaitFor("the value is order.json")
	j.press("enter y")
	if got := readBack(t, cluster, 1)[0].Value; string(got) != largeOrder()+"\n" {
		t.Errorf("sent %s", got)
	}
}

func TestASavedMessageIsPickedAndSentToAnotherTopic(t *testing.T) {
	t.Setenv(saved.FolderVariable, t.TempDir())
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	check(t, cluster.CreateTopic("sandbox.eu.v1", 1, nil))
	screen.Press("shift+tab", "ctrl+u")
	screen.Type("sandbox.eu.v1")
	screen.Press("enter")
	screen.WaitFor("→ sandbox.eu.v1-0")
	screen.Type("id-{uuid}")
	screen.Press("ctrl+d")
	screen.Type("probe")
	screen.Press("enter")
	screen.WaitFor("saved as", "probe.yaml")
	screen.Press("ctrl+d", "enter")
	screen.WaitFor("Replace probe?")
	screen.Press("n", "ctrl+u", "ctrl+l")
	screen.WaitFor("▸ probe sandbox.eu.v1 id-{uuid}")
	screen.Press("enter", "shift+tab", "ctrl+u")
	screen.Type("ord")
	screen.WaitFor("▸ orders")
	screen.Press("enter")
	shown := regexp.MustCompile(`\{uuid\}=(\S+)`).FindStringSubmatch(screen.WaitFor("→ orders-", "{uuid}="))[1]
	screen.Press("enter")
	screen.WaitGone("{uuid}=" + shown)
	if got := readBack(t, cluster, 1)[0].Key; string(got) != "id-"+shown {
		t.Errorf("the preview had %s, and the key is %s", shown, got)
	}
}

func TestThePaneShowsErrorsAndASchemaGivesASkeleton(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	schema := filepath.Join(t.TempDir(), "o.avsc")
	check(t, os.WriteFile(schema, []byte(`{"type":"record","name":"O","fields":[{"name":"id","type":"long"}]}`), 0o600))
	screen.Press("tab", "ctrl+y")
	screen.Type(schema)
	screen.Press("enter")
	screen.WaitFor(`2 "id": 0`)
	screen.Press("down", "end", "backspace")
	screen.WaitFor("! line 3, column 1")
	screen.Type("{int:3..3}")
	screen.Press("ctrl+u", "ctrl+z", "enter")
	if got := readBack(t, cluster, 1)[0].Value; string(got) != "\x06" {
		t.Errorf("sent %x", got)
	}
}

func TestASteadyStreamLetsOtherWorkPassAndShowsOnEveryScreen(t *testing.T) {
	t.Parallel()
	screen, _, _ := openConsole(t, map[string]string{"linger.ms": "0"})
	screen.Press("ctrl+r", "shift+tab", "2", "0")
	screen.WaitFor("(until stopped)")
	screen.Press("enter")
	screen.WaitFor("20 a second")
	screen.WaitUntil("the tenth record or a later one", regexp.MustCompile(`\{"seq":\d\d+\}`).MatchString)
	screen.Press("ctrl+p")
	screen.WaitFor("murmur2-sticky", "→ orders-")
	screen.Press("esc", "esc")
	screen.WaitFor("sending 20 a second to orders")
	goTo(screen, "stop sending")
	screen.WaitGone("a second")
}
