package configfile

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"kwhere/internal/config/atomicfile"
	"kwhere/internal/text/lazyregexp"
)

// lines writes a cluster as an entry of the clusters mapping, indent spaces a level.
func (c Cluster) lines(indent int) []string {
	var lines []string
	add := func(level int, text string) { lines = append(lines, strings.Repeat(" ", level*indent)+text) }
	value := func(level int, key, value string) {
		if value != "" {
			add(level, key+": "+quoted(value))
		}
	}
	list := func(key string, items []string) {
		for i, item := range items {
			if i == 0 {
				add(2, key+":")
			}
			add(3, "- "+quoted(item))
		}
	}
	add(1, quoted(c.Name)+":")
	value(2, "color", c.Color)
	if c.ReadOnly {
		add(2, "read_only: true")
	}
	value(2, "brokers", c.Brokers)
	value(2, "zookeeper", c.ZooKeeper)
	value(2, "listener", c.Listener)
	value(2, "registry", c.Registry)
	value(2, "connect", c.Connect)
	list("log_dirs", c.LogDirs)
	list("rewrite", c.Rewrites)
	value(2, "proxy", c.Proxy)
	value(2, "properties", c.Properties)
	for i, s := range c.Settings {
		if i == 0 {
			add(2, "settings:")
		}
		if !s.Value.IsElsewhere() {
			add(3, quoted(s.Name)+": "+quoted(s.Value.Text))
			continue
		}
		add(3, quoted(s.Name)+":")
		value(4, "env", s.Value.Env)
		value(4, "file", s.Value.File)
		value(4, "command", s.Value.Command)
	}
	return lines
}

var needsNoQuotes = lazyregexp.New(`^[\w/]([\w/.,:=@ -]*[\w/])?$`)

// quoted relies on YAML knowing every escape that Go writes.
func quoted(text string) string {
	if needsNoQuotes.MatchString(text) && !strings.Contains(text, ": ") {
		return text
	}
	return strconv.Quote(text)
}

// replace writes the new text atomically, readable only by its owner. It keeps a symbolic link and CRLF line ends.
func replace(path, text string) error {
	if old, _ := os.ReadFile(path); bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return atomicfile.Replace(path, []byte(text))
}
