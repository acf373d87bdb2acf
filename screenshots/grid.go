package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// grid is a screen, row by row. A wide character is followed by a cell of width zero.
type grid [][]uv.Cell

func (g grid) String() string {
	var text strings.Builder
	for _, row := range g {
		for _, cell := range row {
			text.WriteString(cell.Content)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

var (
	// port matches one that the system chose, after the loopback address or in a znode.
	port = regexp.MustCompile(`(?:127\.0\.0\.1[: ]+|port"?[:=]? *)([3-6]\d{4})\b`)
	// demoFolder matches what stands before a log directory's name, also if its start is cut off.
	demoFolder = regexp.MustCompile(`([^ "]*\d)/broker-\d`)
)

// anonymise renumbers the ports of this run from 19092 on, and renames the demo's folder.
// It refuses screens that still show the folder home, in which that one is.
func anonymise(frames []grid, home string) error {
	ports := map[string]string{}
	for _, screen := range frames {
		for y := range screen {
			renumberPorts(screen[y], ports)
			screen[y] = renameFolder(screen[y])
		}
		if text := screen.String(); strings.Contains(text, filepath.Base(home)) || strings.Contains(text, "kwhere-sim-") {
			return fmt.Errorf("the screen shows a path of this machine:\n%s", text)
		}
	}
	return nil
}

func renumberPorts(row []uv.Cell, renumbered map[string]string) {
	const firstPort = 19092
	text := bytePerCell(row)
	for _, match := range port.FindAllStringSubmatchIndex(text, -1) {
		number := text[match[2]:match[3]]
		if renumbered[number] == "" {
			renumbered[number] = strconv.Itoa(firstPort + len(renumbered))
		}
		overwrite(row[match[2]:], renumbered[number])
	}
}

// renameFolder keeps the rest of the row in place, by stretching it by what the name saves.
func renameFolder(row []uv.Cell) []uv.Cell {
	const name = "/var/lib/kafka"
	for _, match := range slices.Backward(demoFolder.FindAllStringSubmatchIndex(bytePerCell(row), -1)) {
		start, end := match[2], match[3]
		spare := end - start - len(name)
		if spare < 0 {
			continue
		}
		overwrite(row[start:], name)
		row = slices.Delete(row, end-spare, end)
		at, filler := len(row), uv.EmptyCell
		if slack := slackAround(row, start); slack >= 0 {
			at, filler = slack, row[slack]
		}
		row = slices.Insert(row, at, slices.Repeat([]uv.Cell{filler}, spare)...)
	}
	return row
}

// slackAround finds where a row can be stretched: in a rule, or else in a gap from column x on. It is -1 for nowhere.
func slackAround(row []uv.Cell, x int) int {
	for i := 1; i < len(row); i++ {
		if content := row[i].Content; content == row[i-1].Content && (content == "─" || content == " " && i > x) {
			return i
		}
	}
	return -1
}

func overwrite(cells []uv.Cell, ascii string) {
	for x, r := range ascii {
		cells[x].Content = string(r)
	}
}

func bytePerCell(row []uv.Cell) string {
	text := []byte(strings.Repeat("?", len(row)))
	for x, cell := range row {
		if len(cell.Content) == 1 {
			text[x] = cell.Content[0]
		}
	}
	return string(text)
}
