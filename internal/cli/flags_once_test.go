package cli

import (
	"strings"
	"testing"
)

func TestASecondChoiceDoesNotReplaceTheFirst(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"consume t --key a --key b", "consume t --where .a --where .b", "consume t --grep a --grep b", "count t --by key --by hour",
		"count t --sum .a --sum .b", "replay t --edit .a=1 --edit .b=1", "compare a b --group g --group h",
		"groups forget g --topic a --topic b", "quotas set --user a --user b request_percentage=1",
		"connectors restart c --task 0 --task 1",
	} {
		run(t, "", strings.Fields(line)...).expect(t, exitUsage, "has one already")
	}
}

func TestAnEmptyFilterDoesNotReplayEverything(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--grep", "--where", "--from", "--to", "--into", "--edit"} {
		run(t, "", "replay", "t", "--yes", flag, "").expect(t, exitUsage, flag+" is empty")
	}
}
