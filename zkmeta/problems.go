package zkmeta

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// problems collects the znodes that concurrent reads could not use.
type problems struct {
	mu   sync.Mutex
	list []error
}

// collectProblems wraps a read for readAll, so that the errors of single znodes are added to p.
func collectProblems[In, Out any](p *problems, read func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		out, err := read(ctx, in)
		if isZnodeError(unlessMissing(err)) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.list = append(p.list, err)
		}
		return out, err
	}
}

func (p *problems) sorted() []error {
	slices.SortFunc(p.list, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return p.list
}
