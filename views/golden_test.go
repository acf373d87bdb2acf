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

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/themes"
	"kwhere/ui/uitest"
)

// TestMain keeps the user's time zone, saved clusters and terminal settings out of the tests.
func TestMain(m *testing.M) {
	time.Local = time.UTC
	home, err := os.MkdirTemp("", "kwhere-views-")
	defer func() { _ = os.RemoveAll(home) }()
	for name, value := range map[string]string{"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home + "/state", "TERM": "xterm-256color",
		"COLORTERM": "truecolor", "NO_COLOR": "", "KWHERE_HISTORY": "", "KWHERE_MESSAGES": ""} {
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

// Each trip has a cluster and an explorer of its own.
var trips = map[string][]frame{
	"topics": {
		{"topics", []string{"?conne"}},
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
		{"trace", []string{"t", "?· byte"}},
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
		{"produce-pane", []string{"tab", `={"n":{seq},"cart":{"id":"c-1","items":[{"sku":"東京-7","count":2,"tags":["a","b"]}]}}`,
			"f2 down"}},
		{"produce-burst", []string{"ctrl+r"}},
		{"produce-topic", []string{"esc shift+tab shift+tab ctrl+u", "=o"}},
		{"produce-load", []string{"esc ctrl+l", "=testdata/frames/8"}},
	},
	// A trend gains a column at each poll, so these two frames are reached after about twelve seconds.
	"groups": {
		{"groups", []string{"2", "?Stable"}},
	},
	"idle-group": {
		{"group-long", []string{"2", "?Stable", "enter", "?last 60 s", "?orders-0 --", "?steady"}},
	},
	"group": {
		{"group", []string{"2", "?Stable", "j enter", "?号機", "?last commit"}},
		{"members", []string{"]"}},
		{"rebalances", []string{"r", "?rebalances known"}},
		{"rebalances-past", nil},
	},
	"cluster": {
		{"brokers", []string{"3", "?controller 3"}},
		{"zookeeper", []string{"4", "?is the controller"}},
		{"acls", []string{"6", "?請求書"}},
		{"doctor", []string{"1", ":" + longTopic, "d", "?checked"}},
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

// clocks has the time at which a frame is drawn, where the present would give a picture that keeps moving.
var clocks = map[string]time.Time{
	"rebalances-past": longAgo.Add(90 * time.Minute),
	"group-long":      time.Now().AddDate(0, 2, 0), // long after the last poll, so that its lanes say "not seen"
}

// masks has what differs from run to run, and what stands for it in a golden frame.
var masks = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "127.0.0.1:#####"},
	{regexp.MustCompile(`(?:─+ )?\S*(/broker-\d\S*)(?: ─+)?`), "#$1"},
	{regexp.MustCompile(`\b(in|changed) [\d.]+ (ms|s|min)\b *`), "$1 # "},
	{regexp.MustCompile(`checked (just now|\d+ s ago)`), "checked #"},
	{regexp.MustCompile(`\b\d{4} d\b`), "#### d"},
	{regexp.MustCompile(`read at \d\d:\d\d:\d\d`), "read at ##:##:##"},
	// The age of a group's last commit, in its column and on its rule.
	{regexp.MustCompile(`─+ last commit [\d.]+ \w+ ago`), "─ last commit # ago"},
	{regexp.MustCompile(`  +[\d.]+ (s|min) ago  `), "  # ago  "},
	// When the console sent a record.
	{regexp.MustCompile(`(?m)^( +)\d\d:\d\d:\d\d(?:\.\d{3})?(  注文)`), "$1##:##:##$2"},
	// Sizes that include __consumer_offsets.
	{regexp.MustCompile(`(__consumer_offsets .*  |  11  |33 partitions · )\b[\d.]{3,4} KiB`), "$1# KiB"},
	// The end of a member's id.
	{regexp.MustCompile(`([^-]-|…)[0-9a-f]{12,}\b`), "$1#"},
	// The start of an axis that ends in the present. In January it lies in another year, and is written so.
	{regexp.MustCompile(`(?m)^( +)(?:\w{3} .\d \d\d:\d\d:\d\d |\d{4}-\d\d-\d\d \d\d:\d\d)( +now)$`), "$1### ## ##:##:## $2"},
	// A column of the lanes lasts for hours, and now and then the polls fall on both sides of its start.
	{regexp.MustCompile(`(?m) ━━$`), "  ━"},
}

func mask(screen string) string {
	for _, m := range masks {
		screen = m.pattern.ReplaceAllString(screen, m.replacement)
	}
	return screen
}

type screenSize struct{ width, height int }

func (s screenSize) String() string { return fmt.Sprintf("%dx%d", s.width, s.height) }

var goldenSizes = []screenSize{{80, 24}, {160, 48}}

func TestGoldenFrames(t *testing.T) {
	t.Parallel()
	for name, trip := range trips {
		for _, size := range goldenSizes {
			t.Run(name+"-"+size.String(), func(t *testing.T) {
				t.Parallel()
				takeTrip(t, trip, size)
			})
		}
	}
}

// This trip needs a config file, whose place is set for the whole process. So it is not parallel.
func TestGoldenFramesOfSavedClusters(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	check(t, configfile.Add(configfile.Cluster{
		Name: "production-eu-west-1", Brokers: "kafka-0.example.com:9093,kafka-1.example.com:9093", ReadOnly: true, Color: "red",
	}))
	trip := []frame{{"clusters", []string{"?orders", "0"}}, {"new-cluster", []string{"N"}}}
	for _, size := range goldenSizes {
		t.Run(size.String(), func(t *testing.T) { takeTrip(t, trip, size) })
	}
}

func takeTrip(t *testing.T, trip []frame, size screenSize) {
	takeTripOn(t, stillCluster(t), trip, size)
}

func takeTripOn(t *testing.T, settings config.Settings, trip []frame, size screenSize) {
	screen, x := explore(t, settings)
	defer func() {
		x.Leave(func() {})
		if strings.Contains(screen.Screen(), "no broker has confirmed") {
			screen.Press("d") // discards the held record, which closing would wait to send
		}
	}()
	screen.Resize(size.width, size.height)
	for _, f := range trip {
		follow(screen, f.steps)
		awaitGolden(t, screen, filepath.Join("testdata", "frames", size.String(), f.name+".txt"), func() string {
			if now, fixed := clocks[f.name]; fixed {
				x.shell.Top().Update(now)
			}
			screen.Resize(size.width+1, size.height) // columns forget the widths that they had before
			screen.Resize(size.width, size.height)
			return mask(screen.Screen())
		})
		if f.name == "partitions-long" && size.width == 80 {
			awaitColours(t, screen, x)
		}
	}
}

// awaitColours checks one frame in each theme. To see these frames, print them with cat.
func awaitColours(t *testing.T, screen *uitest.Driver, x *Explorer) {
	for _, name := range themes.Names("") {
		goTo(screen, "theme "+name)
		awaitGolden(t, screen, filepath.Join("testdata", "frames", "themes", name+".ansi"), func() string { return x.shell.View() + "\n" })
	}
}

// betweenLooks keeps a long wait from using a whole core to draw frames.
const betweenLooks = 40 * time.Millisecond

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
		if last != string(golden) {
			time.Sleep(betweenLooks)
		}
		return last == string(golden)
	})
}

// settled returns the frame once it has stood still for longer than a poll takes.
func settled(screen *uitest.Driver, frame func() string) (last string) {
	var since time.Time
	screen.WaitUntil("a frame that stands still", func(string) bool {
		time.Sleep(betweenLooks)
		if now := frame(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > 3*time.Second
	})
	return last
}
