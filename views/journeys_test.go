package views

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/porttest"
	"kwhere/kafka"
	"kwhere/ui/uitest"
)

// journey is a newcomer's way through the demo. It counts the keys, but not the text of keys and values.
type journey struct {
	*uitest.Driver
	keys int
}

func startJourney(t *testing.T, maxKeys int) *journey {
	t.Parallel()
	screen, x := exploreDemo(t)
	x.tour.on = true
	j := &journey{Driver: screen}
	t.Cleanup(func() {
		if j.keys > maxKeys {
			t.Errorf("it took %d keys, and used to take %d", j.keys, maxKeys)
		}
	})
	return j
}

func (j *journey) press(keys string) {
	j.keys += len(strings.Fields(keys))
	j.Press(strings.Fields(keys)...)
}

// find opens a topic by the start of its name.
func (j *journey) find(start string) {
	j.keys += 2 + utf8.RuneCountInString(start)
	goTo(j.Driver, start)
}

func TestJourneyToTheOwnerOfAPartition(t *testing.T) {
	j := startJourney(t, 4)
	j.WaitFor("try: enter on orders")
	j.press("j j j enter")
	j.WaitFor("ISR", "LAG", "3 3 3 2 1 3 2 1", "billing billing-2", "fraud-check fraud-check-1")
	j.Press("ctrl+x")
	j.WaitGone("try:")
}

func TestJourneyOfAKeyedRecordToItsByteAndItsConsumer(t *testing.T) {
	j := startJourney(t, 10)
	j.find("sand")
	j.press("P")
	j.WaitFor("try: type the key", "→ sandbox-")
	j.Type("order-42")
	j.press("enter")
	j.WaitFor("linger over, acked", "0 acked linger over", "try: esc, then t")
	j.press("esc t")
	j.WaitFor("sandbox-0 at offset 0", "byte 0", "sandbox-reader", "passed by")
}

func TestJourneyOfKeylessRecordsUnderTwoPartitioners(t *testing.T) {
	j := startJourney(t, 12)
	j.find("sand")
	j.press("P")
	j.WaitFor("→ sandbox-")
	j.press("ctrl+r enter")
	j.WaitUntil("ten records over all six partitions", func(shown string) bool {
		return strings.Contains(shown, "10 acked") && strings.Count(shown, "last: ") == 6
	})
	j.press("ctrl+p ctrl+r enter")
	j.WaitFor("20 acked", "murmur2-sticky", " 10 last: linger over")
}

func TestTipsOfferOnlyWhatTheScreenCanDo(t *testing.T) {
	j := startJourney(t, 0)
	goTo(j.Driver, "audit_log")
	j.WaitFor("no group reads it", "try: P sends a record by hand, m reads records, esc goes back")
	goTo(j.Driver, "sandbox")
	j.Press("t")
	j.Type("absent")
	j.Press("enter")
	if shown := j.WaitFor("No record has key absent: sandbox is empty"); strings.Contains(shown, "try:") {
		t.Errorf("there is no record to walk to:\n%s", shown)
	}
}

func TestJourneyToWhatARebalanceMoved(t *testing.T) {
	j := startJourney(t, 4)
	j.WaitFor("analytics", "billing") // the cursor stays on the first group that is listed
	j.press("2")
	j.WaitFor("▸ analytics", "billing")
	j.press("j enter r")
	j.WaitFor("billing-3 left", "partitions moved")
}

func TestJourneyToFindAKeyEditItAndSendItAgain(t *testing.T) {
	j := startJourney(t, 10)
	j.press("j j j t")
	j.Type("order-42")
	j.press("enter")
	j.WaitFor("The newest record with key order-42 is in orders-0", "· byte", "r again")
	j.press("e")
	j.WaitFor("a copy of offset", "→ orders-0")
	j.press("ctrl+u")
	j.Type(`{"state":"refunded"}`)
	j.press("enter")
	j.WaitFor("acked linger over") // in its row, which the totals run ahead of
	j.press("esc t")
	j.WaitFor("is in orders-0", `{"state":"refunded"}`)
}

// The command line's tests have the mistyped topic and flag.
func TestAMistypedSettingIsExplainedWithoutAKey(t *testing.T) {
	t.Parallel()
	host := config.Settings{SecurityProtocol: "PLAINTEXT", Kafka: kafka.Config{Brokers: []string{porttest.Closed(t)}}}

	_, chroot := simulate(t, sim.Options{})
	chroot.ZooKeeper.Connect = strings.Replace(chroot.ZooKeeper.Connect, "/kafka", "/kafak", 1)

	guarded := brokerWithTopic(t, "guarded", kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "alice", "hunter2"))
	password := config.Settings{SecurityProtocol: "SASL_PLAINTEXT",
		Kafka: kafka.Config{Brokers: []string{guarded}, SASL: kafka.ScramSHA512("alice", "hunter3")}}

	for _, mistake := range []struct {
		settings config.Settings
		phrases  []string
	}{
		{host, []string{"no broker answers", "Nothing listens at", "Check the port"}},
		{chroot, []string{"zk wrong chroot", "/kafak", "/kafka"}},
		{password, []string{"login refused", "refuses the user name or password"}},
	} {
		screen, _ := explore(t, mistake.settings)
		screen.WaitFor(mistake.phrases...)
	}
}
