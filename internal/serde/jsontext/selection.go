package jsontext

import "slices"

// A Selection names the parts of a JSON value that a reader will look at. One that names nothing asks for the value's type,
// and for the value itself if that is neither an object nor an array.
type Selection struct {
	Name    string       // its key, if it is one of Members
	Whole   bool         // all of the value is read, whatever else is set
	Members []*Selection // these members of an object
	Items   *Selection   // this of every element of an array, or member of an object
	Indexed bool         // elements are asked for by number, which fails on an object

	// Set by Seal. The selections below this one have the slots up to end.
	slot, end int
	repeats   bool // it lies below some Items
}

// Member returns the selection of a member, or nil.
func (s *Selection) Member(name string) *Selection {
	for _, m := range s.Members {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// AddMember returns the selection of a member, which it adds if need be.
func (s *Selection) AddMember(name string) *Selection {
	if s.Member(name) == nil {
		s.Members = append(s.Members, &Selection{Name: name})
	}
	return s.Member(name)
}

// AddItems returns Items, which it adds if need be.
func (s *Selection) AddItems() *Selection {
	if s.Items == nil {
		s.Items = &Selection{}
	}
	return s.Items
}

// Seal ends the building of s, and returns how many slots [Scan] needs for it.
func (s *Selection) Seal() (slots int) { return s.seal(0, false, false) }

func (s *Selection) seal(slot int, whole, repeats bool) (end int) {
	s.slot, s.end, s.repeats, s.Whole = slot, slot+1, repeats, s.Whole || whole
	if s.Items != nil && len(s.Members) > 0 { // a member would need both selections at once
		s.Whole, s.Items = true, nil
	}
	for _, m := range s.Members {
		s.end = m.seal(s.end, s.Whole, repeats)
	}
	if s.Items != nil {
		s.end = s.Items.seal(s.end, s.Whole, true)
	}
	return s.end
}

// Slot is where [Scan] puts the text of the value that s selects.
func (s *Selection) Slot() int { return s.slot }

// previewItems is how many elements are kept of an array whose members were asked for. That is an error to jq, and its
// message quotes the start of the array.
const previewItems = 32

// Native is [Native] for the selected parts only. It gives up once the result would take more than about limit bytes.
func (s *Selection) Native(src []byte, limit int) (v any, ok bool) {
	b := builder{src: src, left: limit}
	v, _ = b.value(skipSpace(src, 0), s)
	return v, b.left >= 0
}

var (
	everything = &Selection{Whole: true}
	noElements = slices.Clip([]any{})
)

// Roughly what Go takes for a map of up to eight members, for each member past those, and for any other value.
const mapBytes, memberBytes, valueBytes = 336, 64, 32

// A builder reads valid JSON. Its methods take the start of a value and also return its end.
type builder struct {
	src  []byte
	left int
}

func (b *builder) value(start int, s *Selection) (v any, end int) {
	switch b.src[start] {
	case '{':
		if s.Indexed {
			s = everything
		}
		return b.object(start, s)
	case '[':
		return b.array(start, s)
	}
	end = skipValue(b.src, start)
	b.left -= valueBytes
	return scalar(b.src[start:end]), end
}

func (b *builder) object(start int, s *Selection) (v any, end int) {
	members := map[string]any{}
	b.left -= mapBytes
	for end = b.nextItem(start + 1); b.src[end] != '}'; end = b.nextItem(end) {
		keyEnd := skipValue(b.src, end)
		key, at := b.src[end:keyEnd], skipSpace(b.src, skipSpace(b.src, keyEnd)+1)
		switch inner := s.ofKey(key); {
		case b.left < 0:
			end = skipValue(b.src, at)
		case s.Whole:
			members[unquote(key)], end = b.value(at, everything)
		case inner == nil:
			end = skipValue(b.src, at)
		case inner == s.Items:
			members[unquote(key)], end = b.value(at, inner)
		default:
			members[inner.Name], end = b.value(at, inner)
		}
		if len(members) > 8 {
			b.left -= memberBytes
		}
	}
	return members, end + 1
}

func (b *builder) array(start int, s *Selection) (v any, end int) {
	items := noElements
	b.left -= valueBytes
	for end = b.nextItem(start + 1); b.src[end] != ']'; end = b.nextItem(end) {
		inner := s.Items
		if s.Whole || len(s.Members) > 0 && len(items) < previewItems {
			inner = everything
		}
		if inner == nil || b.left < 0 {
			end = skipValue(b.src, end)
			continue
		}
		v, end = b.value(end, inner)
		items = append(items, v)
	}
	return items, end + 1
}

// nextItem passes over space and a comma.
func (b *builder) nextItem(i int) int {
	i = skipSpace(b.src, i)
	if b.src[i] == ',' {
		return skipSpace(b.src, i+1)
	}
	return i
}
