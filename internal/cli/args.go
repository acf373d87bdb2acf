package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// needs checks that exactly the named arguments are there.
func needs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// needsSubcommand is the RunE of a command that only holds others.
func needsSubcommand(cmd *cobra.Command, _ []string) error {
	var uses []string
	for _, sub := range cmd.Commands() {
		uses = append(uses, "  "+cmd.CommandPath()+" "+sub.Use)
	}
	return usageErrorf("use one of:\n%s\nSee '%s --help'.", strings.Join(uses, "\n"), cmd.CommandPath())
}
