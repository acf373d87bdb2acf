package cli

import (
	"strings"
	"testing"
)

func TestRouteShowsTheArithmetic(t *testing.T) {
	for _, tt := range []struct{ stdin, args, want string }{
		{"", "order-42", "order-42,murmur2,501153024,6,0\n"},
		{"", "--key-format hex 6f726465722d3432", "6f726465722d3432,murmur2,501153024,6,0\n"},
		{"\xef\xbb\xbforder-42\r\n\r\n", "", "order-42,murmur2,501153024,6,0\n,murmur2,275646681,6,3\n"},
		{"\n", "--partitioner crc32", ",crc32,,6,\n"},
		{"", "k -X partitioner.class=RoundRobinPartitioner", "k,round-robin,,6,\n"},
		{"", "order-42 -X partitioner=crc32 --partitioner murmur2-sticky", "order-42,murmur2-sticky,501153024,6,0\n"},
	} {
		got := run(t, tt.stdin, strings.Fields("route --partitions 6 -o csv "+tt.args)...).expect(t, exitDone)
		if got.stdout != "key,partitioner,hash,partitions,partition\n"+tt.want {
			t.Errorf("%s: got %q, want %q", tt.args, got.stdout, tt.want)
		}
	}
}

func TestRouteAsksTheClusterForTheCount(t *testing.T) {
	_, brokers := simulateTopic(t, 6)
	rows := rowsOf[routeRow](t,
		run(t, "", brokers, "route", "order-42", "--topic", "t", "--partitioner", "fnv1a", "-o", "json").expect(t, exitDone))
	if len(rows) != 1 || *rows[0].Partition != 2 {
		t.Errorf("got %+v", rows)
	}
	run(t, "", brokers, "route", "k", "--topic", "typo").expect(t, exitFailed, "typo does not exist", "kwhere topics")
	run(t, "v\n", brokers, "produce", "typo").expect(t, exitFailed, "typo does not exist", "kwhere topics")
}

func TestRouteNamesWhatIsWrong(t *testing.T) {
	run(t, "", "route", "k").expect(t, exitUsage, "partitions", "topic")
	run(t, "", "route", "k", "--partitions", "0").expect(t, exitUsage, "from 1")
	run(t, "", "route", "k", "--partitions", "3", "--partitioner", "md5").expect(t, exitUsage, "md5", "crc32")
	run(t, "", "route", "k", "--partitions", "3", "--key-format", "int").expect(t, exitUsage, "whole number")
	run(t, "1\nx\n", "route", "--partitions", "3", "--key-format", "int").expect(t, exitFailed, "line 2", "whole number")
}

func TestRouteAlignsKeysFromInputAsThoseFromArguments(t *testing.T) {
	piped := run(t, "a\norder-42\n", "route", "--partitions", "6").expect(t, exitDone)
	if given := run(t, "", "route", "--partitions", "6", "a", "order-42"); piped.stdout != given.stdout {
		t.Errorf("got\n%swant\n%s", piped.stdout, given.stdout)
	}
}
