// Package stacktrace finds the root cause in a stack trace of Java, .NET, Node.js, Python or Go.
package stacktrace

import (
	"regexp"
	"strings"
	"sync"
)

// Cause is the exception that started it all.
type Cause struct {
	// Type is the class with its package. It is empty if the trace names none.
	Type string
	// Message is the first line of its message.
	Message string
	// Frame is where it was thrown, if the trace tells.
	Frame string
	// Lines counts those of the whole trace.
	Lines int
}

// String is as in "NullPointerException: zip is null".
func (c Cause) String() string {
	name := c.Type[strings.LastIndexByte(c.Type, '.')+1:]
	if name == "" || c.Message == "" {
		return name + c.Message
	}
	return name + ": " + c.Message
}

// RootCause reports false for text that is no stack trace. For a trace that was cut short, it is the deepest cause that is left.
func RootCause(text string) (Cause, bool) {
	text = strings.TrimRight(text, " \t\r\n")
	if !strings.Contains(text, "\n") {
		return Cause{}, false
	}
	for _, find := range []func(string) (Cause, bool){inJava, inPython, inGo} {
		if cause, ok := find(text); ok {
			cause.Lines = strings.Count(text, "\n") + 1
			return cause, true
		}
	}
	return Cause{}, false
}

var (
	typeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_$][\pL\pN_$.+]*$`) })
	// frame matches a.B.c(B.java:7), f (/a.js:1:2) and /a.js:1:2, but not prose such as "at noon (or later)".
	frame = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\S+\.\S+\(|:\d+:\d+\)?( \{)?$`) })
)

// headline reads "a.b.SomeException: message".
func headline(line string) Cause {
	line = strings.TrimSpace(line)
	if rest, ok := strings.CutPrefix(line, `Exception in thread "`); ok {
		_, line, _ = strings.Cut(rest, `" `)
	}
	name, message, _ := strings.Cut(line, ":")
	if !typeName().MatchString(name) {
		return Cause{Message: line}
	}
	return Cause{Type: name, Message: strings.TrimSpace(message)}
}

// inJava also reads .NET and Node.js, whose frames start with "at" too.
func inJava(text string) (cause Cause, framed bool) {
	started := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		place, isFrame := strings.CutPrefix(trimmed, "at ")
		switch {
		case trimmed == "":
		case isFrame && trimmed[0] != line[0] && frame().MatchString(place):
			if cause.Frame == "" {
				cause.Frame = strings.TrimSuffix(place, " {")
			}
			framed = true
		case strings.HasPrefix(line, "Caused by: "): // an indented one belongs to a suppressed exception
			cause = headline(line[len("Caused by: "):])
		case strings.HasPrefix(trimmed, "[cause]: "):
			cause = headline(trimmed[len("[cause]: "):])
		case !framed && strings.Contains(line, "---> "): // .NET names the inner exceptions before any frame
			cause = headline(line[strings.LastIndex(line, "---> ")+len("---> "):])
		case !started:
			cause = headline(line)
		case strings.HasPrefix(trimmed, "Suppressed: ") && cause.Frame == "":
			cause.Frame = " " // the frames that follow are not the cause's
		}
		started = started || trimmed != ""
	}
	cause.Frame = strings.TrimSpace(cause.Frame)
	return cause, framed && cause.String() != ""
}

// inPython takes the first traceback, since Python prints a cause before what it led to.
func inPython(text string) (Cause, bool) {
	_, rest, ok := strings.Cut(text, "Traceback (most recent call last):")
	if !ok {
		return Cause{}, false
	}
	var place string
	for line := range strings.Lines(rest) {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, `File "`):
			place = strings.TrimPrefix(trimmed, "File ")
		case trimmed != "" && trimmed[0] == line[0] && place != "":
			cause := headline(line)
			cause.Frame = place
			return cause, true
		}
	}
	return Cause{}, false
}

// inGo takes the first panic, and the first function outside the runtime.
func inGo(text string) (Cause, bool) {
	head, stack, ok := strings.Cut(text, "\ngoroutine ")
	if !ok || !strings.HasPrefix(head, "panic: ") || !strings.Contains(stack, ".go:") {
		return Cause{}, false
	}
	first, _, _ := strings.Cut(head, "\n")
	cause := headline(first)
	_, stack, _ = strings.Cut(stack, "\n")
	for line := range strings.Lines(stack) {
		if line[0] != '\t' && !strings.HasPrefix(line, "panic(") && !strings.HasPrefix(line, "runtime") {
			cause.Frame = strings.TrimSpace(line)
			break
		}
	}
	return cause, true
}
