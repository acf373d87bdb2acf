package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	headless "kwhere/internal/console"
	"kwhere/internal/console/recordinput"
	"kwhere/internal/console/saved"
	"kwhere/kafka/producer"
)

// checkSaved refuses the flags that are about reading input.
func (o *produceOptions) checkSaved() error {
	switch isSaved := o.flags.Changed("saved"); {
	case !isSaved && o.flags.Changed("count"):
		return usageErrorf("--count is for --saved")
	case !isSaved:
		return nil
	case o.saved == "":
		return usageErrorf("--saved is empty: give a saved message's name, or its file")
	case o.count < 1:
		return usageErrorf("--count must be 1 or more")
	case len(o.files) > 0:
		return usageErrorf("--saved sends its own value, and takes no FILE")
	}
	for _, name := range []string{"input", "key-separator", "key-column", "column-separator", "null", "keep-partition", "reroute",
		"include", "ignore-field", "keep-blank"} {
		if o.flags.Changed(name) {
			return usageErrorf("--%s does not go with --saved, which reads no input", name)
		}
	}
	return nil
}

// savedMessage reads the message, and puts the flags that were given over its fields.
func (o *produceOptions) savedMessage(topic string) (headless.Message, error) {
	m, err := saved.Find().Open(o.saved)
	if err != nil {
		return m, usageErrorf("--saved: %w", err)
	}
	m.Topic, m.KeyFormat, m.ValueFormat = cmp.Or(topic, m.Topic), cmp.Or(o.keyFormat, m.KeyFormat), cmp.Or(o.valueFormat, m.ValueFormat)
	if m.Topic == "" {
		return m, usageErrorf("the message %s names no topic: give one, as in produce TOPIC --saved", o.saved)
	}
	if o.flags.Changed("key") {
		m.Key = &o.key
	}
	if o.flags.Changed("partition") {
		m.Partition = strconv.Itoa(int(o.partition))
	}
	if o.now {
		m.Time = ""
	}
	return m, nil
}

// runSaved feeds the message's records in as JSON lines, so that they meet the same guards and report as any other input.
func (o *produceOptions) runSaved(ctx context.Context, e *env, topic string) error {
	m, err := o.savedMessage(topic)
	if err != nil {
		return err
	}
	template, err := savedTemplate(ctx, e, m)
	if err != nil {
		return err
	}
	first, _, err := template.Record(headless.NewDraw(1))
	if err != nil {
		return usageErrorf("the message %s: %w", o.saved, err)
	}
	lines := &savedLines{template: template, count: o.count}
	for field := headless.Key; field <= headless.Value; field++ {
		if o.flags.Changed(field.String() + "-format") {
			lines.agreed = append(lines.agreed, field)
		}
	}
	if broken := template.BrokenJSON(first, lines.agreed...); len(broken) > 0 {
		return nothingSent(fmt.Errorf("the message %s: %s. Mend it, or give --value-format string (for a key, --key-format) to send it so",
			o.saved, broken[0]))
	}
	if first.Partition != nil {
		if err := o.flags.Set("partition", strconv.Itoa(int(*first.Partition))); err != nil {
			return err
		}
	}
	o.input, o.keyFormat, o.valueFormat, o.include = string(recordinput.JSON), "", "", []string{recordinput.Nulls}
	return o.send(ctx, e, m.Topic, func(reading context.Context) ([]recordinput.File, error) {
		return []recordinput.File{standardInput(reading, lines)}, nil
	})
}

func savedTemplate(ctx context.Context, e *env, m headless.Message) (*headless.Template, error) {
	d, err := m.Draft()
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	client, err := e.registry(ctx)
	if err != nil {
		return nil, err
	}
	for field, format := range d.Formats {
		d.Formats[field] = format.Load(ctx, client)
	}
	template, err := d.Template(m.Topic)
	if err != nil {
		return nil, nothingSent(err)
	}
	return template, nil
}

// savedLines makes each record only as it is read, so that its {now} is close to its sending.
type savedLines struct {
	template    *headless.Template
	agreed      []headless.Field // may be broken JSON
	made, count int64
	line        bytes.Buffer
	failure     error // for when the lines before it have been read
}

func (s *savedLines) Read(p []byte) (int, error) {
	for s.line.Len() < len(p) && s.made < s.count {
		r, err := s.template.Next(s.made+1, s.agreed...)
		if err == nil {
			err = json.NewEncoder(&s.line).Encode(lineOf(r))
		}
		if err != nil {
			s.count, s.failure = s.made, err
			break
		}
		s.made++
	}
	if s.line.Len() == 0 {
		return 0, cmp.Or(s.failure, io.EOF)
	}
	return s.line.Read(p)
}

// savedLine is a record as --input jsonl takes it. Bytes are marshalled as base64, and nil as null.
type savedLine struct {
	Key       []byte        `json:"key_b64"`
	Value     []byte        `json:"value_b64"`
	Headers   []savedHeader `json:"headers,omitempty"`
	Timestamp *int64        `json:"timestamp,omitempty"`
}

type savedHeader struct {
	Key   []byte `json:"key_b64"`
	Value []byte `json:"value_b64"`
}

func lineOf(r producer.Record) savedLine {
	line := savedLine{Key: r.Key, Value: r.Value}
	for _, header := range r.Headers {
		line.Headers = append(line.Headers, savedHeader{append([]byte{}, header.Key...), header.Value})
	}
	if !r.Timestamp.IsZero() {
		line.Timestamp = new(r.Timestamp.UnixMilli())
	}
	return line
}

func savedNames(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	names, _ := saved.Find().Names() // a completion has no place for an error
	return names, cobra.ShellCompDirectiveNoFileComp
}
