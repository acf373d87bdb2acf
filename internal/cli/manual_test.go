package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

var (
	// A shell word, or one character that ends a command.
	shellToken = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"|<>();&#])+|[|<>();&#\n]`)
	quoted     = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// invocations returns the arguments of each kwhere in a shell script.
func invocations(script string) (all [][]string) {
	tokens := shellToken.FindAllString(strings.ReplaceAll(script, "\\\n", " ")+"\n", -1)
	for i, token := range tokens {
		if token != "kwhere" {
			continue
		}
		args := []string{}
		for _, word := range tokens[i+1:] {
			if strings.Contains("|<>();&#\n", word) {
				break
			}
			args = append(args, quoted.ReplaceAllString(word, "$1$2"))
		}
		all = append(all, args)
	}
	return all
}

// parse does all that a run does before the command itself starts.
func parse(args []string) (*cobra.Command, error) {
	cmd, rest, err := newRoot(&env{}).Find(args)
	if err != nil {
		return cmd, err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return cmd, err
	}
	for _, err := range []error{cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()} {
		if err != nil {
			return cmd, err
		}
	}
	return cmd, nil
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range allCommands(newRoot(&env{})) {
		var shown []string
		for _, args := range invocations(cmd.Example) {
			found, err := parse(args)
			if err != nil {
				t.Errorf("%s: the example %q: %v", cmd.CommandPath(), args, err)
			}
			shown = append(shown, found.CommandPath())
		}
		if !slices.Contains(shown, cmd.CommandPath()) && (!cmd.HasSubCommands() || len(shown) == 0) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	page := Manual("1.2.3", time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))
	wanted := []string{`.TH KWHERE 1 2026-01-02 "kwhere 1.2.3"`, `\fB\-b\fR, \fB\-\-brokers\fR \fIhost:port,...\fR`, "(default 10s)"}
	for _, cmd := range allCommands(newRoot(&env{})) {
		wanted = append(wanted, roff(cmd.CommandPath()), roff(cmd.Example))
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				wanted = append(wanted, roff("--"+flag.Name)+`\fR`)
			}
		})
	}
	for _, text := range wanted {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %s", text)
		}
	}
}

func TestRoffEscapes(t *testing.T) {
	got := roff(".a -K '\\t' é\n.b")
	if want := `\&.a \-K \(aq\et\(aq \[u00E9]` + "\n" + `\&.b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
