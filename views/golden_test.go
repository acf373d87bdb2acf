package views

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kwhere/internal/config/configfile"
	"kwhere/themes"
	"kwhere/ui/uitest"
)

// TestMain shuts out the user's zone, clusters and terminal.
func TestMain(m *testing.M) {
	time.Local = time.UTC
	home, err := os.MkdirTemp("", "kwhere-views-")
	defer func() { _ = os.RemoveAll(home) }()
	for name, value := range map[string]string{"XDG_CONFIG_HOME": home, "TERM": "xterm-256color", "COLORTERM": "truecolor", "NO_COLOR": ""} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// A frame is a screen of the still cluster. Its steps lead there from the frame before it in its trip.
type frame struct {
	name  string
	steps []string
}

var trips = map[string][]frame{
	"topics": {
		{"topics", []string{"?connect"}},
		{"partitions-long", []string{"enter", "?nobody"}},
		{"partitions", []string{"esc j enter", "?号機"}},
		{"configs", []string{"c", "?retention.ms"}},
		{"help", []string{"esc f1"}},
		{"prompt", []string{"esc", "=:pay"}},
		{"grow", []string{"esc +", "=6", "enter", "?on cluster"}},
		{"delete", []string{"esc 1 g D", "?on cluster"}},
		{"new-topic", []string{"esc N"}},
		{"moves", []string{"esc W", "?nothing is moving"}},
	},
	"records": {
		{"records", []string{"?orders", ":orders", "m", "?注文-49"}},
		{"record", []string{"enter"}},
		{"search", []string{"esc /", "=\"id\":29", "enter", "?searched in"}},
		{"trace", []string{"t", "?byte"}},
		{"walk", []string{"w", "?steps"}},
		{"audit", []string{"1", ":orders", "A", "?read at"}},
		{"audit-keys", []string{"]"}},
		{"audit-partitions", []string{"]"}},
		{"audit-batching", []string{"]"}},
	},
	"produce": {
		{"produce", []string{"?orders", ":orders", "P", "?→ orders-", "=注文-42", "tab", `={"都市":"東京"}`}},
		{"produce-held", []string{"ctrl+g enter y", "?1 queued"}},
		{"produce-settings", []string{"ctrl+s"}},
		{"produce-long", []string{"esc esc 1 g P", "?no key", "=注文-7"}},
	},
	"groups": {
		{"groups", []string{"2", "?Stable"}},
		{"group-long", []string{"enter", "?orders-0"}},
		{"group", []string{"esc j enter", "?号機"}},
		{"members", []string{"]"}},
		{"rebalances", []string{"r", "?rebalances known"}},
	},
	"cluster": {
		{"brokers", []string{"3", "?controller 3"}},
		{"zookeeper", []string{"4", "?is the controller"}},
		{"acls", []string{"6", "?請求書"}},
		{"doctor", []string{"1", ":" + longTopic, "d", "?checked"}},
		{"clusters", []string{"0"}},
		{"new-cluster", []string{"N"}},
	},
	"disk": {
		{"disk", []string{"5", "?leader", "=/orders", "enter"}},
		{"segments", []string{"enter", "?0.log"}},
		{"batches", []string{"enter", "?LATEST"}},
		{"batch", []string{"enter", "?注文"}},
		{"batch-bytes", []string{"]"}},
		{"index", []string{"esc ]", "?ENTRY"}},
		{"verify", []string{"v", "?no damage found"}},
	},
}

// unsteady is what differs from run to run, and what stands for it in a golden frame.
var unsteady = []struct {
	pattern *regexp.Regexp
	mask    string
}{
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "127.0.0.1:#####"},
	{regexp.MustCompile(`(?:─+ )?\S*(/broker-\d\S*)(?: ─+)?`), "#$1"},
	{regexp.MustCompile(`\b(in|changed) [\d.]+ (ms|s|min)\b *`), "$1 # "},
	{regexp.MustCompile(`checked (just now|\d+ s ago)`), "checked #"},
	{regexp.MustCompile(`\b\d{4} d\b`), "#### d"},
	{regexp.MustCompile(`(?m)(read at |^ +)\d\d:\d\d:\d\d(\.\d{3})?`), "$1##:##:##"},
	{regexp.MustCompile(`(__consumer_offsets .*  |  11  |33 partitions · )\b[\d.]{3,4} KiB`), "$1# KiB"}, // sizes that count that topic
	{regexp.MustCompile(`([-…])[0-9a-f]{12,}\b`), "$1#"},                                                 // the end of a member's id
	{regexp.MustCompile(`(\b30|#### d) +▇+ *`), "$1 # "},                                                 // a trend
	{regexp.MustCompile(`(?m) +(-+|━+)$`), " #"},                                                         // lanes
	{regexp.MustCompile(`(?m)^.*  now$`), " # now"},                                                      // their axis
}

func steady(screen string) string {
	for _, u := range unsteady {
		screen = u.pattern.ReplaceAllString(screen, u.mask)
	}
	return screen
}

func TestGoldenFrames(t *testing.T) {
	t.Parallel()
	settings := stillCluster(t)
	saved := configfile.Cluster{Name: "production-eu-west-1", Brokers: "kafka-0.example.com:9093,kafka-1.example.com:9093", ReadOnly: true, Color: "red"}
	check(t, configfile.Add(saved))
	t.Cleanup(func() { check(t, configfile.Remove(saved.Name)) })
	for name, trip := range trips {
		for _, size := range [][2]int{{80, 24}, {160, 48}} {
			folder := fmt.Sprintf("%dx%d", size[0], size[1])
			t.Run(name+"-"+folder, func(t *testing.T) {
				t.Parallel()
				screen, x := explore(t, settings)
				defer func() {
					x.Leave(func() {})
					if strings.Contains(screen.Screen(), "no broker has confirmed") {
						screen.Press("d") // or the held record would be sent
					}
				}()
				screen.Resize(size[0], size[1])
				for _, f := range trip {
					follow(screen, f.steps)
					awaitGolden(t, screen, filepath.Join("testdata", "frames", folder, f.name+".txt"), func() string {
						screen.Resize(size[0]+1, size[1]) // columns forget what they held before
						screen.Resize(size[0], size[1])
						return steady(screen.Screen())
					})
					if f.name == "partitions-long" && size[0] == 80 {
						awaitColours(t, screen, x)
					}
				}
			})
		}
	}
}

// awaitColours holds the look of each theme. cat shows these frames.
func awaitColours(t *testing.T, screen *uitest.Driver, x *Explorer) {
	for _, name := range themes.Names("") {
		goTo(screen, "theme "+name)
		awaitGolden(t, screen, filepath.Join("testdata", "frames", "themes", name+".ansi"), func() string { return x.shell.View() + "\n" })
	}
}

func awaitGolden(t *testing.T, screen *uitest.Driver, path string, frame func() string) {
	t.Helper()
	if *update {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(settled(screen, frame)), 0o644))
		return
	}
	golden, err := os.ReadFile(path)
	check(t, err)
	var last string
	defer func() {
		if last != string(golden) {
			t.Logf("(-golden +shown)\n%s", cmp.Diff(strings.Split(string(golden), "\n"), strings.Split(last, "\n")))
		}
	}()
	screen.WaitUntil(path+", which -update rewrites", func(string) bool {
		last = frame()
		return last == string(golden)
	})
}

// settled returns the frame once it has stood still for longer than a poll takes.
func settled(screen *uitest.Driver, frame func() string) (last string) {
	var since time.Time
	screen.WaitUntil("a frame that stands still", func(string) bool {
		if now := frame(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > 3*time.Second
	})
	return last
}
