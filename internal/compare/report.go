package compare

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/wait"
)

// maxReportRuns is how many runs a report keeps.
const maxReportRuns = 10_000

// Request is a comparison as the user asks for it.
type Request struct {
	A, B string
	// With is the cluster that has B, if that is another: a saved name, or addresses.
	With string
	// Group, if set, has its commits in A translated.
	Group string
	Options
}

// Open connects to the copy's cluster, and fixes the offsets to compare. The job must be closed.
func (r Request) Open(ctx context.Context, home *cluster.Cluster) (*Job, error) {
	job, away := &Job{options: r.Options, started: time.Now()}, home
	if r.With != "" {
		var err error
		away, err = openCluster(ctx, home.Settings.Persistent, r.With)
		if err != nil {
			return nil, &SettingsError{err}
		}
		job.away = away
	}
	job.topics = pair(home, r.A, away, r.B)
	err := job.lookUp(ctx, r.Group)
	if failure, ok := errors.AsType[*topicError](err); ok {
		failure.err = failure.topic.cluster.WithSuggestions(ctx, failure.topic.name, failure.err)
	}
	if err == nil {
		err = job.checkDistinct(ctx)
	}
	if err != nil {
		job.Close()
		return nil, err
	}
	return job, nil
}

// SettingsError says that [Request.With] names no cluster that can be used.
type SettingsError struct{ error }

// Report is a comparison for a screen. Until it is done, it has only its progress.
type Report struct {
	Share        float64
	ProgressText string
	Done         bool
	// Failure is why there is no result.
	Failure error
	Result
	// Runs are the first of RunCount.
	Runs     []Run
	RunCount int
}

// Survey compares, and reports as it goes.
func (r Request) Survey(ctx context.Context, home *cluster.Cluster, publish func(Report)) {
	job, err := r.Open(ctx, home)
	if err != nil {
		publish(Report{Done: true, Failure: err})
		return
	}
	defer job.Close()
	running, done := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for wait.Sleep(running, 100*time.Millisecond) {
			publish(Report{Share: job.progress().Share(), ProgressText: job.ProgressText()})
		}
	})
	report := Report{Done: true}
	report.Result, report.Failure = job.Run(ctx, func(run Run) error {
		report.RunCount++
		if len(report.Runs) < maxReportRuns {
			report.Runs = append(report.Runs, run)
		}
		return nil
	})
	done()
	reporting.Wait()
	publish(report)
}
