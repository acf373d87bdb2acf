package kafka

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka/internal/wire"
)

// Errors to test for with [errors.Is]. A request that a broker is too old for
// matches [errors.ErrUnsupported].
var (
	ErrReadOnly = wire.ErrReadOnly
	ErrNotFound = errors.New("not found")
	ErrDenied   = errors.New("denied")
	// ErrStarting says that the brokers answer, but have not yet been sent the list of topics.
	ErrStarting = errors.New("the cluster is starting")
)

// Error is an error code in a broker's reply.
type Error struct {
	// Code is Kafka's error code.
	Code int16
	// Resource is what was asked about, such as "topic orders".
	Resource string
	// Operation is the ACL operation that the request needs, such as "Describe".
	Operation string
	// Message is the broker's own wording, if it gave one.
	Message string
}

func (e *Error) Error() string {
	kind := kerr.TypedErrorForCode(e.Code)
	switch {
	case e.Is(ErrDenied):
		return fmt.Sprintf("denied: this needs %s on %s", e.Operation, e.Resource)
	case e.Is(ErrNotFound):
		return e.Resource + " does not exist"
	case kind == nil:
		return e.Resource + ": " + e.Message
	case e.Message != "":
		return fmt.Sprintf("%s: %s (%s)", e.Resource, e.Message, kind.Message)
	}
	return fmt.Sprintf("%s: %s (%s)", e.Resource, strings.TrimSuffix(kind.Description, "."), kind.Message)
}

// Is matches [ErrDenied], [ErrNotFound] and [errors.ErrUnsupported].
func (e *Error) Is(target error) bool {
	switch e.Code {
	case kerr.TopicAuthorizationFailed.Code, kerr.GroupAuthorizationFailed.Code, kerr.ClusterAuthorizationFailed.Code,
		kerr.TransactionalIDAuthorizationFailed.Code:
		return target == ErrDenied
	case kerr.UnknownTopicOrPartition.Code, kerr.GroupIDNotFound.Code, kerr.TransactionalIDNotFound.Code:
		return target == ErrNotFound
	case kerr.UnsupportedVersion.Code:
		return target == errors.ErrUnsupported
	}
	return false
}

// codeError turns a reply's error code into an [*Error], or nil for code 0.
func codeError(code int16, operation, resource string, message *string) error {
	if code == 0 {
		return nil
	}
	return &Error{Code: code, Resource: resource, Operation: operation, Message: stringOrEmpty(message)}
}

// fromKafkaGo turns the error code in a kafka-go result into an [*Error].
func fromKafkaGo(err error, operation, resource string) error {
	var code kafkago.Error
	if !errors.As(err, &code) {
		return err
	}
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), code.Error()), ": ")
	return codeError(int16(code), operation, resource, &message)
}

func hasCode(err error, kinds ...*kerr.Error) bool {
	var refused *Error
	return errors.As(err, &refused) && slices.ContainsFunc(kinds, func(kind *kerr.Error) bool { return kind.Code == refused.Code })
}

func stringOrEmpty(nullable *string) string {
	if nullable == nil {
		return ""
	}
	return *nullable
}

// PartialError comes with a result that lacks something, and says what.
type PartialError struct {
	Failures []error
}

func (e *PartialError) Error() string {
	const maxShown = 3
	var shown []string
	for _, err := range e.Failures[:min(len(e.Failures), maxShown)] {
		shown = append(shown, err.Error())
	}
	if more := len(e.Failures) - maxShown; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, "; ")
}

func (e *PartialError) Unwrap() []error { return e.Failures }

// Partial gathers errors into one flat [*PartialError] without repeats. It returns nil if all are nil.
func Partial(errs ...error) error {
	var failures []error
	seen := map[string]bool{}
	for _, err := range errs {
		parts := []error{err}
		var partial *PartialError
		if errors.As(err, &partial) {
			parts = partial.Failures
		}
		for _, part := range parts {
			if part != nil && !seen[part.Error()] {
				seen[part.Error()] = true
				failures = append(failures, part)
			}
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return &PartialError{Failures: failures}
}

// BrokerError is a failure to talk to a broker at the address that it advertises.
type BrokerError struct {
	Broker Broker
	Err    error
}

func (e *BrokerError) Error() string {
	var opErr *net.OpError
	if errors.As(e.Err, &opErr) && opErr.Op == "dial" {
		return fmt.Sprintf("broker %d cannot be reached at %s (%v): "+
			"it is down, or its advertised.listeners names an address that does not work from here",
			e.Broker.ID, e.Broker.Addr(), opErr.Err)
	}
	return fmt.Sprintf("broker %d at %s: %v", e.Broker.ID, e.Broker.Addr(), e.Err)
}

func (e *BrokerError) Unwrap() error { return e.Err }

// wrapError names the broker in err. It leaves nil and [ErrReadOnly] as they are.
func (b Broker) wrapError(err error) error {
	if err == nil || errors.Is(err, ErrReadOnly) {
		return err
	}
	return &BrokerError{Broker: b, Err: err}
}

// UnreachableError says that no broker answered, or let us log in. Each failure starts with the addresses that gave it.
type UnreachableError struct {
	Failures []error
}

func (e *UnreachableError) Error() string {
	if errors.Is(e, ErrAuthentication) {
		return "no broker accepts the login: " + (&PartialError{Failures: e.Failures}).Error()
	}
	if errors.Is(e, ErrStarting) {
		return "the cluster is starting, so try again in a moment: " + (&PartialError{Failures: e.Failures}).Error()
	}
	return "no broker answers: " + (&PartialError{Failures: e.Failures}).Error()
}

func (e *UnreachableError) Unwrap() []error { return e.Failures }

// unreachable groups the addresses by their error's text, so that each cause is printed once.
func unreachable(byAddr map[string]error) error {
	var failures []error
	addrs := map[string][]string{} // by the cause's text, which is printed once
	for _, addr := range slices.Sorted(maps.Keys(byAddr)) {
		err := byAddr[addr]
		var opErr *net.OpError
		if errors.As(err, &opErr) && opErr.Op == "dial" {
			err = opErr.Err // its text repeats the address
		}
		addrs[err.Error()] = append(addrs[err.Error()], addr)
		if len(addrs[err.Error()]) == 1 {
			failures = append(failures, err)
		}
	}
	for i, err := range failures {
		const maxNamed = 3
		named := addrs[err.Error()]
		if more := len(named) - maxNamed; more > 0 {
			named = append(named[:maxNamed], fmt.Sprintf("and %d more", more))
		}
		failures[i] = fmt.Errorf("%s: %w", strings.Join(named, ", "), err)
	}
	return &UnreachableError{Failures: failures}
}

func missingTopic(name string) error {
	return codeError(kerr.UnknownTopicOrPartition.Code, "Describe", "topic "+name, nil)
}

func incompleteTopic(name string) error {
	return codeError(kerr.LeaderNotAvailable.Code, "Describe", "topic "+name, new("the broker knows only some of its partitions so far"))
}
