package zkmeta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	usualChroot = "/kafka"
	// The search for Kafka is bounded, since the ensemble may hold anything.
	searchDepth = 3
	searchWidth = 200
)

// ChrootError says that there is no Kafka under the chroot, and where there is.
type ChrootError struct {
	Ensemble Ensemble
	Found    []string // chroots near the root that hold Kafka; "/" is the root
}

func (e *ChrootError) Error() string {
	problem := fmt.Sprintf("no Kafka under %s in ZooKeeper", cmp.Or(e.Ensemble.Chroot, "/"))
	if len(e.Found) == 0 {
		return problem + ", nor near its root: check the brokers' zookeeper.connect; a KRaft cluster keeps nothing in ZooKeeper"
	}
	right := Ensemble{Servers: e.Ensemble.Servers, Chroot: strings.TrimSuffix(e.Found[0], "/")}
	return fmt.Sprintf("%s; it is under %s: connect to %s", problem, strings.Join(e.Found, " and "), right)
}

// Chroot returns the path under which Kafka's znodes are, "/" for the root. If
// none was given and Kafka is not at the root but under /kafka, that is used
// and guessed is true. Where there is no Kafka, this and every other call fail
// with a *ChrootError.
func (c *Client) Chroot(ctx context.Context) (path string, guessed bool, err error) {
	t, err := c.tree(ctx)
	if err != nil {
		return "", false, err
	}
	return cmp.Or(t.chroot, "/"), t.chroot != c.ensemble.Chroot, nil
}

func (c *Client) tree(ctx context.Context) (tree, error) {
	s, err := c.session(ctx)
	if err != nil {
		return tree{}, err
	}
	if c.chroot.Load() == nil {
		chroot, err := c.findChroot(ctx, tree{session: s})
		if err != nil {
			return tree{}, err
		}
		c.chroot.CompareAndSwap(nil, &chroot)
	}
	return tree{session: s, chroot: *c.chroot.Load()}, nil
}

func (c *Client) findChroot(ctx context.Context, root tree) (string, error) {
	candidates := []string{c.ensemble.Chroot}
	if c.ensemble.Chroot == "" {
		candidates = append(candidates, usualChroot)
	}
	for _, chroot := range candidates {
		if _, err := root.withKafka(ctx, chroot); !errors.Is(err, ErrNotFound) {
			return chroot, err
		}
	}
	found, err := root.searchKafka(ctx)
	if err != nil {
		return "", err
	}
	return "", &ChrootError{Ensemble: c.ensemble, Found: found}
}

// withKafka returns chroot if Kafka is under it, and otherwise ErrNotFound.
func (t tree) withKafka(ctx context.Context, chroot string) (string, error) {
	_, err := t.read(ctx, chroot+brokersPath, readExists)
	if errors.Is(err, ErrDenied) {
		err = nil // ZooKeeper denies access only to a znode that exists
	}
	return cmp.Or(chroot, "/"), err
}

// searchKafka returns the chroots of the highest level that has any.
func (t tree) searchKafka(ctx context.Context) ([]string, error) {
	level := []string{""}
	for depth := 0; ; depth++ {
		found, err := readAll(ctx, level, t.withKafka)
		if err != nil || len(found) > 0 || depth == searchDepth {
			return found, err
		}
		below, err := readAll(ctx, level, t.childPaths)
		if err != nil {
			return nil, err
		}
		// Small folders go first, so that one huge folder does not use up the budget.
		slices.SortStableFunc(below, func(a, b []string) int { return len(a) - len(b) })
		level = slices.Concat(below...)
		level = level[:min(len(level), searchWidth)]
	}
}

func (t tree) childPaths(ctx context.Context, path string) ([]string, error) {
	names, err := t.children(ctx, path)
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path + "/" + name
	}
	return paths, err
}
