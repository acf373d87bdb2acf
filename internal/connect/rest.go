package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"kwhere/internal/httpapi"
)

const maxReply = 64 << 20

// ErrNoURL says that only a worker can do what was asked.
var ErrNoURL = errors.New("that needs a worker's URL: give --connect, or set connect in the named cluster")

// worker is a client of Connect's REST API. Any worker answers for its whole cluster.
type worker struct {
	config  httpapi.Config
	servers []*url.URL
	http    *http.Client
}

func newWorker(config httpapi.Config) (*worker, error) {
	if config.URL == "" {
		return nil, ErrNoURL
	}
	servers, err := config.Servers()
	return &worker{config, servers, config.Client()}, err
}

func (w *worker) close() { w.http.CloseIdleConnections() }

// refusal is an answer with an error status.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

// pathOf escapes a name, which may hold any printable character.
func pathOf(connector string, rest ...string) string {
	return strings.Join(append([]string{"/connectors", url.PathEscape(connector)}, rest...), "/")
}

func get[T any](ctx context.Context, w *worker, path string) (reply T, err error) {
	body, err := w.call(ctx, http.MethodGet, path)
	if err == nil && json.Unmarshal(body, &reply) != nil {
		err = fmt.Errorf("the answer from %s is not that of Kafka Connect 2.3 or later: check the URL", w.config)
	}
	return reply, err
}

// call goes on to the next worker only if the request cannot have reached this one, or changes nothing.
func (w *worker) call(ctx context.Context, method, path string) (body []byte, err error) {
	for _, server := range w.servers {
		body, err = w.callOne(ctx, method, strings.TrimSuffix(server.String(), "/")+path)
		_, answered := errors.AsType[*refusal](err)
		if err == nil || answered {
			return body, err
		}
		if failed, ok := errors.AsType[*url.Error](err); ok { // its text has the user's name
			err = failed.Err
		}
		if failed, ok := errors.AsType[*net.OpError](err); method != http.MethodGet && (!ok || failed.Op != "dial") {
			return nil, fmt.Errorf("the worker at %s did not answer, so the change may or may not have been made: %w",
				w.config, err)
		}
	}
	return nil, fmt.Errorf("cannot reach Kafka Connect at %s: %w", w.config, err)
}

func (w *worker) callOne(ctx context.Context, method, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"kwhere"}}
	reply, err := w.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxReply:
		return nil, fmt.Errorf("its answer is larger than %d MiB", maxReply>>20)
	case reply.StatusCode >= http.StatusMultipleChoices:
		return nil, w.refusal(reply.StatusCode, body)
	}
	return body, nil
}

func (w *worker) refusal(status int, body []byte) error {
	var said struct{ Message string }
	_ = json.Unmarshal(body, &said) // a proxy's page has no message, and the status then speaks for it
	why := fmt.Sprintf("answers HTTP %d: %s", status, cmp.Or(maskText(said.Message, nil), http.StatusText(status)))
	switch status {
	case http.StatusUnauthorized:
		why = "wants a valid user and password (HTTP 401); " +
			cmp.Or(w.config.LoginAdvice, "give them as -X connect.basic.auth.user.info=user:password")
	case http.StatusConflict:
		why += "; try again when its rebalance has ended"
	}
	return &refusal{status, fmt.Sprintf("Kafka Connect at %s %s", w.config, why)}
}
