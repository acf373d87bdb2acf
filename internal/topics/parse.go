package topics

import (
	"math"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/secrets"
)

// ParseSettings reads name=value pairs.
func ParseSettings(pairs []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok && secrets.IsName(pair) {
			return nil, change.InputErrorf("a secret's setting is not name=value")
		}
		if !ok || name == "" {
			return nil, change.InputErrorf("%q is not name=value, as in retention.ms=86400000", pair)
		}
		if earlier, repeated := settings[name]; repeated && earlier != value {
			if secrets.IsName(name) {
				return nil, change.InputErrorf("%s is set to two values", name)
			}
			return nil, change.InputErrorf("%s is set to both %s and %s", name, earlier, value)
		}
		settings[name] = value
	}
	return settings, nil
}

var ratePattern = lazyregexp.New(`^(\d+(?:\.\d+)?) ?(?:([kmg])(i?))?b?(?:/s)?$`)

// ParseRate reads bytes a second: 1048576, 10MB, 1.5 MiB/s. Empty or "none" is 0, for no limit.
func ParseRate(text string) (int64, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.EqualFold(text, change.None) {
		return 0, nil
	}
	match := ratePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, change.InputErrorf("%q is not a rate: give bytes a second, such as 10MB or 512KiB", text)
	}
	rate, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
	if match[2] != "" {
		base := map[string]float64{"": 1000, "i": 1024}[match[3]]
		rate *= math.Pow(base, float64(strings.Index("kmg", match[2])+1))
	}
	if rate < 1 || rate > 1<<50 {
		return 0, change.InputErrorf("the rate %s is out of range", text)
	}
	return int64(rate), nil
}
