package main

import (
	"encoding/xml"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"

	"kwhere/themes"
)

// screenOf is what a terminal shows for some lines.
func screenOf(width int, lines ...string) grid {
	emulator := vt.NewEmulator(width, len(lines))
	_, _ = emulator.WriteString(strings.Join(lines, "\r\n"))
	screen := make(grid, len(lines))
	for y := range screen {
		screen[y] = make([]uv.Cell, width)
		for x := range width {
			screen[y][x] = *emulator.CellAt(x, y)
		}
	}
	return screen
}

func expectInPicture(t *testing.T, frames []grid, parts ...string) string {
	t.Helper()
	svg := picture(frames, paletteFor(themes.Light), "title")
	if err := xml.Unmarshal(svg, new(struct{})); err != nil {
		t.Errorf("%v in\n%s", err, svg)
	}
	for _, part := range parts {
		if !strings.Contains(string(svg), part) {
			t.Errorf("no %s in\n%s", part, svg)
		}
	}
	return string(svg)
}

func TestCellsAreDrawnInTheirPlaces(t *testing.T) {
	for line, parts := range map[string][]string{
		"a <b  c":                 {`x="0" y="15" textLength="36">a &lt;b<`, `x="54" y="15" textLength="9">c<`},
		"用户-8":                    {`x="9" y="15">用<`, `x="27" y="15">户<`, `x="36" y="15" textLength="18">-8<`},
		"██▌▄":                    {`"M0 0H18V20H0z"`, `"M18 0H22.5V20H18z"`, `"M27 10H36V20H27z"`},
		"╭──┤":                    {`"M9 10.5Q4.5 10.5 4.5 20"`, `"M9 10.5H27"`, `"M27 10.5H31.5M31.5 0V20"`},
		"\x1b[1;7m用a":             {`.c0{fill:#1c2128;`, `class="c0" d="M0 0H27V20H0z"`, `{fill:#ffffff;font-weight:700}`},
		"\x1b[2;38;2;0;0;255mdim": {`{fill:#6666ff}`},
	} {
		expectInPicture(t, []grid{screenOf(10, line)}, parts...)
	}
}

func TestAnimationDrawsEachRowOnce(t *testing.T) {
	first, second := screenOf(10, "same", "one"), screenOf(10, "same", "two")
	svg := expectInPicture(t, []grid{first, first, first, second},
		"{0%{transform:translateY(-40px)}75%{transform:translateY(0px)}}", "play 400ms")
	if n := strings.Count(svg, ">same<"); n != 1 {
		t.Errorf("a row that never changes is drawn %d times", n)
	}
}

func TestNoPortOrPathOfTheMachineShows(t *testing.T) {
	const home = "/tmp/kw123"
	screen := screenOf(60,
		"127.0.0.1:44151 127.0.0.1:46627 offset 44151",
		`"port": 46627`,
		"── "+home+"/kwhere-sim-1-2/broker-3/orders-0 ─",
		"│ "+home+"/kwhere-sim-1-2/broker-1 · up  │")
	want := screenOf(60,
		"127.0.0.1:19092 127.0.0.1:19093 offset 44151",
		`"port": 19093`,
		"───────────── /var/lib/kafka/broker-3/orders-0 ─",
		"│ /var/lib/kafka/broker-1 · up             │")
	if err := anonymise([]grid{screen}, home); err != nil || screen.String() != want.String() {
		t.Errorf("got %v and\n%swant\n%s", err, screen, want)
	}
	if anonymise([]grid{screenOf(60, home+"/config.yaml")}, home) == nil {
		t.Error("another path was let through")
	}
}
