package cli

import (
	"fmt"
	"strings"
	"time"

	"kwhere/internal/text/human"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kwhere/internal/cli/output"
)

// Manual returns the man page, in roff. Only the release tool calls it, so the linker leaves it out of the binary.
func Manual(version string, date time.Time) string {
	root := newRoot(&env{format: output.Table})
	m := new(manual)
	fmt.Fprintf(m, ".TH KWHERE 1 %s \"kwhere %s\" \"User Commands\"\n.nh\n.ad l\n", human.Date(date), roff(version))
	fmt.Fprintf(m, ".SH NAME\nkwhere \\- %s\n", roff(root.Short))
	m.WriteString(".SH SYNOPSIS\n.B kwhere\n[\\fIoptions\\fR] [\\fIcommand\\fR]\n.SH DESCRIPTION\n")
	m.paragraphs("Without a command, kwhere opens the explorer, where ? lists the keys. " +
		"A command prints its data on standard output, and notes and errors on standard error.")
	m.verbatim(root.Example)
	m.WriteString(".SH OPTIONS\nThese may stand before or after any command.\n")
	m.flags(root.PersistentFlags())
	m.item(`\fB\-h\fR, \fB\-\-help\fR`, "print the help of kwhere or of a command")
	m.item(`\fB\-v\fR, \fB\-\-version\fR`, "print the version")
	m.WriteString(".SH COMMANDS\n")
	m.commands(root)
	m.WriteString(".SH EXIT STATUS\n")
	m.item(fmt.Sprint(exitDone), "Done.")
	m.item(fmt.Sprint(exitFailed), "Failed, not found, refused, or damage found.")
	m.item(fmt.Sprint(exitUsage), "Wrong usage or settings.")
	m.item(fmt.Sprint(exitPartial), "Partial: something was printed, and standard error names what could not be read.")
	m.WriteString(".SH ENVIRONMENT\n")
	m.item("NO_COLOR", "If set, nothing is drawn in colour.")
	m.item("VISUAL, EDITOR", "The editor for long values.")
	m.item("KWHERE_HISTORY", "If off, no history is read or stored.")
	m.item("KWHERE_MESSAGES", "The folder of saved messages, in place of .kwhere/messages and the user's own.")
	m.WriteString(".SH FILES\n")
	m.item("$XDG_STATE_HOME/kwhere", "Histories and other state. The variable stands for ~/.local/state unless it is set.")
	m.item("$XDG_CONFIG_HOME/kwhere/config.yaml", "Named clusters. The variable stands for ~/.config unless it is set.")
	return m.String()
}

type manual struct{ strings.Builder }

func (m *manual) commands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		fmt.Fprintf(m, ".SS \"%s\"\n", roff(parent.CommandPath()+" "+cmd.Use))
		if cmd.Long != "" {
			m.paragraphs(cmd.Long)
		} else {
			m.paragraphs(cmd.Short + ".")
		}
		m.flags(cmd.LocalFlags())
		m.verbatim(cmd.Example)
		m.commands(cmd)
	}
}

func (m *manual) flags(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		placeholder, usage := pflag.UnquoteUsage(flag)
		term := `\fB` + roff("--"+flag.Name) + `\fR`
		if flag.Shorthand != "" {
			term = `\fB\-` + flag.Shorthand + `\fR, ` + term
		}
		if placeholder != "" {
			term += ` \fI` + roff(placeholder) + `\fR`
		}
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		m.item(term, usage)
	})
}

// item takes its term as roff, and its meaning as text.
func (m *manual) item(term, meaning string) { fmt.Fprintf(m, ".TP\n%s\n%s\n", term, roff(meaning)) }

// paragraphs keeps the layout of those with indented lines.
func (m *manual) paragraphs(text string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			m.verbatim(paragraph)
		} else {
			fmt.Fprintf(m, ".PP\n%s\n", roff(paragraph))
		}
	}
}

func (m *manual) verbatim(text string) {
	if text != "" {
		fmt.Fprintf(m, ".PP\n.EX\n%s\n.EE\n", roff(text))
	}
}

// roff escapes text, so that a command copied from the page has the characters that were written.
func roff(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		switch name := strings.IndexRune("'\"`~^", r); {
		case name >= 0:
			escaped.WriteString(`\(` + []string{"aq", "dq", "ga", "ti", "ha"}[name])
		case r == '\\':
			escaped.WriteString(`\e`)
		case r == '-':
			escaped.WriteString(`\-`)
		case r == '.' && (i == 0 || text[i-1] == '\n'):
			escaped.WriteString(`\&.`)
		case r > '~':
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
