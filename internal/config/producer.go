package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/kafka/producer"
)

// setProducer does not check values, so that a setting such as a custom partitioner fails only the commands that produce.
func (r *resolver) setProducer() {
	r.Producer, r.lines = map[string]string{}, map[string]string{}
	for _, name := range producerNames() {
		if v := r.take(name); v.given() {
			r.Producer[v.name], r.lines[v.name] = v.javaValue(), v.line
		}
	}
	r.fitRequestTimeout()
	if id := r.peek("transactional.id"); id.text != "" {
		r.Transactional = id.errorf("kwhere writes no transactions: to write without one, add -X transactional.id=")
	} else {
		r.take("transactional.id")
	}
}

// ApplyProducer puts the producer's settings in config, except those with the given Java names.
func (s Settings) ApplyProducer(config *producer.Config, except ...string) error {
	for _, name := range slices.Sorted(maps.Keys(s.Producer)) {
		if slices.Contains(except, javaName(name)) {
			continue
		}
		// The serializers are unknown to the producer, which takes bytes.
		if err := config.Set(name, s.Producer[name]); err != nil && !errors.Is(err, producer.ErrUnknownSetting) {
			return s.AtLineOf(name, err)
		}
	}
	return nil
}

// GivesProducer reports whether the user has chosen the producer's setting that Java calls name, by that name or librdkafka's.
func (s Settings) GivesProducer(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.Producer)), func(given string) bool { return javaName(given) == name })
}

// AtLineOf starts an error with the file and line of a producer's setting, if it came from a file.
func (s Settings) AtLineOf(name string, err error) error {
	if s.lines[name] == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.lines[name], err)
}
