package serde

import (
	"fmt"
)

// A HexDump lays out bytes a line at a time, so that a screen formats only what it shows.
type HexDump struct {
	data    []byte
	perLine int
}

// NewHexDump fits the lines to width: 16 bytes a line from 76 cells, 8 from 43, and else 4.
func NewHexDump(data []byte, width int) HexDump {
	switch {
	case width >= 76:
		return HexDump{data, 16}
	case width >= 43:
		return HexDump{data, 8}
	}
	return HexDump{data, 4}
}

// Len is the number of lines.
func (h HexDump) Len() int {
	if len(h.data) == 0 {
		return 0
	}
	return (len(h.data) + h.perLine - 1) / h.perLine
}

// Line returns line i, from 0 up to Len: the position, the bytes, and those that are ASCII.
func (h HexDump) Line(i int) string {
	start := i * h.perLine
	data := h.data[start:min(start+h.perLine, len(h.data))]
	digits, width := fmt.Sprintf("% x", data[:min(len(data), 8)]), 3*h.perLine-1+h.perLine/16
	if len(data) > 8 {
		digits += fmt.Sprintf("  % x", data[8:])
	}
	ascii := make([]byte, len(data))
	for j, c := range data {
		ascii[j] = c
		if c < ' ' || c > '~' {
			ascii[j] = '.'
		}
	}
	return fmt.Sprintf("%08x  %-*s  %s", start, width, digits, ascii)
}
