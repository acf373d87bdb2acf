package main

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Fonts draw block and box characters with gaps between them, so these are drawn as shapes.

// block is a part of a cell, in eighths from its top left, and how much ink it takes.
type block struct{ left, top, right, bottom, ink float64 }

func blockOf(content string) (block, bool) {
	switch r, _ := utf8.DecodeRuneInString(content); {
	case r >= '▁' && r <= '█':
		return block{0, float64('█' - r), 8, 8, 1}, true
	case r >= '▉' && r <= '▏':
		return block{0, 0, float64(8 - (r - '█')), 8, 1}, true
	case r >= '░' && r <= '▓':
		return block{0, 0, 8, 8, 0.35 + 0.2*float64(r-'░')}, true
	case r == '▀':
		return block{0, 0, 8, 4, 1}, true
	case r == '▔':
		return block{0, 0, 8, 1, 1}, true
	case r == '▐':
		return block{4, 0, 8, 8, 1}, true
	case r == '▕':
		return block{7, 0, 8, 8, 1}, true
	}
	return block{}, false
}

// path outlines the block over so many cells from column x.
func (b block) path(x, cells int) string {
	left := (float64(x) + b.left/8) * cellWidth
	right := (float64(x+cells-1) + b.right/8) * cellWidth
	return fmt.Sprintf("M%g %gH%gV%gH%gz", left, b.top/8*cellHeight, right, b.bottom/8*cellHeight, left)
}

// arms says which edges a box character reaches: left, right, up, down. A ~ rounds the corner.
var arms = map[string]string{
	"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu", "├": "rud", "┤": "lud", "┬": "lrd", "┴": "lru", "┼": "lrud",
	"╭": "rd~", "╮": "ld~", "╰": "ru~", "╯": "lu~", "╴": "l", "╶": "r", "╵": "u", "╷": "d",
}

// linePath traces a box character over so many cells from column x.
func linePath(arms string, x, cells int) string {
	has := func(arm string) bool { return strings.Contains(arms, arm) }
	// The middle of a pixel, so that a line one pixel wide is sharp.
	midX, midY := float64(x*cellWidth+cellWidth/2)+0.5, float64(cellHeight/2)+0.5
	reach := func(arm string, edge int, middle float64) float64 {
		if has(arm) {
			return float64(edge)
		}
		return middle
	}
	left, right := reach("l", x*cellWidth, midX), reach("r", (x+cells)*cellWidth, midX)
	top, bottom := reach("u", 0, midY), reach("d", cellHeight, midY)
	if has("~") {
		return fmt.Sprintf("M%g %gQ%g %g %g %g", left+right-midX, midY, midX, midY, midX, top+bottom-midY)
	}
	var path string
	if left != right {
		path += fmt.Sprintf("M%g %gH%g", left, midY, right)
	}
	if top != bottom {
		path += fmt.Sprintf("M%g %gV%g", midX, top, bottom)
	}
	return path
}
