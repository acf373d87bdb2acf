package filter

import (
	"math"
	"math/big"
	"regexp"
	"strings"

	"github.com/itchyny/gojq"
)

// About what gojq's values take, in bytes. Costs are floats, which do not overflow.
const (
	elementCost = 16
	stringCost  = 16 + elementCost // for a part of another string, in an array
	memberCost  = 48
	objectCost  = 336
	matchCost   = objectCost + 160 // and as much for each group
	// deepest bounds the stack of whatever walks a value.
	deepest = 100_000
)

// costOf estimates what one step will allocate, from its input and its arguments. One with the wrong types fails, and costs nothing.
func (m *meter) costOf(kind string, v, a, b any) float64 {
	text, _ := v.(string)
	other, isText := a.(string)
	switch kind {
	case "+":
		return topSize(v) + topSize(a)
	case "*":
		return productCost(v, a, m.memoryLimit())
	case "/", "pieces":
		if isText {
			return stringCost * float64(strings.Count(text, other))
		}
	case "sum":
		return sumCost(v, topSize(a))
	case "text":
		if text == "" {
			return wholeSize(v, m.memoryLimit(), deepest)
		}
	case "whole":
		return wholeSize(v, m.memoryLimit(), deepest)
	case "table":
		return tableCost(v)
	case "parsed":
		return float64(len(text) + objectCost*strings.Count(text, "{") + stringCost*(strings.Count(text, ",")+strings.Count(text, "[")))
	case "time":
		const widestField = 1024
		return widestField * float64(strings.Count(other, "%"))
	case "path":
		return pathCost(a)
	case "splits":
		return m.matchesCost(text, a, b, 3*stringCost)
	case "matches":
		pattern, _ := patternOf(a, b)
		return m.matchesCost(text, a, b, matchCost*float64(1+strings.Count(pattern, "(")))
	case "repeats": // of a replacement. A short one costs less than the matches did
		if len(text) > matchCost {
			return m.matchesCost(other, b, nil, float64(len(text)))
		}
	}
	return 0
}

// topSize is what a copy of a value takes, whose parts are shared with it.
func topSize(v any) float64 {
	switch v := v.(type) {
	case string:
		return float64(len(v))
	case []any:
		return elementCost * float64(len(v))
	case map[string]any:
		return memberCost * float64(len(v))
	}
	return 0
}

// wholeSize counts a shared part wherever it occurs, as its JSON does. It stops once it is past a limit.
func wholeSize(v any, limit float64, depth int) float64 {
	size := float64(elementCost)
	if depth == 0 {
		return math.Inf(1)
	}
	switch v := v.(type) {
	case string:
		size += float64(len(v))
	case *big.Int:
		size += float64(v.BitLen() / 3)
	case []any:
		for i := 0; i < len(v) && size <= limit; i++ {
			size += wholeSize(v[i], limit-size, depth-1)
		}
	case map[string]any:
		for name, member := range v {
			size += float64(len(name)) + wholeSize(member, limit-size, depth-1)
			if size > limit {
				break
			}
		}
	}
	return size
}

func productCost(left, right any, limit float64) float64 {
	if _, isText := right.(string); isText {
		left, right = right, left
	}
	switch left := left.(type) {
	case string:
		if times, _ := gojq.ToFloat64(right); left != "" && times > 0 {
			return float64(len(left)) * times
		}
	case *big.Int: // far more than it takes, since a product of megabytes takes minutes
		return 16 * float64(left.BitLen())
	case map[string]any:
		return mergeCost(left, right, limit)
	}
	return 0
}

// mergeCost stops once it is past a limit.
func mergeCost(into, from any, limit float64) float64 {
	left, isObject := into.(map[string]any)
	right, bothAre := from.(map[string]any)
	if !isObject || !bothAre {
		return 0
	}
	cost := objectCost + topSize(into) + topSize(from)
	for name, member := range right {
		if cost > limit {
			break
		}
		cost += mergeCost(left[name], member, limit-cost)
	}
	return cost
}

func sumCost(v any, separator float64) (cost float64) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			cost += topSize(element) + separator
		}
	case map[string]any:
		for _, member := range v {
			cost += topSize(member) + separator
		}
	}
	return cost
}

// tableCost is for transpose, which fills up the shorter rows.
func tableCost(v any) (cost float64) {
	rows, _ := v.([]any)
	for _, row := range rows {
		cost = max(cost, topSize(row)*float64(len(rows)))
	}
	return cost
}

// pathCost is for an assignment, which makes each array on its path long enough.
func pathCost(v any) (cost float64) {
	path, _ := v.([]any)
	for _, step := range path {
		if index, _ := gojq.ToFloat64(step); index > 0 {
			cost += elementCost * index
		}
	}
	return cost
}

// patternOf takes both forms that jq does: a pattern and its flags, or an array of the two.
func patternOf(a, b any) (pattern, flags string) {
	if both, _ := a.([]any); len(both) > 1 {
		a, b = both[0], both[1]
	}
	pattern, _ = a.(string)
	flags, _ = b.(string)
	return pattern, flags
}

// search is a pattern in a text, with the count of its matches, as far as they fit.
type search struct {
	text, pattern, flags string
	matches              int
}

// matchesCost searches the text only if a match at each byte would not fit.
func (m *meter) matchesCost(text string, a, b any, each float64) float64 {
	pattern, flags := patternOf(a, b)
	if !strings.Contains(flags, "g") || each*float64(len(text)+1) <= m.memoryLimit() {
		return 0
	}
	if last := m.searched; last.text != text || last.pattern != pattern || last.flags != flags {
		m.searched = search{text: text, pattern: pattern, flags: flags}
		for flag, prefix := range map[string]string{"i": "(?i)", "m": "(?s)"} {
			if strings.Contains(flags, flag) {
				pattern = prefix + pattern
			}
		}
		if re, err := regexp.Compile(pattern); err == nil {
			m.searched.matches = len(re.FindAllStringIndex(text, int(m.memoryLimit()/each)+1))
		}
	}
	return each * float64(m.searched.matches)
}
