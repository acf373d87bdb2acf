package views

import "testing"

func TestAuditOfTheDemoLeadsToATrace(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDemo(t)
	goTo(screen, "shipments")
	screen.Press("A")
	screen.WaitFor("the topic grew from 4 to 6 partitions", "murmur2 mod 4")
	screen.Press("+", "ctrl+u", "6", "enter")
	screen.WaitFor("can only grow")
	screen.Press("0", "enter")
	screen.WaitFor("60 partitions would move")

	screen.Press("b", "tab", "ctrl+u")
	screen.Type("45000")
	screen.Press("enter")
	screen.WaitFor("[batching]", "lz4", "estimate for other settings", "16 KiB 45,000")

	goTo(screen, "inventory")
	screen.Press("A")
	screen.WaitFor("murmur2 (Java) and crc32 (librdkafka)", "sku-7 has")
	screen.Press("]", "]")
	screen.WaitFor("[partitions]", "▇ sku-7")
	screen.Press("[")
	screen.WaitFor("sku-7 hot, split")
	screen.Press("enter")
	screen.WaitFor("The newest record with key sku-7", "also in")
}

func TestAuditOfAnEmptyTopicAndThenOfItsFirstRecords(t *testing.T) {
	r := newRecordsRig(t, 3)
	r.Press("A")
	r.WaitFor("events has no records to audit")
	r.count(3)
	r.Press("r")
	r.WaitFor("Cannot tell which partitioner", "chance gives 33%")
}
