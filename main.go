// Command kwhere is a Kafka explorer for the terminal that answers "where did my message go?".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"kwhere/internal/cli"
	"kwhere/internal/cli/quietinit"
	_ "kwhere/internal/lategc" // for a quicker start
)

func main() {
	quietinit.Restore()
	ctx := untilSignalled()
	os.Exit(cli.Run(ctx, os.Args[1:], cli.ProcessStreams(ctx)))
}

// untilSignalled returns a context that ends when the program is asked to.
func untilSignalled() context.Context {
	// A write to a closed pipe is to fail, not to kill. Ignoring the signal would pass that on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx := context.Background()
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP) // caught for good: a closing window may send it twice
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second one ends the program at once
	return ctx
}
