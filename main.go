// Command kwhere is a Kafka explorer for the terminal that answers "where did my message go?".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"kwhere/internal/cli"
	"kwhere/internal/quietinit"
)

func main() {
	quietinit.Restore()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
