package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// choosingFlags say what a command reads or changes. Whoever gives two of one means both, so the last must not win.
// Other flags may be repeated, as a shell's alias needs.
var choosingFlags = []string{
	"by", "client-id", "edit", "grep", "group", "host", "into", "ip", "key", "offset", "partition", "principal", "saved",
	"sum", "task", "topic", "transactional-id", "user", "where", "with",
}

var adviceWithJQ = map[string]string{
	"where": `: join the conditions with "and" or "or"`,
	"grep":  ": add a condition with --where",
	"key":   `: for several keys, write --where '.key | IN("a", "b")'`,
	"by":    ": for several fields, write --by '[.value.a, .value.b]'",
	"edit":  ": join the edits with |",
}

// onlyOnce refuses a second value that is not the first.
type onlyOnce struct {
	pflag.Value
	given  *string
	advice string
}

func (o *onlyOnce) Set(text string) error {
	if o.given != nil && *o.given != text {
		return errors.New("it takes one value, and has one already" + o.advice)
	}
	o.given = &text
	return o.Value.Set(text)
}

func refuseRepeats(cmd *cobra.Command) {
	var advice map[string]string
	if cmd.Flags().Lookup("where") != nil {
		advice = adviceWithJQ
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, repeatable := flag.Value.(pflag.SliceValue); !repeatable && slices.Contains(choosingFlags, flag.Name) {
			flag.Value = &onlyOnce{Value: flag.Value, advice: advice[flag.Name]}
		}
	})
	for _, sub := range cmd.Commands() {
		refuseRepeats(sub)
	}
}
