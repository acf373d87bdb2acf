// Command bench measures kwhere against its peers, on real Kafka and on a large
// simulated cluster. It needs Linux, Java, kcat and grep. Run it at the top of the checkout:
//
//	go run ./internal/dev/bench [-rows dump,consume] [-runs 3] [-size 1024] [-write docs/performance.md]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A row is one kind of work. It may give several lines of the table.
type row struct {
	name    string
	measure func(*fixtures, context.Context) ([]result, error)
}

// Those on real Kafka come first, so that it can be stopped before the simulated cluster starts.
// Up to "owners" the real cluster is a small one.
var allRows = []row{
	{"dump", (*fixtures).dump},
	{"verify", (*fixtures).verify},
	{"find", (*fixtures).find},
	{"consume", (*fixtures).consume},
	{"grep", (*fixtures).grep},
	{"key", (*fixtures).key},
	{"where", (*fixtures).where},
	{"count", (*fixtures).countBy},
	{"avro", (*fixtures).whereOnAvro},
	{"growth", (*fixtures).growth},
	{"far", (*fixtures).far},
	{"produce", (*fixtures).produce},
	{"defaults", (*fixtures).produceByDefault},
	{"produce-far", (*fixtures).produceFar},
	{"topics", (*fixtures).topics},
	{"owners", (*fixtures).owners},
	{"wide", (*fixtures).wide},
	{"huge", (*fixtures).huge},
	{"produce-wide", (*fixtures).produceWide},
	{"commits", (*fixtures).commitAges},
	{"large", (*fixtures).large},
	{"idle", (*fixtures).idle},
	{"tail", (*fixtures).tail},
	{"burst", (*fixtures).burst},
}

type options struct {
	rows      []row
	runs      int
	mebibytes int
	binary    string
	page      string
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{rows: allRows}
	flag.Func("rows", "measure only these `rows`: "+rowNames(), o.selectRows)
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each command")
	flag.IntVar(&o.mebibytes, "size", 1024, "the data in `MiB`; the targets are for 1024")
	flag.StringVar(&o.binary, "kwhere", "", "measure this `program`, not a build of the checkout")
	flag.StringVar(&o.page, "write", "", "put the table between the marker lines of this `file`")
	flag.Parse()
	if flag.NArg() > 0 || o.runs < 1 || o.mebibytes < 10 {
		fmt.Fprintln(os.Stderr, "bench takes only flags, with -runs of 1 or more and -size of 10 or more")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func rowNames() string {
	var names []string
	for _, r := range allRows {
		names = append(names, r.name)
	}
	return strings.Join(names, ", ")
}

func (o *options) selectRows(list string) error {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(allRows, func(r row) bool { return r.name == name }) {
			return fmt.Errorf("there is no row %q", name)
		}
	}
	o.rows = slices.DeleteFunc(slices.Clone(allRows), func(r row) bool { return !slices.Contains(names, r.name) })
	return nil
}

// run goes on past a row that fails. A missed target is a result, not a failure.
func (o options) run(ctx context.Context) (err error) {
	if o.page != "" {
		if _, _, err := aroundResults(o.page); err != nil {
			return err
		}
	}
	fx, err := newFixtures(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, fx.close()) }()

	var results []result
	var failures []error
	for _, r := range o.rows {
		log.Println("measuring", r.name)
		measured, err := r.measure(fx, ctx)
		if ctx.Err() != nil {
			fmt.Print(fx.report(results))
			return errors.New("interrupted")
		}
		if err != nil {
			log.Printf("%s failed: %v", r.name, err)
			measured = append(measured, result{work: r.name, outcome: "could not be measured"})
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
		results = append(results, measured...)
	}
	report := fx.report(results)
	fmt.Print(report)
	if o.page != "" {
		failures = append(failures, rewriteResults(o.page, report))
	}
	return errors.Join(failures...)
}
