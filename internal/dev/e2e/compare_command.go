package e2e

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func (c *comparison) consumeArgs(q question, topic string, r *route) []string {
	address := []string{"-b", c.bootstrap()}
	if r.proxy != nil {
		address = r.proxy.flags(c.cluster)
	}
	settings := []string{"--timeout", r.timeout.String(), "-X", "client.id=" + r.clientID}
	return slices.Concat(address, settings, []string{"consume", topic, "-o", "json"}, q.flags())
}

func (c *comparison) askCommand(t *testing.T, q question, log referenceLog, r *route) answer {
	return log.answerOf(t, q, runKwhere(t, append(c.consumeArgs(q, log.topic, r), log.words()[1:]...)...))
}

func commandAnswer(t *testing.T, got outcome, topic string) answer {
	if !slices.Contains([]int{0, 1, 3}, got.exit) {
		t.Fatal(got)
	}
	a := answer{whole: got.exit == 0, failed: got.exit == 1, unread: unreadIn(got.stderr, topic), said: got.stderr}
	a.records, _ = asJavaReads(t, got.stdout)
	if strings.Contains(got.stderr, "cannot tell whether") { // its last check timed out, which puts all offsets in doubt
		a.unread = append(a.unread, unreadRange{})
	}
	return a
}

var (
	unreadOffsets   = regexp.MustCompile(`offsets (\d+) to (\d+) of (\S+)-(\d+) were not read`)
	unreadPartition = regexp.MustCompile(`(\S+)-(\d+) was not read(?: from offset (\d+) on)?`)
)

// unreadIn finds the offsets of a topic that a message names as not read.
func unreadIn(message, topic string) (ranges []unreadRange) {
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // no digits stand for the start
		return n
	}
	for line := range strings.Lines(message) {
		for _, m := range unreadOffsets.FindAllStringSubmatch(line, -1) {
			if m[3] == topic {
				ranges = append(ranges, unreadRange{int32(number(m[4])), number(m[1]), number(m[2]) + 1})
			}
		}
		for _, m := range unreadPartition.FindAllStringSubmatch(line, -1) {
			if m[1] == topic {
				ranges = append(ranges, unreadRange{int32(number(m[2])), number(m[3]), math.MaxInt64})
			}
		}
	}
	return ranges
}
