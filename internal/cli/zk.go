package cli

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/text/safetext"
	"kwhere/zkmeta"
)

// znodeRow has nulls for a znode that could not be read.
type znodeRow struct {
	Name      string  `json:"name"`
	Path      string  `json:"path" table:"-"`
	Children  *int    `json:"children"`
	Bytes     *int    `json:"bytes" table:"-"`
	Version   *int32  `json:"version"`
	Ephemeral *bool   `json:"ephemeral"`
	Session   *string `json:"ephemeral_owner" table:"-"` // in hex, as ZooKeeper logs it
	Created   *int64  `json:"created" table:"-"`
	Modified  *int64  `json:"modified" table:"time"`
	Summary   *string `json:"summary"`
}

// As in a record, data_b64 takes the place of data that is not UTF-8.
type (
	textZnodeRow struct {
		znodeRow
		Masked bool    `json:"masked" table:"-"`
		Data   *string `json:"data" table:"-"`
	}
	binaryZnodeRow struct {
		znodeRow
		Masked bool   `json:"masked" table:"-"`
		Data   string `json:"data_b64" table:"-"`
	}
)

func newZKCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "zk",
		Short: "Read Kafka's znodes, decoded and with secrets masked",
		Long:  "Read Kafka's znodes, decoded and with secrets masked. Paths are relative to the chroot.",
		Example: `  kwhere -z localhost:2181/kafka zk ls /brokers/ids
  kwhere -z localhost:2181/kafka zk get /controller -o json`,
		Args: noArgs,
		RunE: needsSubcommand,
	}
	cmd.AddCommand(newZKListCommand(e), newZKGetCommand(e))
	return cmd
}

func newZKListCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ls [PATH]",
		Short:   "List the znodes below a path, with what each means",
		Example: "  kwhere -z localhost:2181/kafka zk ls /brokers/ids",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return e.onZnode(cmd.Context(), append(args, "/")[0], e.listZnodes)
		},
	}
	return prints[znodeRow](e, cmd)
}

func newZKGetCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get PATH",
		Short:   "Show a znode's data",
		Example: "  kwhere -z localhost:2181/kafka zk get /controller",
		Args:    exactArgs("PATH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return e.onZnode(cmd.Context(), args[0], e.showZnode)
		},
	}
	prints[textZnodeRow](e, cmd)
	return prints[binaryZnodeRow](e, cmd)
}

// onZnode connects, runs show, and adds the next step to its error.
func (e *env) onZnode(ctx context.Context, path string, show func(context.Context, *zkmeta.Client, string) error) error {
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	if settings.ZooKeeper.Connect == "" {
		return usageErrorf("no ZooKeeper given: use -z host:2181/kafka (a KRaft cluster has none)")
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	chroot, guessed, err := c.ZooKeeper.Chroot(ctx)
	if err != nil {
		return err
	}
	if guessed && len(settings.Kafka.Brokers) > 0 { // with -z alone, env.cluster has noted it
		e.notef("no Kafka at ZooKeeper's root; using the chroot %s", chroot)
	}
	switch err := show(ctx, c.ZooKeeper, path); {
	case errors.Is(err, zkmeta.ErrBadName):
		return usageErrorf("%w", err)
	case errors.Is(err, zkmeta.ErrNotFound) && chroot != "/":
		return fmt.Errorf("%w; paths are relative to the chroot %s", err, chroot)
	default:
		return err
	}
}

func (e *env) listZnodes(ctx context.Context, client *zkmeta.Client, path string) error {
	nodes, err := client.List(ctx, path)
	if err != nil {
		return err
	}
	rows := make([]znodeRow, len(nodes))
	var unread []error
	for i, node := range nodes {
		rows[i] = newZnodeRow(node)
		unread = append(unread, node.Err)
	}
	return printResult(e, rows, errors.Join(unread...))
}

func (e *env) showZnode(ctx context.Context, client *zkmeta.Client, path string) error {
	node, err := client.Get(ctx, path)
	if err != nil {
		return err
	}
	text := string(node.Data)
	shown := cmp.Or(text, "(empty)")
	if node.Data == nil {
		shown = "(no data)"
	}
	if utf8.ValidString(text) {
		err = printRows(e, []textZnodeRow{{newZnodeRow(node), node.Masked, null.Unless(text, node.Data != nil)}})
	} else {
		encoded := base64.StdEncoding.EncodeToString(node.Data)
		shown = "(base64) " + encoded
		err = printRows(e, []binaryZnodeRow{{newZnodeRow(node), node.Masked, encoded}})
	}
	if err != nil || e.format != output.Table {
		return err
	}
	_, err = fmt.Fprintf(e.Out, "\n%s\n", safetext.Lines(shown))
	return output.WriteError(err)
}

func newZnodeRow(node zkmeta.Node) znodeRow {
	read, stat := node.Err == nil, node.Stat
	return znodeRow{
		Name:      node.Name(),
		Path:      node.Path,
		Children:  null.Unless(stat.Children, read),
		Bytes:     null.Unless(stat.Size, read),
		Version:   null.Unless(stat.Version, read),
		Ephemeral: null.Unless(stat.EphemeralOwner != 0, read),
		Session:   null.Unless(fmt.Sprintf("%#x", uint64(stat.EphemeralOwner)), stat.EphemeralOwner != 0),
		Created:   null.Unless(stat.Created.UnixMilli(), read && stat.Created.UnixMilli() > 0),
		Modified:  null.Unless(stat.Modified.UnixMilli(), read && stat.Modified.UnixMilli() > 0),
		Summary:   null.IfEmpty(node.Summary),
	}
}
