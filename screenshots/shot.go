package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"kwhere/internal/dev/termtest"
)

const (
	// frameTime is the time between two looks at a scene that is filmed.
	frameTime = 100 * time.Millisecond
	// waitTimeout bounds each wait. A rebalance in the demo can be half a minute away.
	waitTimeout = 60 * time.Second
)

// shot is a scene in one size and theme.
type shot struct {
	scene
	columns, rows int
	theme, file   string
}

func (s shot) save(ctx context.Context, binary, path string) error {
	home, err := os.MkdirTemp("", "kw") // short, since screens show it
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	cmd := exec.CommandContext(ctx, binary, "demo", "--theme", s.theme)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "TZ=UTC", "LANG=C.UTF-8"}
	terminal, err := termtest.Start(cmd, s.columns, s.rows, termtest.Timeout(waitTimeout))
	if err != nil {
		return err
	}
	defer terminal.Close()

	c := &camera{Terminal: terminal}
	if err := inTurn(opening, inTurn(s.steps...))(c); err != nil {
		return err
	}
	if err := anonymise(c.frames, home); err != nil {
		return err
	}
	fmt.Println(path)
	return os.WriteFile(path, picture(c.frames, paletteFor(s.theme), "kwhere demo"), 0o644)
}

// camera plays a scene. It keeps the last screen that was waited for, or, once filming, all of them.
type camera struct {
	*termtest.Terminal
	filming bool
	frames  []grid
}

type step func(*camera) error

func inTurn(steps ...step) step {
	return func(c *camera) error {
		for _, step := range steps {
			if err := step(c); err != nil {
				return err
			}
		}
		return nil
	}
}

// look adds a frame. A screen that is the same a moment later is not half drawn.
func (c *camera) look() grid {
	const moment = 10 * time.Millisecond
	next := time.After(frameTime)
	var before grid
	screen := grid(c.Cells())
	for !reflect.DeepEqual(before, screen) {
		time.Sleep(moment)
		before, screen = screen, c.Cells()
	}
	if !c.filming {
		c.frames = nil
	}
	c.frames = append(c.frames, screen)
	<-next
	return screen
}

// see waits for a screen that matches all of the regular expressions.
func see(patterns ...string) step {
	return func(c *camera) error {
		for deadline := time.Now().Add(waitTimeout); ; {
			screen := c.look().String()
			missing := slices.IndexFunc(patterns, func(p string) bool { return !regexp.MustCompile(p).MatchString(screen) })
			if missing < 0 {
				return nil
			}
			if ended := c.Signal(syscall.Signal(0)) != nil; ended || time.Now().After(deadline) {
				return fmt.Errorf("waited in vain for %s; the screen shows:\n%s", patterns[missing], screen)
			}
		}
	}
}

// press takes the names of keys, with spaces between.
func press(keys string) step { return pressing(strings.Fields(keys)) }

// write types text.
func write(text string) step { return pressing(strings.Split(text, "")) }

func pressing(keys []string) step {
	return func(c *camera) error {
		for _, key := range keys {
			if err := c.Press(key); err != nil {
				return err
			}
			if c.filming {
				c.look()
			}
		}
		return nil
	}
}

// goTo opens a topic, a group or a screen through the : prompt.
func goTo(name string) step { return pressing(append(strings.Split(":"+name, ""), "enter")) }

// film makes the rest of the scene an animation.
func film(c *camera) error {
	c.filming = true
	return nil
}

// linger gives the viewer of an animation time to read.
func linger(d time.Duration) step {
	return func(c *camera) error {
		for range d / frameTime {
			c.look()
		}
		return nil
	}
}
