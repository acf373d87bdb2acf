package ui

import (
	"math"
	"slices"
	"strings"

	"kwhere/themes"
)

// Gauge is a bar filled to a fraction. Anything above nothing shows, and only the whole fills it.
func Gauge(width int, fraction float64, role themes.Role) Text {
	if width <= 0 {
		return nil
	}
	halves := 0
	if fraction >= 1 {
		halves = 2 * width
	} else if fraction > 0 {
		halves = min(int(math.Ceil(fraction*float64(2*width))), 2*width-1)
	}
	bar := strings.Repeat("█", halves/2) + strings.Repeat("▌", halves%2)
	return Cat(Styled(role, bar), Styled(themes.Border, strings.Repeat("░", width-(halves+1)/2)))
}

// Sparkline draws the last values that fit, from zero to their maximum.
func Sparkline(width int, values []float64, role themes.Role) Text {
	values = values[max(len(values)-max(width, 0), 0):]
	if len(values) == 0 {
		return nil
	}
	levels, top := []rune("▁▂▃▄▅▆▇"), slices.Max(values)
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = levels[0]
		if value > 0 {
			line[i] = levels[int(math.Ceil(value/top*float64(len(levels)-1)))]
		}
	}
	return Styled(role, string(line))
}

// Bar is a bar of a histogram, without a track behind it.
func Bar(width int, fraction float64, role themes.Role) Text {
	return Styled(role, strings.Repeat("▇", int(math.Ceil(min(max(fraction, 0), 1)*float64(max(width, 0)))))).Fit(width)
}
