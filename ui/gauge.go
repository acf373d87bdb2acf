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
	// The track is low and the cells stop short of full height, so that gauges on neighbouring rows stay apart.
	levels := []rune("▂▃▄▅▆▇")
	steps, filled := width*len(levels), 0
	if fraction >= 1 {
		filled = steps
	} else if fraction > 0 {
		filled = min(int(math.Ceil(fraction*float64(steps))), steps-1)
	}
	bar := Styled(role, strings.Repeat("▇", filled/len(levels)))
	if rest := filled % len(levels); rest > 0 {
		bar = Cat(bar, Styled(role, string(levels[rest-1])))
	}
	return Cat(bar, Styled(themes.Border, strings.Repeat("▁", width-bar.Width())))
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
