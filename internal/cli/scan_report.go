package cli

import (
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// topicScan is a scan that is ready to run, and tells standard error of its progress and of what it cannot read.
type topicScan struct {
	*decoding
	scan   *records.Scan
	topics []string
	// several is set unless one topic was asked for by name, however many there are.
	several bool
	start   when.Position // of --from
	launch  time.Time     // before any offset was looked up
	// env writes through console, so that output and the progress line do not mix.
	env     *env
	console *console

	noting     sync.Mutex
	retryError string
	denied     map[string]bool // the topics whose denial has been noted
}

func (t *topicScan) reportTo(e *env) {
	t.console, t.denied = e.newConsole(), map[string]bool{}
	t.env = &env{Streams: t.console.streams(), format: e.format}
	t.scan.Unread, t.scan.Trouble = t.noteUnread, t.noteRetry
}

// noteUnread names a denial once for each topic. That of the only topic is left to the verdict.
func (t *topicScan) noteUnread(err error) {
	if all, ok := err.(*kafka.PartialError); ok && len(t.topics) > 1 { //nolint:errorlint // its own text names only the first few
		for _, failure := range all.Failures {
			t.noteUnread(failure)
		}
		return
	}
	failure, ofPartition := errors.AsType[*kafka.ReadError](err)
	switch denied := errors.Is(err, kafka.ErrDenied); {
	case denied && len(t.topics) == 1:
	case denied && ofPartition:
		t.noting.Lock()
		defer t.noting.Unlock()
		if !t.denied[failure.Topic] {
			t.denied[failure.Topic] = true
			t.env.notef("%v", &records.TopicError{Topic: failure.Topic, Err: failure.Err})
		}
	default:
		t.env.notef("%v", err)
	}
}

// noteRetry notes the first error of a series of retries and, under --follow, the recovery. A nil err is the recovery.
func (t *topicScan) noteRetry(err error) {
	t.noting.Lock()
	defer t.noting.Unlock()
	switch {
	case err != nil && t.retryError == "":
		t.retryError = err.Error()
		t.env.notef("retrying: %v", err)
	case err == nil && t.retryError != "" && t.scan.Options.Follow:
		t.retryError = ""
		t.env.notef("no longer retrying")
	}
}

// verdict decides the exit code from the scan's coverage. "No match" is said only if every offset was read and decoded.
// Unread offsets give exit code 3, or 1 if the only topic was denied before anything was found.
// If the user ended the scan early, as by --max, the offsets after that do not count as unread.
func (t *topicScan) verdict(found, endedEarly bool) error {
	decodeErr := t.conclude(t.env, found)
	verdict := t.scan.Coverage.Verdict()
	unread := slices.Clone(verdict.Unread)
	if endedEarly {
		unread = slices.DeleteFunc(unread, func(err error) bool { return errors.Is(err, coverage.ErrStopped) })
	}
	for _, err := range unread {
		failure, ok := errors.AsType[*kafka.ReadError](err)
		denied := errors.Is(err, kafka.ErrDenied) && len(t.topics) == 1
		switch {
		case ok && denied && !found:
			return failure.Err
		case ok && denied:
			return partial(failure.Err)
		case errors.Is(err, coverage.ErrStopped), denied: // not noted while reading
			t.env.notef("%v", err)
		}
	}
	switch {
	case t.scan.Options.Follow && !endedEarly:
		return errors.New("no partition is left to follow")
	case len(unread) > 0 && t.filter != nil && !found:
		return partial(errors.New("no match in what could be read; one may be in the parts named above" + adviceOn(verdict)))
	case len(unread) > 0:
		return partial(errors.New("the parts named above could not be read" + adviceOn(verdict)))
	case decodeErr == nil && t.filter != nil && !found && !endedEarly:
		searched := human.Plural(len(t.scan.Bounds.Ranges), "partition")
		if t.several {
			searched += " in " + human.Plural(len(t.topics), "topic")
		}
		t.env.notef("no match in %s of %s", human.Plural(verdict.Offsets(), "offset"), searched)
	}
	return decodeErr
}

// adviceOn says how to read records that the brokers withhold, if there are any.
func adviceOn(verdict coverage.Verdict) (advice string) {
	if errors.Is(verdict.Err(), coverage.ErrOpenTransaction) {
		advice += "; --isolation uncommitted reads past an open transaction"
	}
	if errors.Is(verdict.Err(), coverage.ErrUnreplicated) {
		advice += "; 'kwhere log dump' on the leader's disk reads past the high watermark"
	}
	return advice
}

// showProgress keeps a line on standard error up to date, if that is a terminal, until stop is called.
// suffix adds to the line, unless it returns nothing.
func (t *topicScan) showProgress(suffix func() string) (stop func()) {
	started := time.Now()
	return t.console.showEvery(func() string {
		line := "reading " + t.scan.Progress(started).String()
		if more := suffix(); more != "" {
			line += " · " + more
		}
		return line
	})
}

// showEvery asks for the progress line twice a second, if it is shown, until stop is called.
func (c *console) showEvery(line func() string) (stop func()) {
	if !c.showsProgress {
		return func() {}
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer c.show("")
		for {
			select {
			case <-done:
				return
			case <-time.After(500 * time.Millisecond):
			}
			c.show(line())
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
