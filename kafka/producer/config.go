package producer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// maxIdempotentInFlight is how many of a producer's batches a broker can recognise
// as duplicates, for each partition.
const maxIdempotentInFlight = 5

// Acks is how many replicas must have a batch before the broker answers.
type Acks int16

// The values of acks.
const (
	AcksAll    Acks = -1
	AcksNone   Acks = 0
	AcksLeader Acks = 1
)

// Idempotence says whether retries are guarded against doubling and reordering.
type Idempotence uint8

// The values of enable.idempotence.
const (
	IdempotenceAuto Idempotence = iota // on, unless another setting rules it out
	IdempotenceOn                      // such a setting is an error
	IdempotenceOff
)

// Config holds a producer's settings. Start from [DefaultConfig], and change
// the fields or call [Config.Set] with the names in the comments.
type Config struct {
	Acks           Acks          // acks
	BatchSize      int           // batch.size
	Linger         time.Duration // linger.ms
	BufferMemory   int           // buffer.memory
	MaxBlock       time.Duration // max.block.ms
	MaxRequestSize int           // max.request.size
	MaxInFlight    int           // max.in.flight.requests.per.connection
	SendBuffer     int           // send.buffer.bytes; -1 is the system's default
	ReceiveBuffer  int           // receive.buffer.bytes; -1 is the system's default
	Compression    record.Codec  // compression.type
	Idempotence    Idempotence   // enable.idempotence
	Retries        int           // retries
	RequestTimeout time.Duration // request.timeout.ms
	// DeliveryTimeout is delivery.timeout.ms. Zero means two minutes, or
	// Linger plus RequestTimeout if that is more.
	DeliveryTimeout time.Duration
	RetryBackoff    time.Duration    // retry.backoff.ms
	RetryBackoffMax time.Duration    // retry.backoff.max.ms
	MetadataMaxAge  time.Duration    // metadata.max.age.ms
	Partitioner     partitioner.Kind // partitioner.class
	IgnoreKeys      bool             // partitioner.ignore.keys
	// MaxBatchSize, if it is above BatchSize, lets a busy partition's batches grow up to that
	// many bytes, as far as BufferMemory and MaxRequestSize allow. Java has no such setting. It also
	// keeps batches from staying tiny where BufferMemory is short for the number of partitions.
	MaxBatchSize int
}

// DefaultConfig returns the defaults of Kafka's Java client 4, except that
// keyless records take turns, as they did up to 2.3.
func DefaultConfig() Config {
	return Config{
		Acks:            AcksAll,
		BatchSize:       16 << 10,
		Linger:          5 * time.Millisecond,
		BufferMemory:    32 << 20,
		MaxBlock:        time.Minute,
		MaxRequestSize:  1 << 20,
		MaxInFlight:     5,
		SendBuffer:      128 << 10,
		ReceiveBuffer:   32 << 10,
		Retries:         math.MaxInt32,
		RequestTimeout:  30 * time.Second,
		RetryBackoff:    100 * time.Millisecond,
		RetryBackoffMax: time.Second,
		MetadataMaxAge:  5 * time.Minute,
	}
}

// Idempotent reports whether idempotence is in effect.
func (c Config) Idempotent() bool {
	return c.Idempotence != IdempotenceOff && c.idempotenceConflict() == nil
}

func (c Config) idempotenceConflict() error {
	switch {
	case c.Acks != AcksAll:
		return fmt.Errorf("acks=all, not acks=%d", c.Acks)
	case c.Retries == 0:
		return errors.New("retries above 0")
	case c.MaxInFlight > maxIdempotentInFlight:
		return fmt.Errorf("max.in.flight.requests.per.connection of at most %d, not %d", maxIdempotentInFlight, c.MaxInFlight)
	}
	return nil
}

// Validate reports a value out of range, or two settings that conflict.
func (c Config) Validate() error {
	for _, s := range settings {
		scratch := c
		if err := scratch.Set(s.name, s.get(&c)); err != nil {
			return err
		}
	}
	if conflict := c.idempotenceConflict(); conflict != nil && c.Idempotence == IdempotenceOn {
		return fmt.Errorf("enable.idempotence=true needs %w: change one of the two", conflict)
	}
	if c.BatchSize > c.BufferMemory {
		return fmt.Errorf("batch.size (%d) is more than buffer.memory (%d), so no batch could be made: change one of the two",
			c.BatchSize, c.BufferMemory)
	}
	if c.deliveryTimeout() < c.Linger+c.RequestTimeout {
		return fmt.Errorf("delivery.timeout.ms (%d) must be at least linger.ms (%d) plus request.timeout.ms (%d): "+
			"raise it, or lower those too",
			c.DeliveryTimeout.Milliseconds(), c.Linger.Milliseconds(), c.RequestTimeout.Milliseconds())
	}
	return nil
}

func (c *Config) deliveryTimeout() time.Duration {
	return cmp.Or(c.DeliveryTimeout, max(2*time.Minute, c.Linger+c.RequestTimeout))
}

// backoff is the wait after that many failures in a row: it doubles up to the maximum.
func (c *Config) backoff(failures int) time.Duration {
	return wait.Backoff{Min: c.RetryBackoff, Max: c.RetryBackoffMax}.Delay(failures)
}

// checkSize refuses a record whose batch, by Java's upper bound, could not be sent or held.
func (c *Config) checkSize(bound int) error {
	switch {
	case bound > c.MaxRequestSize:
		return fmt.Errorf("%w: it is %d bytes when serialized, and max.request.size is %d", ErrTooLarge, bound, c.MaxRequestSize)
	case bound > c.BufferMemory:
		return fmt.Errorf("%w: it is %d bytes when serialized, and buffer.memory is %d", ErrTooLarge, bound, c.BufferMemory)
	}
	return nil
}
