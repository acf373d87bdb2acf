package compare

import (
	"cmp"
	"io"

	"kwhere/internal/spill"
)

const (
	pageEntries = 1024
	// A sequence has this many pages in memory before it writes any, and as many again that it has read back.
	pagesInMemory = 24
)

// sequence is a list of entries of any length. After a failure it gives empty entries, and reset reports it.
type sequence struct {
	length int
	memory int // if set, as in tests, a page has two entries
	file   spill.File
	ends   []int64 // of the pages in the file
	recent []entry // those after the pages
	cached map[int][]entry
	err    error
}

func (s *sequence) pageSize() int {
	if s.memory > 0 {
		return 2
	}
	return pageEntries
}

func (s *sequence) add(e *entry) {
	s.recent, s.length = append(s.recent, *e), s.length+1
	if len(s.recent) < pagesInMemory*s.pageSize() {
		return
	}
	var page []byte
	for i := range s.recent {
		page = s.recent[i].appendTo(page)
		if (i+1)%s.pageSize() == 0 {
			_, err := s.file.Write(page)
			page, s.ends, s.err = page[:0], append(s.ends, s.file.Size()), cmp.Or(s.err, err)
		}
	}
	s.recent = s.recent[:0]
}

// at returns an entry that stays valid until the next add or reset, and must not be changed.
func (s *sequence) at(i int) *entry {
	if first := s.length - len(s.recent); i >= first {
		return &s.recent[i-first]
	}
	number := i / s.pageSize()
	page := s.cached[number]
	if page == nil {
		if s.cached == nil || len(s.cached) >= pagesInMemory {
			s.cached = map[int][]entry{}
		}
		page = make([]entry, s.pageSize())
		if s.err == nil {
			s.err = s.load(number, page)
		}
		s.cached[number] = page
	}
	return &page[i%s.pageSize()]
}

func (s *sequence) load(number int, page []entry) error {
	from := int64(0)
	if number > 0 {
		from = s.ends[number-1]
	}
	section, err := s.file.Section(from, s.ends[number])
	if err != nil {
		return err
	}
	fields := make(spill.Fields, s.ends[number]-from)
	if _, err := io.ReadFull(section, fields); err != nil {
		return err
	}
	for i := range page {
		page[i] = parseEntry(&fields)
	}
	return nil
}

func (s *sequence) reset() error {
	if len(s.ends) > 0 {
		s.file.Close()
	}
	s.length, s.ends, s.recent, s.cached = 0, nil, s.recent[:0], nil
	return s.err
}
