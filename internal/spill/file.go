// Package spill keeps what does not fit in memory in temporary files that only the user can read.
package spill

import (
	"bufio"
	"fmt"
	"io"
	"os"
)

// File is a temporary file to append to and to read back. The zero value is empty, and is created at the first write.
type File struct {
	file *os.File
	out  *bufio.Writer
	size int64
	// named is set where an open file cannot be deleted, as on Windows.
	named bool
}

// Write appends.
func (f *File) Write(data []byte) (int, error) {
	if f.file == nil {
		file, err := os.CreateTemp("", "kwhere-spill-")
		if err != nil {
			return 0, explain(err)
		}
		// Without a name, the file goes away however the process ends.
		f.file, f.out, f.named = file, bufio.NewWriterSize(file, 64<<10), os.Remove(file.Name()) != nil
	}
	n, err := f.out.Write(data)
	f.size += int64(n)
	return n, explain(err)
}

// Size is how many bytes were written.
func (f *File) Size() int64 { return f.size }

// Section reads the bytes from one position up to another.
func (f *File) Section(from, to int64) (io.Reader, error) {
	return io.NewSectionReader(f.file, from, to-from), explain(f.out.Flush())
}

// Close deletes the file, which is then empty again.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close() // nothing in it is needed any more
		if f.named {
			_ = os.Remove(f.file.Name())
		}
	}
	*f = File{}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("this is too much for memory, and a temporary file failed: %w; set TMPDIR to a folder with room", err)
}
