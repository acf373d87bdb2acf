package clusters

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/ui"
	"kwhere/views/kit"
)

// form asks for a cluster, tries it, and then saves it if it has a name.
type form struct {
	screen *screen
	dialog *ui.Dialog
	saves  bool

	name, brokers, zooKeeper *ui.Field
	security                 *securityFields
	registry, connect        *ui.Field
	logDir, rewrite, proxy   *ui.Field
	readOnly, color          *ui.Field
}

func newForm(screen *screen, saves bool) *form {
	f := &form{
		screen: screen, saves: saves,
		name:      kit.Hinted("name", "What you will give to -c, such as prod."),
		brokers:   kit.Hinted("brokers", "host:port,… Not needed if ZooKeeper or a properties file names them."),
		zooKeeper: kit.Hinted("zookeeper", "Optional: host:port,…/chroot. Enough by itself."),
		registry:  kit.Hinted("registry", "Optional: the Schema Registry's URL."),
		connect:   kit.Hinted("connect", "Optional: the URL of a Kafka Connect worker."),
		logDir:    kit.Hinted("log directory", "Optional: a broker's log directory, if this machine has one."),
		rewrite:   kit.Hinted("rewrite", "Optional, for port-forwards: kafka-0:9092=localhost:19092,…"),
		proxy:     kit.Hinted("proxy", "Optional, for a bastion: socks5://localhost:1080."),
		readOnly:  kit.Hinted("read-only", "Refuse to produce or to change anything.", "no", "yes"),
		color: kit.Hinted("colour", "Marks the cluster's name on every screen.", "none",
			"red", "yellow", "green", "cyan", "blue", "magenta"),
	}
	f.security = newSecurityFields(f.layOut)
	f.dialog = &ui.Dialog{Title: "Connect once", Verb: "connect", Width: 72, Submit: f.submit}
	if saves {
		f.dialog.Title, f.dialog.Verb = "Add a cluster", "try and save"
	}
	f.layOut()
	return f
}

func (f *form) show() { f.screen.Shell.Ask(f.dialog) }

// layOut shows only the fields that apply. Each depends on those above it, so the focus stays where it is.
func (f *form) layOut() {
	var fields []*ui.Field
	if f.saves {
		fields = append(fields, f.name)
	}
	fields = append(append(fields, f.brokers, f.zooKeeper), f.security.fields(f.saves)...)
	fields = append(fields, f.readOnly)
	if f.saves {
		fields = append(fields, f.color)
	}
	f.dialog.Fields = append(fields, f.registry, f.connect, f.logDir, f.rewrite, f.proxy)
}

func (f *form) cluster() configfile.Cluster {
	c := configfile.Cluster{
		Name: kit.Typed(f.name), Brokers: kit.Typed(f.brokers), ZooKeeper: kit.Typed(f.zooKeeper),
		Registry: kit.Typed(f.registry), Connect: kit.Typed(f.connect), Proxy: kit.Typed(f.proxy),
		ReadOnly: f.readOnly.Value() == "yes", Color: strings.TrimPrefix(f.color.Value(), "none"),
		Rewrites: strings.Fields(strings.ReplaceAll(f.rewrite.Value(), ",", " ")),
	}
	if dir := kit.Typed(f.logDir); dir != "" {
		c.LogDirs = []string{dir}
	}
	f.security.addTo(&c)
	return config.Anchored(c)
}

func (f *form) submit() error {
	c, flags := f.cluster(), f.screen.App.Flags()
	if f.saves {
		if err := f.screen.config.Value.file.CheckNewName(c.Name); err != nil {
			return err
		}
	}
	if c.Brokers+c.ZooKeeper+c.Properties == "" {
		return errors.New("give brokers, ZooKeeper, or a properties file under security")
	}
	try := func(ctx context.Context) (config.Settings, error) {
		settings, err := config.ResolveCluster(ctx, flags, c)
		if err != nil {
			return config.Settings{}, err
		}
		chroot, err := cluster.Probe(ctx, settings)
		if err != nil || chroot == "" || c.ZooKeeper == "" {
			return settings, err
		}
		// Without it, every run would look for it again, and say so.
		c.ZooKeeper = strings.TrimSuffix(c.ZooKeeper, "/") + chroot
		return config.ResolveCluster(ctx, flags, c)
	}
	f.screen.attempt(cmp.Or(c.Name, "the cluster"), try, f.show, func(settings config.Settings, err error) {
		if err != nil {
			f.explain(c, settings, err)
		} else {
			f.accept(c, settings)
		}
	})
	return nil
}

// explain shows an error, and leads back to the form with all that was typed. Valid settings may be kept although nothing answers.
func (f *form) explain(c configfile.Cluster, settings config.Settings, err error) {
	choices := []ui.Action{{Keys: []string{"enter", "esc", "q"}, Label: "back to the form", Run: f.show}}
	if label := "connect anyway"; settings.HasCluster() {
		if f.saves {
			label = "save anyway"
		}
		choices = append(choices, kit.Do("y", label, "", func() { f.accept(c, settings) }))
	}
	f.screen.Shell.Ask(&ui.Dialog{Title: "Cannot connect", Body: problemLines(err), Choices: choices, Width: f.dialog.Width})
}

func (f *form) accept(c configfile.Cluster, settings config.Settings) {
	if f.saves {
		if err := configfile.Add(c); err != nil {
			f.explain(c, config.Settings{}, err)
			return
		}
		f.screen.reload()
	}
	f.screen.enter(settings)
}
