package filter

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// reads says whose failure to decode casts doubt on the answer: a test of
// .offset alone is sound whatever the value holds.
type reads struct{ key, value bool }

var namesMetadata = regexp.MustCompile(
	`\.(key|value|headers|topic|partition|offset|timestamp|aborted|transaction|segment|position|deleted)`)

// compileJQ gives gojq no loader and no input source, so an expression cannot
// reach the environment, files or standard input.
func (f *Filter) compileJQ(expr string) error {
	query, err := gojq.Parse(expr)
	if bad, ok := errors.AsType[*gojq.ParseError](err); ok {
		return fmt.Errorf("jq expression, at character %d: %w; an example is .value.id == 7", max(bad.Offset-len(bad.Token), 0)+1, err)
	}
	if err == nil {
		f.where, err = gojq.Compile(query)
	}
	if err != nil {
		return fmt.Errorf(`jq expression: %w; text needs double quotes, as in .value.state == "paid"`, err)
	}
	f.reads, f.conditions = readsOf(expr), conditionsOf(query)
	f.opens = reads{opensKey.MatchString(expr), opensValue.MatchString(expr)}
	return nil
}

func readsOf(expr string) reads {
	whole := !namesMetadata.MatchString(expr) || strings.Contains(expr, "..")
	return reads{whole || strings.Contains(expr, "key"), whole || strings.Contains(expr, "value")}
}

func runJQ(ctx context.Context, code *gojq.Code, input map[string]any) (bool, error) {
	outputs := code.RunWithContext(ctx, input)
	for {
		switch v, more := outputs.Next(); {
		case !more:
			return false, nil
		case v != nil && v != false:
			err, failed := v.(error)
			return !failed, err
		}
	}
}

// matchJQ also returns why a part that the expression reads did not decode, and why the expression failed.
func (f *Filter) matchJQ(ctx context.Context, at Origin, r *record.Record) (matched bool, undecoded, failure error) {
	key, value := f.decoder.Key(ctx, at.Topic, r), f.decoder.Value(ctx, at.Topic, r)
	input := jqInput(at, r, key, value)
	if f.reads.value {
		undecoded = value.Err
	}
	if f.reads.key {
		undecoded = cmp.Or(undecoded, key.Err)
	}
	if undecoded != nil && f.ruledOut(ctx, input, reads{key.Err != nil, value.Err != nil}) {
		return false, nil, nil
	}
	matched, failure = runJQ(ctx, f.where, input)
	if !matched && undecoded == nil && f.reads.key {
		undecoded = f.doubtOfJQ(ctx, input, "key", key.Ambiguity, f.opens.key)
	}
	if !matched && undecoded == nil && f.reads.value {
		undecoded = f.doubtOfJQ(ctx, input, "value", value.Ambiguity, f.opens.value)
	}
	return matched, undecoded, failure
}

func jqInput(at Origin, r *record.Record, key, value serde.Decoded) map[string]any {
	headers := make([]any, len(r.Headers))
	for i, h := range r.Headers {
		header := map[string]any{}
		setRaw(header, "key", []byte(h.Key))
		if !utf8.ValidString(h.Key) { // a header's key is never null
			delete(header, "key")
		}
		setRaw(header, "value", h.Value)
		if _, ok := serde.HeaderNumber(h); ok {
			setDecoded(header, "value", serde.Header(h))
		}
		headers[i] = header
	}
	input := map[string]any{"topic": nil, "partition": nil, "offset": number(r.Offset), "timestamp": nil, "headers": headers}
	if at.Topic != "" {
		input["topic"] = at.Topic
	}
	if at.Partition >= 0 {
		input["partition"] = int(at.Partition)
	}
	if r.Timestamp != record.NoTimestamp {
		input["timestamp"] = number(r.Timestamp)
	}
	if at.Transaction != "" {
		input["transaction"] = at.Transaction
	}
	if at.Transaction == "aborted" {
		input["aborted"] = true
	}
	if at.Deleted {
		input["deleted"] = true
	}
	if at.Segment != "" {
		input["segment"], input["position"] = at.Segment, number(at.Position)
	}
	setDecoded(input, "key", key)
	setDecoded(input, "value", value)
	return input
}

// number is exact where int has 32 bits too.
func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// setDecoded also sets the further fields of a printed record, which is where users see what to ask for.
func setDecoded(object map[string]any, name string, d serde.Decoded) {
	if d.Converted {
		setRaw(object, name, d.Raw)
	}
	switch {
	case d.Kind == serde.JSON && (d.Err == nil || d.Converted):
		object[name] = jsontext.Native(d.Data)
	case d.Converted:
		object[name] = d.String()
	default:
		setRaw(object, name, d.Raw)
	}
	if d.Converted {
		object[name+"_decoded"], object[name+"_format"] = object[name], d.Format
	}
	if d.Err != nil {
		object[name+"_error"] = d.Err.Error()
	}
}

func setRaw(object map[string]any, name string, data []byte) {
	switch {
	case data == nil:
		object[name] = nil
	case utf8.Valid(data):
		object[name] = string(data)
	default:
		// -o json leaves the plain field out, but here a missing field would equal null, which means a tombstone.
		object[name] = string(data)
		object[name+"_b64"] = base64.StdEncoding.EncodeToString(data)
	}
}
