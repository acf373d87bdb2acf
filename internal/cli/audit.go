package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/explain/audit"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

type auditOptions struct {
	audit.Options
	grows               bool
	growTo              int
	batchSizes, lingers []int
}

func newAuditCommand(e *env) *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit TOPIC",
		Short: "Explain how a topic's keys are routed and its records batched",
		Long: `Sample each partition's history, and report which partitioner explains the keys,
keys that live in more than one partition, skew, hot keys, how the producers batch,
and an estimate of what other values of batch.size and linger.ms would give.

What it finds does not change the exit code.`,
		Example: `  kwhere -b localhost:9092 audit orders
  kwhere -b localhost:9092 audit orders --all --grow-to 12
  kwhere -b localhost:9092 audit clicks --batch-size 65536 --linger-ms 10,50,200`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.grows = cmd.Flags().Changed("grow-to")
			return o.run(cmd.Context(), e, args[0])
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Sample, "sample", audit.DefaultSample, "read about this `count` of records")
	flags.BoolVar(&o.All, "all", false, "read every record")
	flags.IntVar(&o.growTo, "grow-to", 0, "say how many keys would move with this `count` of partitions")
	flags.IntSliceVar(&o.batchSizes, "batch-size", nil, "estimate for these values of batch.size, in `bytes,...`")
	flags.IntSliceVar(&o.lingers, "linger-ms", nil, "estimate for these values of linger.ms, in `ms,...`")
	cmd.MarkFlagsMutuallyExclusive("sample", "all")
	return prints[auditRow](e, cmd)
}

func (o auditOptions) run(ctx context.Context, e *env, topic string) error {
	if o.Sample < 1 || o.Sample > audit.LargestSample {
		return usageErrorf("--sample must be from 1 to %d; --all reads every record", audit.LargestSample)
	}
	settings, err := o.settings()
	if err != nil {
		return err
	}
	report, err := o.read(ctx, e, topic)
	if err != nil {
		return err
	}
	var growth *audit.Growth
	if o.grows {
		growth = new(report.Grow(o.growTo))
	}
	if estimates := report.Estimates(settings...); e.format == output.Table {
		err = printAudit(e, report, growth, estimates)
	} else {
		err = printRows(e, []auditRow{newAuditRow(report, growth, estimates)})
	}
	if err != nil {
		return err
	}
	return partial(report.Missing)
}

// settings returns the producer settings to estimate: every pair of a --batch-size and a --linger-ms.
func (o auditOptions) settings() (settings []audit.Setting, err error) {
	switch {
	case o.batchSizes == nil && o.lingers == nil:
		return audit.UsualSettings(), nil
	case o.batchSizes == nil:
		o.batchSizes = []int{audit.DefaultBatchSize}
	case o.lingers == nil:
		o.lingers = []int{audit.DefaultLingerMillis}
	}
	for _, size := range o.batchSizes {
		for _, linger := range o.lingers {
			setting := audit.Setting{BatchSize: size, LingerMillis: linger}
			if err := setting.Check(); err != nil {
				return nil, usageErrorf("%w", err)
			}
			settings = append(settings, setting)
		}
	}
	return settings, nil
}

// read samples the topic, and shows its progress on a terminal.
func (o auditOptions) read(ctx context.Context, e *env, name string) (*audit.Report, error) {
	c, err := e.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if o.grows { // check the flag before the slow read
		topic, _, err := c.Topic(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := audit.CheckGrowth(len(topic.Partitions), o.growTo); err != nil {
			return nil, usageErrorf("--grow-to: %w", err)
		}
	}
	show := e.newConsole().show
	defer show("")
	o.Progress = func(p audit.Progress) {
		show(fmt.Sprintf("read %s · %s", evidence.Percent(p.Fraction), human.Plural(p.Records, "record")))
	}
	return audit.Run(ctx, c, name, o.Options)
}

func printAudit(e *env, r *audit.Report, growth *audit.Growth, estimates []audit.Estimate) error {
	const maxRows = 5
	findings := r.Findings(time.Now())
	if growth != nil {
		findings = append(findings, r.GrowthLine(*growth))
	}
	page := output.NewVerdictPage(e.Out, r.Verdict())
	page.AddLines(findings)
	page.AddTable(r.SplitTable(maxRows))
	page.AddTable(r.ProducerTable(maxRows))
	page.AddTable(audit.EstimateTable(estimates))
	page.AddLimits(slices.Concat(r.Limits(), r.EstimateLimits()))
	return page.Print()
}
