// Package secret fetches values that are kept outside the config file.
// Its errors hold neither a value nor a command, which may hold one.
package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"kwhere/internal/text/textfile"
)

// commandTimeout leaves time to touch a key or to answer a password manager.
const commandTimeout = time.Minute

// Value is a setting's value, or where to get it. At most one field is set.
type Value struct {
	Text    string
	Env     string
	File    string
	Command string
}

// Format says where the value comes from, and never what it is.
func (v Value) Format(f fmt.State, _ rune) {
	switch {
	case v.Env != "":
		fmt.Fprint(f, "from $", v.Env)
	case v.File != "":
		fmt.Fprint(f, "from ", v.File)
	case v.Command != "":
		fmt.Fprint(f, "from a command")
	default:
		fmt.Fprint(f, "(hidden)")
	}
}

// IsElsewhere reports a value that has to be fetched.
func (v Value) IsElsewhere() bool { return v.Env+v.File+v.Command != "" }

// Get returns the value. One from a file or a command comes without its last line end.
func (v Value) Get(ctx context.Context) (string, error) {
	switch {
	case v.Env != "":
		if value := os.Getenv(v.Env); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the environment variable %s is not set", v.Env)
	case v.File != "":
		data, err := textfile.Read(v.File)
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot read %s: %w", v.File, failed.Err)
		}
		return nonEmpty(data, err, v.File+" is empty")
	case v.Command != "":
		output, err := run(ctx, v.Command)
		return nonEmpty(output, err, "the command printed nothing")
	}
	return v.Text, nil
}

func nonEmpty(data []byte, err error, complaint string) (string, error) {
	value := strings.TrimRight(string(data), "\r\n")
	if err != nil || value == "" {
		return "", cmp.Or(err, errors.New(complaint))
	}
	return value, nil
}

// run gives the command no input, since ours may be records to produce, and drops its error output.
func run(parent context.Context, command string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(parent, commandTimeout)
	defer cancel()
	cmd := shell(ctx, command)
	cmd.WaitDelay = time.Second // an agent that it started may keep the pipe open
	output, err := cmd.Output()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return output, nil
	case parent.Err() != nil:
		return nil, parent.Err()
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the command did not end within %s", commandTimeout)
	}
	return nil, fmt.Errorf("the command failed (%s): run it yourself to see why", err.Error())
}
