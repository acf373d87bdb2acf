package change

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

// overHTTP plans a change that the Kafka client never sees.
func overHTTP(t *testing.T, c *cluster.Cluster, serve http.HandlerFunc) *Plan {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	plan := New(c, "Delete subject orders")
	plan.SetApply(func(ctx context.Context) (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodDelete, server.URL, nil)
		if err != nil {
			return "", err
		}
		response, err := server.Client().Do(request)
		if err != nil {
			return "", err
		}
		return "Deleted.", response.Body.Close()
	})
	return plan
}

func TestReadOnlyModeRefusesAChangeOverAnyProtocol(t *testing.T) {
	r := plantest.New(t, nil)
	for name, c := range map[string]struct {
		config   kafka.Config
		readOnly bool
	}{
		"writable":              {kafka.Config{}, false},
		"by the flag":           {kafka.Config{ReadOnly: true}, true},
		"known by its brokers":  {kafka.Config{ReadOnlyIf: func([]kafka.Broker) bool { return true }}, true},
		"has different brokers": {kafka.Config{ReadOnlyIf: func([]kafka.Broker) bool { return false }}, false},
	} {
		c.config.Brokers = r.Sim.Brokers
		opened, err := cluster.Open(config.Settings{Kafka: c.config})
		r.Check(err)
		t.Cleanup(opened.Close)
		var changed atomic.Bool
		_, err = overHTTP(t, opened, func(http.ResponseWriter, *http.Request) { changed.Store(true) }).Apply(t.Context())
		if errors.Is(err, kafka.ErrReadOnly) != c.readOnly || changed.Load() == c.readOnly {
			t.Errorf("%s: changed is %t, with %v", name, changed.Load(), err)
		}
	}
}

func TestAnInterruptionSaysThatNothingWasChangedOnlyOnEvidence(t *testing.T) {
	r := plantest.New(t, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	var requests atomic.Int32
	plan := overHTTP(t, r.Cluster, func(_ http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		interrupt()
		<-request.Context().Done()
	})
	_, err := plan.Apply(ctx)
	if err == nil || !strings.HasSuffix(err.Error(), "interrupted; the change may or may not have been made") {
		t.Errorf("during the request: %v", err)
	}
	if _, err := plan.Apply(ctx); !errors.Is(err, ErrInterrupted) || requests.Load() != 1 {
		t.Errorf("before it began: %v, after %d requests", err, requests.Load())
	}

	ctx, interrupt = context.WithCancel(t.Context())
	plan.SetApply(func(context.Context) (string, error) {
		interrupt()
		return "", ErrInterrupted
	})
	if _, err := plan.Apply(ctx); !errors.Is(err, ErrInterrupted) {
		t.Errorf("when the apply function knows: %v", err)
	}
}
