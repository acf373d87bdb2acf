package logreader

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"kwhere/kafka/record"
)

// FindingKind says what is wrong, or only unusual, at a place in a file.
type FindingKind string

// Kinds that are damage.
const (
	BadCRC     FindingKind = "crc"        // a batch does not match its checksum
	Torn       FindingKind = "torn"       // the file ends inside a batch
	Invalid    FindingKind = "invalid"    // bytes that are no batch, or records that do not parse
	Hole       FindingKind = "hole"       // zeros with data after them
	PastLimit  FindingKind = "limit"      // a size past one of the limits of package record
	OutOfOrder FindingKind = "order"      // offsets that go back, or do not belong in their segment
	BadIndex   FindingKind = "index"      // an index disagrees with the log
	Unreadable FindingKind = "unreadable" // the operating system refused a read

	// MissingOffsets is for a caller that knows what a directory should hold. This package never reports it.
	MissingOffsets FindingKind = "missing"
)

// Kinds that a healthy broker leaves behind, or mends by itself.
const (
	Padding      FindingKind = "padding"       // zeros to the end of a preallocated file
	Growing      FindingKind = "growing"       // the last batch is being written
	Vanished     FindingKind = "vanished"      // the segment was deleted after it was listed
	MissingIndex FindingKind = "missing-index" // a broker rebuilds it when it starts
	EmptyDir     FindingKind = "empty"         // a partition's directory has no segment yet
)

// Finding is a range of a file that is not what it should be.
type Finding struct {
	Kind     FindingKind
	Path     string
	Position int64
	Length   int64
	// LastGoodOffset ends the last sound batch that was read before, or is -1.
	LastGoodOffset int64
	Detail         string
}

// Damage reports whether the finding is a fault.
func (f *Finding) Damage() bool {
	return f.Kind != Padding && f.Kind != Growing && f.Kind != Vanished && f.Kind != MissingIndex && f.Kind != EmptyDir
}

// HidesRecords reports whether a reader may have missed or misnumbered records here.
func (f *Finding) HidesRecords() bool {
	return f.Kind == Vanished || f.Damage() && f.Kind != BadIndex
}

func (f *Finding) Error() string {
	text := fmt.Sprintf("%s at byte %d: %s", filepath.Base(f.Path), f.Position, f.Detail)
	if f.LastGoodOffset >= 0 {
		text += fmt.Sprintf(" (last good offset %d)", f.LastGoodOffset)
	}
	return text
}

// kindOf classifies an error of package record or of the file system.
func kindOf(err error) FindingKind {
	switch {
	case errors.Is(err, record.ErrCRC):
		return BadCRC
	case errors.Is(err, record.ErrTruncated):
		return Torn
	case errors.Is(err, record.ErrPadding):
		return Padding
	case errors.Is(err, record.ErrLimit):
		return PastLimit
	case errors.Is(err, record.ErrInvalid):
		return Invalid
	case errors.Is(err, fs.ErrNotExist):
		return Vanished
	}
	return Unreadable
}
