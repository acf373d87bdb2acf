package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/properties"
	"kwhere/internal/text/textfile"
)

// currentDir is the current folder, as a start for relative paths.
const currentDir = "."

func splitOverride(override string) (name, text string, err error) {
	name, text, ok := strings.Cut(override, "=")
	name = strings.TrimSpace(name)
	if !ok || name == "" {
		return "", "", errors.New("-X takes name=value, as in -X acks=1")
	}
	return name, strings.TrimSpace(text), nil
}

// readFlags gathers -F, -X and the flags that stand for a setting.
func readFlags(flags Flags) (values, error) {
	vs := values{}
	if flags.Properties != "" {
		path := configfile.Locate(flags.Properties, currentDir)
		// Java looks in the current folder; people who are handed a folder of files expect that one.
		if err := vs.readProperties(path, currentDir, filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	for _, override := range flags.Overrides {
		name, text, err := splitOverride(override)
		if err != nil {
			return nil, err
		}
		vs.set(value{name: name, text: text, origin: strings.TrimSpace("-X " + safeName(name)), dirs: []string{currentDir}})
	}
	vs.setIfGiven(brokersName, flags.Brokers, "-b")
	vs.setIfGiven(zooKeeperName, flags.ZooKeeper, "-z")
	vs.setIfGiven(registryName, flags.Registry, "--registry")
	vs.setIfGiven(connectName, flags.Connect, "--connect")
	vs.setIfGiven(proxyName, flags.Proxy, "--proxy")
	return vs, vs.invalid()
}

// readCluster gathers a cluster's settings. A value from the environment, a file or a command is fetched only if it is
// wanted.
func readCluster(ctx context.Context, c configfile.Cluster, wanted func(name string) bool) (values, error) {
	vs, dir := values{}, configfile.Dir()
	if path := configfile.Locate(c.Properties, dir); path != "" {
		if err := vs.readProperties(path, filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	for _, setting := range c.Settings {
		if setting.Value.IsElsewhere() && !wanted(javaName(strings.ToLower(setting.Name))) {
			continue
		}
		v := value{name: setting.Name, origin: safeName(setting.Name), dirs: []string{dir}, hint: hintForSetting(setting)}
		if setting.Line > 0 {
			v = v.at(configfile.Path(), setting.Line)
		}
		setting.Value.File = configfile.Locate(setting.Value.File, dir)
		var err error
		v.text, err = setting.Value.Get(ctx)
		if err != nil {
			return nil, v.withOrigin(err)
		}
		vs.set(v)
	}
	vs.setIfGiven(brokersName, c.Brokers, fieldOrigin(c, "brokers"))
	vs.setIfGiven(zooKeeperName, c.ZooKeeper, fieldOrigin(c, "zookeeper"))
	vs.setIfGiven(registryName, c.Registry, fieldOrigin(c, "registry"))
	vs.setIfGiven(connectName, c.Connect, fieldOrigin(c, "connect"))
	vs.setIfGiven(proxyName, c.Proxy, fieldOrigin(c, "proxy"))
	vs.bind()
	return vs, nil
}

func (vs values) setIfGiven(name, text, origin string) {
	if text != "" {
		vs.set(value{name: name, text: text, origin: origin})
	}
}

func (vs values) readProperties(path string, dirs ...string) error {
	file, err := parseProperties(path)
	if err != nil {
		return err
	}
	if len(file.Entries) == 0 {
		return fmt.Errorf("%s has no settings: is it the right file?", path)
	}
	forKcat := !file.ForJava && (file.ForKcat || kcatFileName.MatchString(filepath.Base(path)))
	if forKcat {
		vs.set(kcatPartitioner)
	}
	for _, e := range file.Entries {
		v := value{name: e.Name, text: e.Value, dirs: dirs, inProperties: true, inKcatFile: forKcat, lostBackslash: e.LostBackslash}
		v = v.at(path, e.Line)
		if containsAnotherSetting(e) {
			v.invalid = v.errorf(`another setting starts within its value: give each a line of its own, with no \ at its end`)
		}
		vs.set(v)
	}
	vs.fillPlaceholders()
	for _, v := range vs {
		v.hint = hintForProperty(*v)
	}
	vs.bind()
	return nil
}

var secretSetting = lazyregexp.New(`(?i)\.(password|secret|jaas\.config|digest|user\.info|key|key\.pem)\s*=`)

// containsAnotherSetting detects two lines that were joined by mistake, which could put a secret into a value that an error
// quotes. JAAS options look the same, and are exempt.
func containsAnotherSetting(e properties.Entry) bool {
	name := strings.ToLower(e.Name)
	return name != "sasl.jaas.config" && slices.Contains(knownNames(), name) && secretSetting.MatchString(e.Value)
}

func parseProperties(path string) (properties.File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return properties.File{}, readError(path, err)
	}
	file, err := properties.Parse(string(text))
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func readError(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

func (v value) at(path string, line int) value {
	v.origin = strings.TrimSuffix(fmt.Sprintf("%s: line %d: %s", path, line, safeName(v.name)), ": ")
	v.line = fmt.Sprintf("%s: line %d", path, line)
	v.place = fmt.Sprintf("line %d of %s", line, filepath.Base(path))
	return v
}

func fieldOrigin(c configfile.Cluster, field string) string {
	if c.Name == "" {
		return field
	}
	return field + " of " + c.Name
}
