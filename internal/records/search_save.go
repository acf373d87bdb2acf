package records

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"kwhere/internal/text/textfile"
	"kwhere/kafka"
)

// SaveRows writes records as lines of JSON, like [Record.Save].
func SaveRows(path string, overwrite bool, rows []*Row) error {
	records := make([]*Record, len(rows))
	for i, row := range rows {
		records[i] = row.Record
	}
	return saveAll(path, overwrite, records)
}

func saveAll(path string, overwrite bool, records []*Record) error {
	return writeLines(path, overwrite, func(lines Sink) error {
		for _, r := range records {
			if err := lines.Add(r); err != nil {
				return err
			}
		}
		return lines.Flush()
	})
}

// Save writes all hits so far in the order of time, and returns their number. It may be called during a run.
// If there are more than a search keeps, it reads them again. It touches the file only once it has them all.
func (s *Search) Save(ctx context.Context, path string, overwrite bool) (int64, error) {
	hits, newest := s.found.snapshot()
	if hits.Found == int64(len(newest)) {
		return hits.Found, saveAll(path, overwrite, newest)
	}
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return 0, fs.ErrExist
	}
	var sorter Sorter
	defer sorter.Close()
	if err := s.ReadAgain(ctx, sorter.Add); err != nil {
		return 0, err
	}
	// A file that is half written would pass for all hits, so the end of ctx no longer counts.
	return sorter.added, writeLines(path, overwrite, func(lines Sink) error { return sorter.Drain(context.WithoutCancel(ctx), lines) })
}

// ReadAgain gives add all hits so far, from several goroutines. It may be called during a run, and fails if one is gone.
func (s *Search) ReadAgain(ctx context.Context, add func(*Record) error) error {
	hits, _ := s.found.snapshot()
	m, err := s.newMatcher(ctx, hits.Topics)
	if err != nil {
		return err
	}
	var added atomic.Int64
	counting := SinkFunc(func(r *Record) error {
		added.Add(1)
		return add(r)
	})
	scan := Scan{Source: hits.Source, Bounds: s.found.around(), Options: kafka.ReadOptions{Uncommitted: s.Uncommitted}}
	// Damage between two hits was met the first time too, and hides none of them.
	if err := scan.Run(ctx, func() Sink { return m.sink(ctx, counting) }); err != nil || added.Load() >= hits.Found {
		return err
	}
	if unread := scan.Coverage.Verdict().Err(); unread != nil {
		return fmt.Errorf("only %d of the %d hits could be read again: %w", added.Load(), hits.Found, unread)
	}
	return fmt.Errorf("only %d of the %d hits are still there: search again", added.Load(), hits.Found)
}

func writeLines(path string, overwrite bool, write func(Sink) error) error {
	return textfile.StreamPrivately(path, overwrite, func(file io.Writer) error { return write(lineSink{bufio.NewWriter(file)}) })
}

type lineSink struct{ *bufio.Writer }

func (s lineSink) Add(r *Record) error {
	_, err := s.Write(append(r.JSON(), '\n'))
	return err
}
