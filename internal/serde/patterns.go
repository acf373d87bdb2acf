package serde

import (
	"fmt"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// patternTimeout bounds one match, since ECMAScript's patterns backtrack.
const patternTimeout = time.Second

// patterns compiles the regular expressions of one JSON Schema by ECMAScript's rules, as the standard asks.
// The validator lets a match say only yes or no, so a match that fails is kept here.
type patterns struct {
	mu      sync.Mutex // held for a whole validation
	failure error
}

type pattern struct {
	*regexp2.Regexp
	of *patterns
}

func (p *patterns) compile(expr string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(expr, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil { // Java also takes \A, \z and needless escapes such as \-
		re, err = regexp2.Compile(expr, regexp2.RE2)
	}
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return pattern{re, p}, nil
}

func (p pattern) MatchString(text string) bool {
	if p.of.failure != nil {
		return false
	}
	matched, err := p.Regexp.MatchString(text)
	if err != nil {
		p.of.failure = fmt.Errorf("the pattern %.80s gave up on %.40q, at the limit of %v or of its memory: simplify the pattern",
			p.String(), text, patternTimeout)
	}
	return matched
}

// validate runs a validation, and returns the failure of a pattern in place of its verdict.
func (p *patterns) validate(validate func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failure = nil
	err := validate()
	if p.failure != nil {
		return p.failure
	}
	return err
}
