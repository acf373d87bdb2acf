package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/connect"
	"kwhere/kafka"
)

func (r *run) connectors(ctx context.Context) (findings []Finding, _ error) {
	all, err := connect.Read(ctx, r.cluster)
	if errors.Is(err, connect.ErrNoConnect) && err.Error() == connect.ErrNoConnect.Error() {
		return nil, r.hiddenConnect()
	}
	for _, c := range all {
		inScope := slices.ContainsFunc(c.Topics, r.isChosen) || slices.Contains(r.options.Groups, c.Group)
		switch {
		case !c.Troubled():
		case inScope || !r.options.confined():
			findings = append(findings, connectorFinding(c))
		case c.Topics == nil && len(r.chosen) > 0:
			err = kafka.Partial(err, fmt.Errorf("connector %s does not run, and its topics are unknown", c.Name))
		}
	}
	if partial, ok := errors.AsType[*kafka.PartialError](err); ok && len(findings) == 0 {
		err = kafka.Partial(slices.DeleteFunc(partial.Failures, func(err error) bool { return errors.Is(err, connect.ErrWorkerGone) })...)
	}
	// The cause may be a status topic that was named and does not exist, which must not pass for one just deleted.
	if err != nil {
		err = errors.New(err.Error())
	}
	return findings, err
}

// hiddenConnect is an error if workers run whose status topic was not found.
func (r *run) hiddenConnect() error {
	if r.options.confined() {
		return nil
	}
	groups, _ := r.groups() // the sections on groups report it
	return connect.Hidden(r.topics, groups)
}

// connectorFinding is only a warning for the states that a rebalance of the workers passes through.
func connectorFinding(c connect.Connector) Finding {
	f := Finding{Severity: Warning, Kind: Connector, Subject: c.Name, Place: Place{Connector: c.Name},
		Hurts: "whoever waits for what it copies", Next: "if that lasts, look at the workers"}
	troubled := slices.DeleteFunc(slices.Clone(c.Instances), func(i connect.Instance) bool { return !i.Troubled() })
	worst := troubled[max(slices.IndexFunc(troubled, func(i connect.Instance) bool { return i.State == connect.Failed }), 0)]
	f.Detail = fmt.Sprintf("%s is %s", worst.Name(), worst.State)
	if len(troubled) > 1 {
		f.Detail += fmt.Sprintf(", and %d more do not run", len(troubled)-1)
	}
	if cause := worst.Cause(); cause != "" {
		f.Detail += ": " + cause
	}
	if worst.State == connect.Failed {
		f.Severity, f.Next = Error, "mend the cause, then "+command("connectors", "restart", c.Name)
	}
	switch {
	case len(c.Topics) == 0:
	case c.Type == "source":
		f.Hurts, f.starves = "the consumers of "+some(c.Topics), c.Topics
	default:
		f.Hurts += " from " + some(c.Topics)
	}
	if c.Group != "" {
		f.Groups = []string{c.Group}
	}
	return f
}
