package views

import (
	"bytes"
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/internal/config/userstate"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui/uitest"
)

const shopPayments = "prod.eu-west-1.shop.payments.events.v1"

func pod(name string) string {
	return "consumer-invoices-7d9f8b6c5d-" + name + "-StreamThread-1-consumer"
}

// shopCluster has 36 topics whose names differ in the middle, and a group whose three pods were replaced in turn.
func shopCluster(t *testing.T) config.Settings {
	simulated, settings := simulate(t, sim.Options{ConsumerOffsets: true})
	for _, place := range []string{"prod.eu-west-1", "prod.us-east-1", "staging.eu-west-1"} {
		for name := range strings.FieldsSeq("shop.orders shop.payments shop.shipments crm.customers crm.consents billing.invoices") {
			for _, kind := range []string{"events.v1", "events.v1.dlq"} {
				check(t, simulated.CreateTopic(place+"."+name+"."+kind, 6, nil))
			}
		}
	}
	members := []string{pod("b4wq7"), pod("m8v1z"), pod("x2k4q")}
	generation := func(at time.Time) sim.Generation {
		owners := map[string][]int32{}
		for partition := range 6 {
			member := members[partition*len(members)/6]
			owners[member] = append(owners[member], int32(partition))
		}
		return sim.Generation{At: at, Owners: owners}
	}
	past := []sim.Generation{generation(longAgo.Add(-72 * time.Hour))}
	for i, name := range []string{"z1n5c", "z2r9t", "z3h6d"} {
		members = members[1:]
		past = append(past, generation(longAgo.Add(time.Duration(i)*time.Minute)))
		members = append(members, pod(name))
		past = append(past, generation(longAgo.Add(time.Duration(i)*time.Minute+2*time.Second)))
	}
	check(t, simulated.ContinuePast(t.Context(), "invoices", shopPayments, past, func(context.Context) error {
		for _, member := range members {
			joinGroup(t, simulated, member, kgo.ConsumerGroup("invoices"), kgo.ConsumeTopics(shopPayments))
		}
		return nil
	}))
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	awaitStable(t, client, "invoices")
	return settings
}

func TestGoldenFramesOfLongNames(t *testing.T) {
	t.Parallel()
	screen, x := explore(t, shopCluster(t))
	for _, f := range []frame{
		{"topics-alike", []string{"?invoices", "j j"}},
		{"topics-folded", []string{"z"}},
		{"broker-partitions", []string{"3", "?controller 3", "enter", "=/payments", "enter"}},
		{"rebalances-rolling", []string{"2", "?Stable", "r", "?7 rebalances known", "j"}},
		{"who-had-what", []string{"enter"}},
	} {
		follow(screen, f.steps)
		awaitGolden(t, screen, filepath.Join("testdata", "frames", "80x24", f.name+".txt"), func() string {
			if x.shell.Top().Title() == "rebalances" {
				x.shell.Top().Update(longAgo.Add(time.Hour))
			}
			screen.Resize(81, 24)
			screen.Resize(80, 24)
			return mask(screen.Screen())
		})
	}
}

func TestJourneyThroughARollingRestart(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, shopCluster(t))
	j := &journey{Driver: screen}
	j.press("2")
	j.WaitFor("▸ invoices")
	j.press("r")
	shown := j.WaitFor("7 rebalances known", "event by event")
	letters := map[string]string{}
	for _, entry := range regexp.MustCompile(`  (\w) consumer\S*-7d9f8b6c5d-(\w{5})`).FindAllStringSubmatch(shown, -1) {
		letters[entry[2]] = entry[1]
	}
	// Each owner of partition 2 shows, though the restart took two minutes and the time before it three days.
	lane := " 2  " + letters["m8v1z"] + "+" + letters["x2k4q"] + "+" + letters["z1n5c"] + "+" + letters["z2r9t"] + "+\n"
	if len(letters) != 6 || !regexp.MustCompile(lane).MatchString(shown) {
		t.Errorf("the legend or the lanes lack a member:\n%s", shown)
	}
	j.press("j enter")
	j.WaitFor(pod("x2k4q")+" had 0-1 · left", pod("z1n5c")+" had 2-3 · has 0-2", pod("z2r9t")+" had 4-5 · has 3-5")
	if j.keys > 4 {
		t.Errorf("it took %d keys, and used to take 4", j.keys)
	}
}

func TestJourneyFromALaggingPartitionToTheRecordAtItsCommit(t *testing.T) {
	j := startJourney(t, 1)
	follow(j.Driver, []string{"?warehouse", ":warehouse (group)", "?warehouse-1", "j j"})
	row := regexp.MustCompile(`▸ +2 .* warehouse-\d +(?:127\S+ +)?(\d+) +\d+ +(?:! )?[1-9]`)
	commit := row.FindStringSubmatch(j.WaitUntil("the lag of partition 2", row.MatchString))[1]
	j.press("m")
	j.WaitFor("inventory-2 offset " + commit)
}

func TestAFoldListsItsTopicsAndIsNoTopicItself(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	for _, name := range []string{"orders", "prod.shop.carts", "prod.shop.refunds"} {
		check(t, simulated.CreateTopic(name, 2, nil))
	}
	check(t, simulated.SetLeader("prod.shop.refunds", 1, sim.NoLeader))
	screen, _ := explore(t, settings)
	follow(screen, []string{"?▸ prod.shop.refunds", "z", "?▸ prod.shop.* (2) 4 3", "D"})
	if shown := screen.Screen(); strings.Contains(shown, "Delete") || !strings.Contains(shown, "1 offline") {
		t.Error(shown)
	}
	follow(screen, []string{"enter", "?start with prod.shop.", "?prod.shop.carts"})
	screen.WaitGone("orders")
	follow(screen, []string{"esc z", "?▸ prod.shop.refunds"})
}

func TestOneKeyOpensWhatARowNames(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDemo(t)
	follow(screen, []string{
		"3", "?4 unknown down", "G", "?1 offline: audit_log", "enter", "?▸ audit_log-3 down", "j enter", "?─ audit_log-2 ─",
		"b", "?broker 3 ·", "?▸ audit_log-2 leader",
		"3 g enter", "=/inventory-4", "enter enter", "?─ inventory-4 ─", "?warehouse committed", "enter", "?─ inventory-4 · ",
		"b", "?▸ inventory-4 leader", "esc esc @", "?inventory-4",
		"1", ":inventory", "A", "?read at", "] ] j j enter", "?─ inventory-2 ─", "?warehouse committed", "@", "?inventory-2 offset",
		"o", "?─ inventory-2 ─",
		"1", ":orders", "t", "=order-42", "enter", "?is in orders-0", "?billing", "?r again", "?· byte",
		"p", "?─ orders-0 ─", "esc m", "?orders-0 offset",
		"1", ":sandbox", "P", "?→ sandbox-", "=order-42", "enter", "?0 acked linger over", "esc m", "?sandbox-0 offset 0",
		"4", "?is the controller", "=/ids/2", "enter o", "?broker 2 ·",
		"5", "?▸ audit_log-0", "o", "?─ audit_log-0 ─", "esc b", "?▸ audit_log-0",
		"6", "?User:reports", "=/payments", "enter enter", "?payments · 3 partitions",
		"2", ":billing (group)", "?billing-2", "] j enter", "?[partitions]", "?· b billing-2",
		"r", "?partitions moved", "p", "?[partitions]",
	})
}

// clipboardOf opens the explorer, and returns a function that gives what was last copied.
func clipboardOf(t *testing.T, settings config.Settings) (*uitest.Driver, *Explorer, func() string) {
	var terminal bytes.Buffer
	theme, err := themes.Load(themes.Dark, "")
	check(t, err)
	x, err := newExplorer(t.Context(), settings, theme, &terminal)
	check(t, err)
	t.Cleanup(x.close)
	return uitest.New(t, x.shell), x, func() string {
		defer terminal.Reset()
		text, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(strings.TrimPrefix(terminal.String(), "\x1b]52;c;"), "\a"))
		check(t, err)
		return string(text)
	}
}

func TestARowATableAndItsCommandLeaveTheScreen(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 3, nil))
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	const group = "-it's $(odd)"
	check(t, client.SetCommits(t.Context(), group, kafka.Offsets{ordersAt(0): 0, ordersAt(1): 12345, ordersAt(2): 0}))
	screen, x, copied := clipboardOf(t, settings)
	want := func(keys, text string) {
		t.Helper()
		screen.Press(strings.Split(keys, ",")...)
		if got := copied(); got != text {
			t.Errorf("%s copied\n%s\nand not\n%s", keys, got, text)
		}
	}
	showGroup(x, group)
	screen.WaitFor("! past end", "3 3 1 2")
	want("j,y", ""+
		"    PART  LEADER  ISR    OWNER   COMMITTED  END         LAG  NOTE\n"+
		"orders-1       2  2 3 1  nobody     12,345    0  ! past end  past end\n")
	want("Y", "orders-1")
	want(" , ,ctrl+e,v", "PART,LEADER,ISR,OWNER,COMMITTED,END,LAG,NOTE\n"+
		"orders-1,2,2 3 1,nobody,12345,0,! past end,past end\norders-2,3,3 1 2,nobody,0,0,0,\n")
	want("ctrl+e,c", "kwhere -z "+simulated.ZooKeeper+` owners -- '-it'\''s $(odd)'`)

	follow(screen, []string{"2", "?Empty"})
	path := filepath.Join(t.TempDir(), "groups.csv")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	follow(screen, []string{"ctrl+e s ctrl+u", "=" + path, "enter", "?Overwrite?", "y", "?saved"})
	if saved, _ := os.ReadFile(path); !strings.Contains(string(saved), "\n'"+group+",") {
		t.Errorf("a spreadsheet would run this:\n%s", saved)
	}
}

func TestPromptsAndFieldsRememberAcrossRuns(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	settings.State = userstate.Folder(t.TempDir())
	for _, name := range []string{"clicks", "orders"} {
		check(t, simulated.CreateTopic(name, 1, nil))
	}
	screen, x := explore(t, settings)
	follow(screen, []string{"?orders", "=/ord", "enter esc", ":clicks", ":orde", "t", "=order-42", "enter", "?No record"})
	x.close()

	screen, _ = explore(t, settings)
	follow(screen, []string{"?orders", "/ up", "?/ord · 1 of 2", "esc"})
	screen.Press(":")
	follow(screen, []string{"?↑ history", "up", "?: orders", "up", "?: clicks", "down enter", "?orders · 1 partition"})
	follow(screen, []string{"t", "=draft", "up", "?key order-42", "down", "?key draft", "down", "?▸ format"})

	for id, want := range map[string]int{sim.ClusterID: 2, "another, through the same port": 0} {
		typed := userstate.NewTyped(settings.State, func() userstate.Cluster { return userstate.Cluster{Name: settings.Name, ID: id} })
		if got, err := typed.Recall("go to"); err != nil || len(got) != want {
			t.Errorf("%s recalls %q, %v", id, got, err)
		}
	}
}

func TestAResetStartsWithThePartitionUnderTheCursor(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.count(30)
	client := kafka.NewClient(kafka.Config{Brokers: r.sim.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "events"}: 3, {Topic: "events", Partition: 1}: 7}))
	showGroup(r.explorer, "g")
	follow(r.Driver, []string{"?reads events", "j R", "?partitions 1", "=earliest", "enter"})
	if shown := r.WaitFor("7 → 0"); strings.Contains(shown, "3 → 0") {
		t.Error(shown)
	}
	follow(r.Driver, []string{"esc R", "?partitions 1", "=earliest", "ctrl+a", "?partitions all", "enter", "?7 → 0", "?3 → 0"})
}

func TestAChrootThatWasFoundIsSaved(t *testing.T) {
	simulated, _ := simulate(t, sim.Options{})
	screen, _ := exploreNothing(t, config.Flags{})
	screen.Press("N")
	fillInCluster(t, screen, "name", "prod")
	fillInCluster(t, screen, "zookeeper", strings.TrimSuffix(simulated.ZooKeeper, "/kafka"))
	screen.Press("enter")
	shown := screen.WaitFor("3 brokers · zk /kafka")
	file, err := configfile.Load()
	if err != nil || file.Clusters[0].ZooKeeper != simulated.ZooKeeper || strings.Contains(shown, "(found)") {
		t.Errorf("%v\n%s", err, shown)
	}
}
