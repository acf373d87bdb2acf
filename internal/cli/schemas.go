package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/schemas"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/safetext"
)

type schemaRow struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	ID      int    `json:"id"`
	Type    string `json:"type"`
}

type schemaTextRow struct {
	Subject    string            `json:"subject"`
	Version    int               `json:"version"`
	ID         int               `json:"id"`
	Type       string            `json:"type"`
	Schema     string            `json:"schema"`
	References []registry.Import `json:"references"`
}

type compatibilityRow struct {
	Subject    string   `json:"subject"`
	Level      string   `json:"level"`
	Compatible bool     `json:"compatible"`
	Version    *int     `json:"version"`
	Objections []string `json:"objections" table:"-"`
}

type schemasRun func(ctx context.Context, client *registry.Client, args []string) error

// withRegistry gives cmd a RunE that needs the registry and no broker.
func withRegistry(e *env, cmd *cobra.Command, run schemasRun) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e.flags.Reach = config.OnlyRegistry
		client, err := e.requireRegistry(cmd.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		return asUsage(run(cmd.Context(), client, args))
	}
	return cmd
}

func (e *env) requireRegistry(ctx context.Context) (*registry.Client, error) {
	client, err := e.registry(ctx)
	if err == nil && client == nil {
		err = usageErrorf("%w", schemas.ErrNoRegistry)
	}
	return client, err
}

func newSchemasCommand(e *env) *cobra.Command {
	cmd := withRegistry(e, &cobra.Command{
		Use:   "schemas [SUBJECT]",
		Short: "List the registry's subjects or one's versions, and show, compare, check or register a schema",
		Example: `  kwhere --registry http://localhost:8081 schemas
  kwhere --registry http://localhost:8081 schemas orders-value`,
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, client *registry.Client, args []string) (err error) {
		var versions []registry.Version
		if len(args) == 0 {
			versions, err = schemas.Latest(ctx, client)
		} else {
			versions, err = schemas.Versions(ctx, client, args[0])
		}
		var rows []schemaRow
		for _, v := range versions {
			rows = append(rows, schemaRow{v.Subject, v.Number, v.ID, string(v.Language)})
		}
		return printResult(e, rows, err)
	})
	cmd.AddCommand(newShowSchemaCommand(e), newDiffSchemasCommand(e), newCheckSchemaCommand(e), newRegisterSchemaCommand(e))
	return prints[schemaRow](e, cmd)
}

// versionAt reads the version that args[i] names, or the latest if there is no such argument. args[0] is the subject.
func versionAt(ctx context.Context, client *registry.Client, args []string, i int) (registry.Version, error) {
	if i >= len(args) || args[i] == "latest" {
		return schemas.One(ctx, client, args[0], registry.Latest)
	}
	number, err := strconv.ParseUint(args[i], 10, 31)
	if err != nil || number == 0 {
		return registry.Version{}, usageErrorf("%q is not a version: give a number from 1, or latest", args[i])
	}
	return schemas.One(ctx, client, args[0], int(number))
}

func newShowSchemaCommand(e *env) *cobra.Command {
	return prints[schemaTextRow](e, withRegistry(e, &cobra.Command{
		Use: "show SUBJECT [VERSION]", Short: "Print a schema, by default the latest", Args: cobra.RangeArgs(1, 2),
		Example: "  kwhere --registry http://localhost:8081 schemas show orders-value 2",
	}, func(ctx context.Context, client *registry.Client, args []string) error {
		v, err := versionAt(ctx, client, args, 1)
		if err != nil {
			return err
		}
		if e.format != output.Table {
			return printRows(e, []schemaTextRow{{v.Subject, v.Number, v.ID, string(v.Language), v.Text, nonNil(v.Imports)}})
		}
		e.notef("version %d of %s, id %d, %s", v.Number, v.Subject, v.ID, v.Language)
		for _, i := range v.Imports {
			e.notef("it refers to %s=%s:%d", i.Name, i.Subject, i.Version)
		}
		text := schemas.Readable(v)
		if output.IsTerminal(e.Out) {
			text = safetext.Lines(text)
		}
		_, err = fmt.Fprintln(e.Out, text)
		return err
	}))
}

func addSchemaFileFlags(cmd *cobra.Command, file *schemas.File) {
	cmd.Flags().StringVar(&file.Type, "type", "", "avro, protobuf or jsonschema; by default as the file's name or the subject says")
	cmd.Flags().StringArrayVar(&file.References, "reference", nil, "a schema that it refers to, as `NAME=SUBJECT:VERSION`; repeatable")
}

func newDiffSchemasCommand(e *env) *cobra.Command {
	var file schemas.File
	cmd := withRegistry(e, &cobra.Command{
		Use: "diff SUBJECT [OLD [NEW]]", Short: "Compare two versions, by default the last two", Args: cobra.RangeArgs(1, 3),
		Example: `  kwhere --registry http://localhost:8081 schemas diff orders-value 1 3
  kwhere --registry http://localhost:8081 schemas diff orders-value --file order.avsc`,
	}, func(ctx context.Context, client *registry.Client, args []string) error {
		before, after, err := versionsToCompare(ctx, client, args, file)
		if err != nil {
			return err
		}
		changes := schemas.Diff(before, after)
		if len(changes) == 0 {
			e.notef("they do not differ, except perhaps in how they are written")
		}
		return printRows(e, newChangeRows(changes))
	})
	cmd.Flags().StringVar(&file.Path, "file", "", "compare with the schema in this `file`, in place of NEW")
	addSchemaFileFlags(cmd, &file)
	return prints[changeRow](e, cmd)
}

func versionsToCompare(
	ctx context.Context, client *registry.Client, args []string, file schemas.File,
) (before, after registry.Version, err error) {
	if file.Path != "" && len(args) > 2 {
		return before, after, usageErrorf("give NEW or --file, not both")
	}
	before, err = versionAt(ctx, client, args, 1)
	switch {
	case err != nil:
	case file.Path != "":
		file.Subject = args[0]
		draft, err := file.Read(ctx, client)
		if err != nil {
			return before, after, err
		}
		return before, draft.AsStored(ctx, client), nil
	case len(args) == 1:
		after = before
		before, err = schemas.Previous(ctx, client, after)
	default:
		after, err = versionAt(ctx, client, args, 2)
	}
	return before, after, err
}

func newCheckSchemaCommand(e *env) *cobra.Command {
	var file schemas.File
	cmd := withRegistry(e, &cobra.Command{
		Use: "check SUBJECT FILE", Short: "Ask whether a schema is compatible with a subject; exit 1 if not",
		Example: "  kwhere --registry http://localhost:8081 schemas check orders-value order.avsc", Args: exactArgs("SUBJECT", "FILE"),
	}, func(ctx context.Context, client *registry.Client, args []string) error {
		file.Subject, file.Path = args[0], args[1]
		draft, err := file.Read(ctx, client)
		if err != nil {
			return err
		}
		v, err := draft.Check(ctx, client)
		if err != nil {
			return err
		}
		row := compatibilityRow{args[0], v.Level, len(v.Objections) == 0, null.Unless(v.Existing, v.Existing > 0), nonNil(v.Objections)}
		err = printRows(e, []compatibilityRow{row})
		for _, objection := range v.Objections {
			e.notef("%s", objection)
		}
		if !row.Compatible {
			return errors.New(v.Summary)
		}
		e.notef("%s", v.Summary)
		return err
	})
	addSchemaFileFlags(cmd, &file)
	return prints[compatibilityRow](e, cmd)
}

func newRegisterSchemaCommand(e *env) *cobra.Command {
	var file schemas.File
	cmd := &cobra.Command{
		Use: "register SUBJECT FILE", Short: "Add a schema to a subject, if it is compatible", Args: exactArgs("SUBJECT", "FILE"),
		Example: "  kwhere --registry http://localhost:8081 schemas register orders-value order.avsc",
		PreRun:  func(*cobra.Command, []string) { e.brokersOptional = true },
	}
	addSchemaFileFlags(cmd, &file)
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		client, err := e.requireRegistry(ctx)
		if err != nil {
			return nil, err
		}
		file.Subject, file.Path = args[0], args[1]
		return file.Register(ctx, c, client)
	})
}
