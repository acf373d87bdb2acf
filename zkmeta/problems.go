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

// noting wraps a read for readAll, so that its local errors are collected.
func noting[In, Out any](p *problems, read func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		out, err := read(ctx, in)
		if isLocal(unlessMissing(err)) {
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
