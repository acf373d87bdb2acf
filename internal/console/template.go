package console

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Template makes the text of a burst's records. In Key and Value, {seq} is the
// sequence number, {key} a random number from 1 to Keys, and {time} Unix milliseconds.
type Template struct {
	// Keys is how many keys there are to draw from; with 0 the records have none.
	Keys       int
	Key, Value string
}

// Fill returns one record's text. The key is nil if there are no keys.
func (t Template) Fill(sequence int) (key, value []byte) {
	drawn := 0
	if t.Keys > 0 {
		drawn = 1 + rand.IntN(t.Keys)
		key = expand(t.Key, sequence, drawn)
	}
	return key, expand(t.Value, sequence, drawn)
}

func expand(template string, sequence, key int) []byte {
	text := make([]byte, 0, len(template)+16)
	for {
		before, after, found := strings.Cut(template, "{")
		if text = append(text, before...); !found {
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
