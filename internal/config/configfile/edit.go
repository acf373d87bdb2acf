package configfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"kwhere/internal/config/atomicfile"
	"kwhere/internal/text/lazyregexp"
)

// The length is checked separately: a bound in the pattern would take a tenth of every command's start-up to compile.
var clusterName = lazyregexp.New(`^[\pL\pN_][\pL\pN_.-]*$`)

const maxNameLength = 64

// CheckNewName says why a new cluster cannot have a name.
func (f File) CheckNewName(name string) error {
	switch {
	case !clusterName.MatchString(name), utf8.RuneCountInString(name) > maxNameLength:
		return errors.New("a cluster's name is a word of letters, digits, dots, dashes and underscores")
	case slices.Contains(f.Names(), name):
		return fmt.Errorf("there is a cluster named %s already: choose another name, or remove it first", name)
	}
	return nil
}

// Add saves a new cluster.
func Add(c Cluster) error {
	return edit(func(d *document) error {
		if err := d.CheckNewName(c.Name); err != nil {
			return err
		}
		indent, at := 2, len(d.lines)+1
		switch section := d.find("clusters"); {
		case section.key == nil:
			d.lines = append(d.lines, "clusters:")
		case len(section.value.Content) == 0:
			at = section.key.Line
			d.lines[at-1] = strings.Replace(d.lines[at-1], " {}", "", 1)
		default:
			indent, at = section.value.Content[0].Column-1, d.endOf(section.key)
		}
		lines := c.lines(indent)
		d.lines, d.Clusters = slices.Insert(d.lines, at, lines...), append(d.Clusters, c)
		return nil
	})
}

// Remove deletes a cluster's lines. If it was the default, there is then none.
func Remove(name string) error {
	return edit(func(d *document) error {
		if _, err := d.Cluster(name); err != nil {
			return err
		}
		i := slices.Index(d.Names(), name)
		named, _ := pairsOf(d.find("clusters").value) // it has been read once
		start, end := named[i].key.Line-1, d.endOf(named[i].key)
		d.lines, d.Clusters = slices.Delete(d.lines, start, end), slices.Delete(d.Clusters, i, i+1)
		if d.Default != name {
			return nil
		}
		at := d.find("default").key.Line - 1
		if at > start {
			at -= end - start
		}
		d.lines, d.Default = slices.Delete(d.lines, at, at+1), ""
		return nil
	})
}

// SetDefault names the cluster to use when none is given, or with "" none.
func SetDefault(name string) error {
	return edit(func(d *document) error {
		line := "default:"
		if name != "" {
			if _, err := d.Cluster(name); err != nil {
				return err
			}
			line += " " + quoted(name)
		}
		d.Default = name
		if old := d.find("default"); old.key != nil {
			d.lines[old.key.Line-1] = strings.TrimSpace(line + " " + old.value.LineComment + old.key.LineComment)
		} else if name != "" {
			d.lines = slices.Insert(d.lines, d.find("version").key.Line, line)
		}
		return nil
	})
}

// endOf returns the index after the last line that is indented below a key.
func (d *document) endOf(key *yaml.Node) int {
	end := key.Line
	for i := end; i < len(d.lines); i++ {
		text := strings.TrimLeft(d.lines[i], " \t")
		inside := len(d.lines[i])-len(text) >= key.Column
		switch {
		case text == "", !inside && text[0] == '#':
		case !inside:
			return end
		default:
			end = i + 1
		}
	}
	return end
}

// edit lets change alter both the file's lines and the File that they should parse to. It saves the lines only if the two
// agree.
func edit(change func(*document) error) error {
	path := Path()
	if path == "" {
		return errors.New("there is no place for the config file: set HOME or XDG_CONFIG_HOME")
	}
	unlock, err := atomicfile.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	doc, err := read(path)
	if err != nil {
		return err
	}
	errLayout := fmt.Errorf("%s is laid out in a way that kwhere cannot change safely: edit it by hand", path)
	if strings.ContainsAny(doc.text(), "\u0085\u2028\u2029") { // YAML counts these as line ends, and we do not
		return errLayout
	}
	if doc.find("version").key == nil {
		doc, err = doc.withVersion()
		if err != nil {
			return errLayout
		}
	}
	if err := change(&doc); err != nil {
		return err
	}
	if result, err := parse(doc.text()); err != nil || !reflect.DeepEqual(result.normalized(), doc.normalized()) {
		return errLayout
	}
	return replace(path, doc.text())
}

func (d *document) withVersion() (document, error) {
	at := len(d.lines)
	if len(d.top) > 0 {
		at = d.top[0].key.Line - 1
	}
	d.lines = slices.Insert(d.lines, at, fmt.Sprintf("version: %d", version))
	return parse(d.text())
}

func (d *document) text() string { return strings.Join(d.lines, "\n") + "\n" }

// normalized is the file in a form to compare: it has no line numbers or comments, and an empty list equals a nil one.
func (f File) normalized() File {
	plain := File{Default: f.Default, Theme: f.Theme}
	for _, c := range f.Clusters {
		c.Line = 0
		c.LogDirs, c.Rewrites = append([]string(nil), c.LogDirs...), append([]string(nil), c.Rewrites...)
		c.Settings = append([]Setting(nil), c.Settings...)
		for i := range c.Settings {
			c.Settings[i].Line, c.Settings[i].HasComment = 0, false
		}
		plain.Clusters = append(plain.Clusters, c)
	}
	return plain
}
