package console

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Template makes the text of a burst's records. In Key and Value, {seq} is the
// sequence number, {key} a random number from 1 to Keys, and {time} Unix milliseconds.
type Template struct {
	// Keys is how many keys there are to draw from. With an empty Key, they are key-1, key-2 and so on.
	Keys       int
	Key, Value string
}

// Check refuses a template that would not give the keys that it seems to.
func (t Template) Check() error {
	switch {
	case t.Keys == 0 && strings.Contains(t.Key+t.Value, "{key}"):
		return errors.New("{key} needs random keys to be 1 or more")
	case t.Keys > 1 && t.Key != "" && !strings.Contains(t.Key+t.Value, "{key}"):
		return errors.New("random keys would have no effect: put {key} in the key, as in order-{key}, or set them to 0")
	}
	return nil
}

// HasKey reports whether the template gives the records their keys.
func (t Template) HasKey() bool { return t.Keys > 0 || t.Key != "" }

// Fill returns one record's text. The key is nil unless [Template.HasKey].
func (t Template) Fill(sequence int) (key, value []byte) {
	drawn := 1 + rand.IntN(max(t.Keys, 1))
	if t.HasKey() {
		key = expand(cmp.Or(t.Key, "key-{key}"), sequence, drawn)
	}
	return key, expand(t.Value, sequence, drawn)
}

func expand(template string, sequence, key int) []byte {
	text := make([]byte, 0, len(template)+16)
	for {
		before, after, found := strings.Cut(template, "{")
		text = append(text, before...)
		if !found {
			return text
		}
		switch name, rest, closed := strings.Cut(after, "}"); {
		case closed && name == "seq":
			text, template = strconv.AppendInt(text, int64(sequence), 10), rest
		case closed && name == "key":
			text, template = strconv.AppendInt(text, int64(key), 10), rest
		case closed && name == "time":
			text, template = strconv.AppendInt(text, time.Now().UnixMilli(), 10), rest
		default:
			text, template = append(text, '{'), after
		}
	}
}
