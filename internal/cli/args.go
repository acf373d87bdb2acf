package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kwhere/internal/text/suggest"
)

// exactArgs requires one argument for each name, and uses the names in its error.
func exactArgs(names ...string) cobra.PositionalArgs {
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

// noArgs refuses arguments. If cmd has subcommands, it treats the first argument as a misspelling of one.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || !cmd.HasSubCommands() {
		return exactArgs()(cmd, args)
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("%s has no command %q%s", cmd.CommandPath(), args[0], suggest.Question(args[0], names))
}

// suggestFlag adds the most similar flags to the error about an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if words := cmd.Flags().Args(); ok && cmd.HasSubCommands() && len(words) > 0 {
		return noArgs(cmd, words) // the flag may be right, and its command mistyped
	}
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	return fmt.Errorf("%w%s", err, suggest.Question("--"+unknown.GetSpecifiedName(), names))
}

// needsSubcommand is the RunE of a command that only holds others.
func needsSubcommand(cmd *cobra.Command, _ []string) error {
	var uses []string
	for _, sub := range cmd.Commands() {
		uses = append(uses, "  "+cmd.CommandPath()+" "+sub.Use)
	}
	return usageErrorf("use one of:\n%s\nSee '%s --help'.", strings.Join(uses, "\n"), cmd.CommandPath())
}
