package journeys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/journey"
	"kwhere/ui"
	"kwhere/views/kit"
)

// chosen is what the user has set for all of a session's journeys and flows.
type chosen struct{ journey.Options }

func optionsOf(s *kit.Session) *chosen {
	return kit.Keep(s, "", func() *chosen {
		return &chosen{journey.Options{Within: journey.DefaultWithin, MaxBytes: journey.DefaultMaxBytes}}
	})
}

func (o *chosen) otherNames() (names []string) {
	for _, other := range o.Others {
		names = append(names, other.Settings.Name)
	}
	return names
}

// flags are those of the command that searches in the same way.
func (o *chosen) flags() (flags []string) {
	for _, name := range o.Headers {
		flags = append(flags, "--header", name)
	}
	for _, name := range o.otherNames() {
		flags = append(flags, "--with", name)
	}
	if o.Within != journey.DefaultWithin {
		flags = append(flags, "--within", o.Within.String())
	}
	if o.MaxBytes != journey.DefaultMaxBytes {
		flags = append(flags, "--max-mb", fmt.Sprint(o.MaxBytes>>20))
	}
	return flags
}

func listIn(field *ui.Field) []string {
	return strings.FieldsFunc(field.Value(), func(r rune) bool { return r == ',' || r == ' ' })
}

// optionsAction is the key that changes the options, and then calls again.
func optionsAction(s *kit.Session, again func()) ui.Action {
	return kit.Do("o", "options", "name a header or another cluster, or search longer", func() { askOptions(s, again) })
}

func askOptions(s *kit.Session, again func()) {
	o := optionsOf(s)
	headers := kit.Prefilled("header", strings.Join(o.Headers, ", "),
		"One that your applications pass on, such as correlation-id. traceparent and b3 are known anyway.")
	with := kit.Prefilled("with cluster", strings.Join(o.otherNames(), ", "), "A named cluster into which mirrors are followed.")
	within := kit.Prefilled("within", o.Within.String(), "How long after a record, and around its commit, outputs are looked for.")
	most := kit.Prefilled("max-mb", fmt.Sprint(o.MaxBytes>>20), "The most to read, in MiB.")
	submit := func() error {
		next := o.Options
		var err error
		next.Within, err = time.ParseDuration(kit.Typed(within))
		if err != nil || next.Within < time.Millisecond {
			return errors.New("within must be a time such as 30s")
		}
		megabytes, err := kit.WholeNumber(most, int16(1))
		if err != nil {
			return err
		}
		next.Headers, next.MaxBytes = listIn(headers), int64(megabytes)<<20
		names, flags, opened := listIn(with), s.App.Flags(), o.Others
		ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (others []*cluster.Cluster, err error) {
			for _, name := range names {
				if i := slices.IndexFunc(opened, func(c *cluster.Cluster) bool { return c.Settings.Name == name }); i >= 0 {
					others = append(others, opened[i])
					continue
				}
				other, err := cluster.OpenNamed(ctx, flags, name)
				if err != nil {
					return nil, err
				}
				context.AfterFunc(s.Ctx, other.Close)
				others = append(others, other)
			}
			return others, nil
		}, func(others []*cluster.Cluster, err error) {
			if err != nil {
				s.Shell.Fail(err)
				return
			}
			next.Others = others
			o.Options = next
			again()
		})
		return nil
	}
	s.Shell.Ask(&ui.Dialog{Title: "How to search", Fields: []*ui.Field{headers, with, within, most}, Verb: "search", Submit: submit})
}
