package producer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// ErrUnknownSetting is a name that [Config.Set] does not know.
var ErrUnknownSetting = errors.New("not a producer setting")

// Setting is one of a [Config]'s values as text.
type Setting struct {
	// Name is the Java client's.
	Name, Value string
	// Help says in a line what the setting does.
	Help string
	// Choices lists the values, if there are only a few.
	Choices []string
	// Aliases are other names that [Config.Set] takes, most of them librdkafka's.
	Aliases []string
}

// Settings lists every setting with the value in effect.
func (c Config) Settings() []Setting {
	list := make([]Setting, len(settings))
	for i, s := range settings {
		list[i] = Setting{s.name, s.get(&c), s.help, slices.Clone(s.choices), strings.Fields(s.aliases)}
	}
	return list
}

// Set changes one setting, by its Java or librdkafka name. Whether it agrees
// with the others is left to [Config.Validate].
func (c *Config) Set(name, value string) error {
	value = strings.TrimSpace(value)
	for _, s := range settings {
		if s.name != name && !slices.Contains(strings.Fields(s.aliases), name) {
			continue
		}
		if err := s.set(c, value); err != nil {
			return fmt.Errorf("%s=%s: %w", name, value, err)
		}
		return nil
	}
	return fmt.Errorf("%s is %w", name, ErrUnknownSetting)
}

type setting struct {
	name, aliases, help string
	field
}

// field converts between a value and its text. After an error, set has changed nothing.
type field struct {
	choices []string
	get     func(*Config) string
	set     func(*Config, string) error
}

var settings = []setting{
	{"acks", "request.required.acks", "replicas that must have a batch before the broker answers", acksField},
	{"batch.size", "", "bytes in a batch; a larger record gets a batch of its own",
		number(0, math.MaxInt32, func(c *Config) *int { return &c.BatchSize })},
	{"linger.ms", "queue.buffering.max.ms", "how long a batch waits to fill",
		millis(0, func(c *Config) *time.Duration { return &c.Linger })},
	{"buffer.memory", "", "bytes for all batches, queued or in flight",
		number(1, math.MaxInt, func(c *Config) *int { return &c.BufferMemory })},
	{"max.block.ms", "", "how long a send waits for metadata and memory",
		millis(0, func(c *Config) *time.Duration { return &c.MaxBlock })},
	{"max.request.size", "message.max.bytes", "bytes in a request, and so in a record",
		number(1, math.MaxInt32, func(c *Config) *int { return &c.MaxRequestSize })},
	{"max.in.flight.requests.per.connection", "max.in.flight", "unanswered requests for each broker",
		number(1, math.MaxInt32, func(c *Config) *int { return &c.MaxInFlight })},
	{"send.buffer.bytes", "socket.send.buffer.bytes", "the socket's send buffer; -1 is the system's default",
		number(-1, math.MaxInt32, func(c *Config) *int { return &c.SendBuffer })},
	{"receive.buffer.bytes", "socket.receive.buffer.bytes", "the socket's receive buffer; -1 is the system's default",
		number(-1, math.MaxInt32, func(c *Config) *int { return &c.ReceiveBuffer })},
	{"compression.type", "compression.codec", "the codec for each batch", compressionField},
	{"enable.idempotence", "", "whether retries neither double nor reorder records", idempotenceField},
	{"retries", "message.send.max.retries", "how often a batch is sent again",
		number(0, math.MaxInt32, func(c *Config) *int { return &c.Retries })},
	{"request.timeout.ms", "", "how long a request waits for its answer",
		millis(time.Millisecond, func(c *Config) *time.Duration { return &c.RequestTimeout })},
	{"delivery.timeout.ms", "message.timeout.ms", "how long a batch may live, retries included", deliveryTimeoutField()},
	{"retry.backoff.ms", "", "the wait before the first retry; it then doubles",
		millis(0, func(c *Config) *time.Duration { return &c.RetryBackoff })},
	{"retry.backoff.max.ms", "", "the longest wait before a retry",
		millis(0, func(c *Config) *time.Duration { return &c.RetryBackoffMax })},
	{"metadata.max.age.ms", "topic.metadata.refresh.interval.ms", "how soon new partitions are noticed",
		millis(0, func(c *Config) *time.Duration { return &c.MetadataMaxAge })},
	{"partitioner.class", "partitioner", "how a record's partition is chosen", partitionerField},
	{"partitioner.ignore.keys", "", "whether keyed records are routed as keyless ones", ignoreKeysField},
}

func number(minimum, maximum int, at func(*Config) *int) field {
	return field{
		get: func(c *Config) string { return strconv.Itoa(*at(c)) },
		set: func(c *Config, text string) error {
			n, err := strconv.Atoi(text)
			if err != nil || n < minimum || n > maximum {
				return fmt.Errorf("use a whole number from %d to %d, without a unit", minimum, maximum)
			}
			*at(c) = n
			return nil
		},
	}
}

// millis takes fractions, as librdkafka does. Anything beyond 24 days is cut to
// that, since Java's configurations say "for ever" with a long's largest value.
func millis(minimum time.Duration, at func(*Config) *time.Duration) field {
	const unit = float64(time.Millisecond)
	return field{
		get: func(c *Config) string { return strconv.FormatFloat(float64(*at(c))/unit, 'f', -1, 64) },
		set: func(c *Config, text string) error {
			ms, err := strconv.ParseFloat(text, 64)
			if err != nil || math.IsNaN(ms) || ms*unit < float64(minimum) {
				return fmt.Errorf("use a number of milliseconds, %d or more, without a unit", minimum.Milliseconds())
			}
			*at(c) = time.Duration(min(ms, math.MaxInt32) * unit)
			return nil
		},
	}
}

func deliveryTimeoutField() field {
	f := millis(time.Millisecond, func(c *Config) *time.Duration { return &c.DeliveryTimeout })
	stated := f.get
	f.get = func(c *Config) string { return stated(&Config{DeliveryTimeout: c.deliveryTimeout()}) }
	return f
}

var acksField = field{
	choices: []string{"all", "1", "0"},
	get: func(c *Config) string {
		if c.Acks == AcksAll {
			return "all"
		}
		return strconv.Itoa(int(c.Acks))
	},
	set: func(c *Config, text string) error {
		acks, ok := map[string]Acks{"all": AcksAll, "-1": AcksAll, "1": AcksLeader, "0": AcksNone}[strings.ToLower(text)]
		if !ok {
			return errors.New("use 0, 1 or all")
		}
		c.Acks = acks
		return nil
	},
}

var compressionField = field{
	choices: []string{"none", "gzip", "snappy", "lz4", "zstd"},
	get:     func(c *Config) string { return c.Compression.String() },
	set: func(c *Config, text string) error {
		codec, err := record.ParseCodec(text)
		if err == nil {
			c.Compression = codec
		}
		return err
	},
}

var idempotenceField = boolean((*Config).Idempotent, func(c *Config, on bool) {
	c.Idempotence = IdempotenceOff
	if on {
		c.Idempotence = IdempotenceOn
	}
})

var ignoreKeysField = boolean(func(c *Config) bool { return c.IgnoreKeys }, func(c *Config, on bool) { c.IgnoreKeys = on })

func boolean(get func(*Config) bool, set func(*Config, bool)) field {
	return field{
		choices: []string{"true", "false"},
		get:     func(c *Config) string { return strconv.FormatBool(get(c)) },
		set: func(c *Config, text string) error {
			on, err := strconv.ParseBool(text)
			if err != nil {
				return errors.New("use true or false")
			}
			set(c, on)
			return nil
		},
	}
}

// foreignPartitioners maps Java's classes and librdkafka's names.
var foreignPartitioners = map[string]struct {
	kind       partitioner.Kind
	ignoreKeys bool
}{
	"DefaultPartitioner":       {partitioner.Murmur2, false},
	"UniformStickyPartitioner": {partitioner.Murmur2Sticky, true},
	"RoundRobinPartitioner":    {partitioner.RoundRobin, false},
	"consistent":               {partitioner.CRC32, false},
	"consistent_random":        {partitioner.CRC32, false},
	"murmur2_random":           {partitioner.Murmur2, false},
	"random":                   {partitioner.CRC32, true},
}

var partitionerField = field{
	choices: partitionerNames(),
	get:     func(c *Config) string { return c.Partitioner.String() },
	set: func(c *Config, text string) error {
		class := strings.TrimPrefix(strings.TrimPrefix(text, "org.apache.kafka.clients.producer."), "internals.")
		if known, ok := foreignPartitioners[class]; ok {
			c.Partitioner, c.IgnoreKeys = known.kind, known.ignoreKeys
			return nil
		}
		kind, err := partitioner.Parse(text)
		if err == nil {
			c.Partitioner, c.IgnoreKeys = kind, false
		}
		return err
	},
}

func partitionerNames() (names []string) {
	for _, kind := range partitioner.Kinds() {
		names = append(names, kind.String())
	}
	return names
}
