package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kwhere/internal/cli/output"
	"kwhere/internal/demo/apache"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

func newCompletionCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Long: `Print the completion script for bash, zsh, fish or powershell.

It offers the topics and groups of the cluster that the line names so far, or of the default one.`,
		Example: `  source <(kwhere completion bash)
  kwhere completion zsh > "${fpath[1]}/_kwhere"
  kwhere completion fish > ~/.config/fish/completions/kwhere.fish`,
		Args: exactArgs("SHELL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return output.WriteError(root.GenBashCompletionV2(e.Out, true))
			case "zsh":
				return output.WriteError(root.GenZshCompletion(e.Out))
			case "fish":
				return output.WriteError(root.GenFishCompletion(e.Out, true))
			case "powershell":
				return output.WriteError(root.GenPowerShellCompletionWithDesc(e.Out))
			}
			return usageErrorf("there is no completion for %q: use bash, zsh, fish or powershell", args[0])
		},
	}
}

// addCompletions derives completions from the placeholders in each Use line and the names of flags, so a new command needs
// no code for them.
func addCompletions(cmd *cobra.Command, e *env) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return e.argumentCompletion(cmd, placeholderAt(cmd.Use, len(args)))(cmd, args, typed)
	}
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.PersistentFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, e.flagCompletion(flag)) // fails only for a flag that has one already
		})
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub, e)
	}
}

// placeholderAt returns the placeholder for an argument in a Use line such as "route [KEY...] (--topic T)", or "".
func placeholderAt(use string, index int) string {
	for i, word := range strings.Fields(use)[1:] {
		word = strings.Trim(word, "[]()")
		if strings.HasPrefix(word, "-") {
			break
		}
		if name, repeats := strings.CutSuffix(word, "..."); repeats || i == index {
			return name
		}
	}
	return ""
}

var (
	anyFile   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	anyFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// argumentCompletion picks the completions for a placeholder. NAME means an existing item of the parent command's kind,
// such as a topic under "topics", except in commands that create one.
func (e *env) argumentCompletion(cmd *cobra.Command, placeholder string) cobra.CompletionFunc {
	if placeholder == "NAME" && cmd.Name() != "create" && cmd.Name() != "add" {
		placeholder = strings.ToUpper(strings.TrimSuffix(cmd.Parent().Name(), "s"))
	}
	switch placeholder {
	case "TOPIC":
		return e.fromCluster(topicNames)
	case "GROUP":
		return e.fromCluster(groupNames)
	case "CLUSTER":
		return clusterNames
	case "SHELL":
		return oneOf("bash", "zsh", "fish", "powershell")
	case "DIR", "LOGDIR":
		return anyFolder
	case "PATH", "FILE":
		if cmd.Parent().Name() != "zk" {
			return anyFile
		}
	}
	return cobra.NoFileCompletions
}

// flagValues has the flags that take one of a few words.
var flagValues = map[string]string{
	"output":       "table json csv",
	"input":        "lines jsonl",
	"report":       "records batches none",
	"fail-on":      "error warning note",
	"sort":         "time",
	"isolation":    "committed uncommitted",
	"kafka":        apache.ZooKeeperVersion + " " + apache.KRaftVersion,
	"key-format":   "string hex int long uuid",
	"value-format": "json string hex int long short float double uuid registry",
}

// flagCompletion picks the completions for a flag by its name, or else by the placeholder in its help.
func (e *env) flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	if values, ok := flagValues[flag.Name]; ok {
		return oneOf(strings.Fields(values)...)
	}
	switch flag.Name {
	case "topic":
		return e.fromCluster(topicNames)
	case "group":
		return e.fromCluster(groupNames)
	case "cluster", "with":
		return clusterNames
	case "skip":
		return oneOf(kindNames()...)
	case "theme":
		return themeNames
	case "partitioner":
		return partitionerNames
	case "setting":
		return settingNames
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); strings.ToLower(placeholder) {
	case "file", "path":
		return anyFile
	case "directory", "dir":
		return anyFolder
	}
	return cobra.NoFileCompletions
}

func oneOf(values ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completionsFor(values, typed)
	}
}

// completionsFor keeps the candidates that start with what was typed. One may end in a tab and a description.
func completionsFor(candidates []string, typed string) ([]string, cobra.ShellCompDirective) {
	matching := slices.DeleteFunc(slices.Clone(candidates), func(c string) bool { return !strings.HasPrefix(c, typed) })
	return matching, cobra.ShellCompDirectiveNoFileComp
}

func partitionerNames(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, kind := range partitioner.Kinds() {
		names = append(names, cobra.CompletionWithDesc(kind.String(), "as in "+kind.AsIn()))
	}
	return completionsFor(names, typed)
}

// settingNames offers the producer's settings for -X, and after the = their values.
func settingNames(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names, values []string
	for _, setting := range producer.DefaultConfig().Settings() {
		names = append(names, cobra.CompletionWithDesc(setting.Name+"=", setting.Help))
		for _, choice := range setting.Choices {
			values = append(values, fmt.Sprintf("%s=%s", setting.Name, choice))
		}
	}
	if strings.Contains(typed, "=") {
		return completionsFor(values, typed)
	}
	names, directive := completionsFor(names, typed)
	return names, directive | cobra.ShellCompDirectiveNoSpace
}
