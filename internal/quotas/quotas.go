// Package quotas reads and changes the limits that the brokers put on clients.
package quotas

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// ConnectionRate is the one quota of an IP address.
const ConnectionRate = "connection_creation_rate"

// Names are the quotas that Kafka has.
var Names = []string{"producer_byte_rate", "consumer_byte_rate", "request_percentage", "controller_mutation_rate", ConnectionRate}

func isByteRate(name string) bool { return strings.HasSuffix(name, "_byte_rate") }

// Number writes a value without an exponent.
func Number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Meaning is a value with its unit.
func Meaning(name string, value float64) string {
	switch {
	case isByteRate(name) && value >= math.MaxInt64:
		return "no limit"
	case isByteRate(name):
		return human.Bytes(int64(value)) + "/s"
	case name == "request_percentage":
		return Number(value) + "% of a thread"
	case name == "controller_mutation_rate":
		return Number(value) + " partitions/s"
	case name == ConnectionRate:
		return Number(value) + " connections/s"
	}
	return Number(value)
}

// ParseValue reads a positive number or, for a byte rate, one with a unit such as 10MB.
func ParseValue(name, text string) (float64, error) {
	if err := checkName(name); err != nil {
		return 0, err
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case strings.EqualFold(strings.TrimSpace(text), change.None): // as a rate it is 0, which would stop the client
		return 0, change.InputErrorf("%s cannot be none: to lift a limit, unset it", name)
	case err != nil && isByteRate(name) && strings.TrimSpace(text) != "":
		rate, err := topics.ParseRate(text)
		return float64(rate), err
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return 0, change.InputErrorf("%s: %q is not a number", name, text)
	case value <= 0:
		return 0, change.InputErrorf("%s must be above 0: to lift a limit, unset it", name)
	case value != math.Trunc(value) && (isByteRate(name) || name == ConnectionRate):
		return 0, change.InputErrorf("%s must be a whole number", name)
	}
	return value, nil
}

func checkName(name string) error {
	if slices.Contains(Names, name) {
		return nil
	}
	return change.InputErrorf("there is no quota %s%s; Kafka has %s", name, suggest.Question(name, Names), strings.Join(Names, ", "))
}

// overlap reports that some client falls under both entities. A default matches any name.
func overlap(a, b kafka.QuotaEntity) bool {
	match := func(x, y string) bool {
		return x == y || x == "" || y == "" || x == kafka.DefaultEntity || y == kafka.DefaultEntity
	}
	return (a.IP == "") == (b.IP == "") && match(a.User, b.User) && match(a.ClientID, b.ClientID) && match(a.IP, b.IP)
}

// rank is lower for the entity whose quota the brokers prefer. The user counts before the client id, and in each a name
// before the default, and that before nothing.
func rank(e kafka.QuotaEntity) int {
	of := func(name string) int {
		switch name {
		case "":
			return 2
		case kafka.DefaultEntity:
			return 1
		}
		return 0
	}
	return 3*of(e.User) + of(e.ClientID) + of(e.IP)
}

// Rivals returns the other quotas of the same name that some of a quota's clients fall under: those that take
// precedence, and those that would apply without it. Each list is in the order of precedence.
func Rivals(q kafka.Quota, all []kafka.Quota) (stronger, weaker []kafka.Quota) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b kafka.Quota) int { return rank(a.QuotaEntity) - rank(b.QuotaEntity) })
	for _, other := range all {
		switch {
		case other.Name != q.Name || other.QuotaEntity == q.QuotaEntity || !overlap(other.QuotaEntity, q.QuotaEntity):
		case rank(other.QuotaEntity) < rank(q.QuotaEntity):
			stronger = append(stronger, other)
		default:
			weaker = append(weaker, other)
		}
	}
	return stronger, weaker
}

// Describe lists quotas as "user alice (1.0 MiB/s)".
func Describe(all []kafka.Quota) string {
	words := make([]string, len(all))
	for i, q := range all {
		words[i] = q.String() + " (" + Meaning(q.Name, q.Value) + ")"
	}
	return change.Some(words)
}

// CouldApply reports that an entity's quotas could limit a client of which only the non-empty names are known.
func CouldApply(entity, client kafka.QuotaEntity) bool {
	fits := func(name, known string) bool {
		return known == "" || name == "" || name == known || name == kafka.DefaultEntity
	}
	if client == (kafka.QuotaEntity{}) {
		return true
	}
	if entity.IP != "" {
		return client.IP != "" && fits(entity.IP, client.IP)
	}
	return client.User+client.ClientID != "" && fits(entity.User, client.User) && fits(entity.ClientID, client.ClientID)
}
