package cli

import "testing"

func TestARunawayExpressionEndsTheCommand(t *testing.T) {
	const doubling = `"a" | until(utf8bytelength >= 1073741824; . + .)` // with an end, in case the limit fails
	c := newConsumed(t, "t", 1)
	c.count(50, 1)
	c.consume("--where", doubling).expect(t, exitFailed, "given up after 3 records", "limit of 64 MiB")
	run(t, "", "-b", c.Brokers[0], "count", "t", "--by", doubling).expect(t, exitFailed, "given up after 3 records")
	c.consume("--where", "if .offset == 7 then ("+doubling+") else false end").expect(t, exitPartial, "failed on 1 record", "offset 7")
}
