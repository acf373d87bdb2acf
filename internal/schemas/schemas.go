// Package schemas browses the subjects of a Schema Registry, compares their versions, and plans to register one.
package schemas

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/serde/registry"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// ErrNoRegistry says that the settings name none.
var ErrNoRegistry = errors.New("no Schema Registry is set: give its URL with --registry, or as registry in the named cluster")

// Latest returns the newest version of each subject. A *[kafka.PartialError] comes with those that could be read.
func Latest(ctx context.Context, client *registry.Client) ([]registry.Version, error) {
	subjects, err := client.Subjects(ctx)
	if err != nil {
		return nil, err
	}
	return readAll(ctx, len(subjects), func(ctx context.Context, i int) (registry.Version, error) {
		return client.Version(ctx, subjects[i], registry.Latest)
	})
}

// Versions returns a subject's versions, oldest first. A *[kafka.PartialError] comes with those that could be read.
func Versions(ctx context.Context, client *registry.Client, subject string) ([]registry.Version, error) {
	numbers, err := numbersOf(ctx, client, subject)
	if err != nil {
		return nil, err
	}
	return readAll(ctx, len(numbers), func(ctx context.Context, i int) (registry.Version, error) {
		return client.Version(ctx, subject, numbers[i])
	})
}

// One returns a version of a subject, or its [registry.Latest]. It is never that of a namesake in another context.
func One(ctx context.Context, client *registry.Client, subject string, number int) (registry.Version, error) {
	numbers, err := numbersOf(ctx, client, subject)
	if err != nil {
		return registry.Version{}, err
	}
	if number != registry.Latest && !slices.Contains(numbers, number) {
		return registry.Version{}, fmt.Errorf("%s has no version %d: 'kwhere schemas SUBJECT' lists those that it has", subject, number)
	}
	return client.Version(ctx, subject, number)
}

// numbersOf adds the nearest names to the error for a subject that does not exist.
func numbersOf(ctx context.Context, client *registry.Client, subject string) ([]int, error) {
	numbers, err := client.Numbers(ctx, subject)
	if errors.Is(err, registry.ErrNotFound) {
		names, _ := client.Subjects(ctx) // only for the hint
		err = errors.New(err.Error() + suggest.Question(subject, names))
	}
	return numbers, err
}

// readAll leaves out what was deleted meanwhile, and gives up at once on a registry that has gone.
func readAll(ctx context.Context, n int, read func(context.Context, int) (registry.Version, error)) ([]registry.Version, error) {
	const requestsAtOnce = 8
	versions, errs := make([]registry.Version, n), make([]error, n)
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsAtOnce)
	for i := range n {
		requests.Go(func() error {
			switch v, err := read(ctx, i); {
			case err == nil:
				versions[i] = v
			case errors.Is(err, registry.ErrUnavailable):
				return err
			case !errors.Is(err, registry.ErrNotFound):
				errs[i] = err
			}
			return nil
		})
	}
	gone := requests.Wait()
	return slices.DeleteFunc(versions, func(v registry.Version) bool { return v.Subject == "" }), kafka.Partial(append(errs, gone)...)
}

// IsOf reports a subject that is named after a topic, as TOPIC-key, TOPIC-value and TOPIC-RECORD are.
func IsOf(subject, topic string) bool {
	if strings.HasPrefix(subject, ":.") {
		_, subject, _ = strings.Cut(subject[1:], ":")
	}
	rest, ok := strings.CutPrefix(subject, topic+"-")
	return ok && !strings.Contains(rest, "-")
}

// Previous returns the version before one of a subject.
func Previous(ctx context.Context, client *registry.Client, of registry.Version) (registry.Version, error) {
	numbers, err := numbersOf(ctx, client, of.Subject)
	if err != nil {
		return registry.Version{}, err
	}
	before, _ := slices.BinarySearch(numbers, of.Number)
	if before == 0 {
		return registry.Version{}, errors.New(of.Subject + " has no earlier version to compare with")
	}
	return client.Version(ctx, of.Subject, numbers[before-1])
}
