// Package columns has the fields of records that a user wants as columns, and remembers them for each topic.
package columns

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"kwhere/internal/records/outline"
	"kwhere/internal/serde/filter"
)

// Column is a jq expression on a record, and what it is called.
type Column struct {
	// Name is empty if it was given none.
	Name string `json:"name,omitempty"`
	JQ   string `json:"jq"`
}

// named does not match a comparison such as length==3.
var named = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([\pL_][\pL\pN_.-]*)\s*=([^=].*|)$`) })

// Parse reads [NAME=]JQ, and checks that the expression compiles.
func Parse(text string) (Column, error) {
	c := Column{JQ: strings.TrimSpace(text)}
	if match := named().FindStringSubmatch(c.JQ); match != nil {
		c = Column{match[1], strings.TrimSpace(match[2])}
	}
	if c.JQ == "" {
		return c, fmt.Errorf("%q has no jq expression; an example is total=.value.total", text)
	}
	if _, err := filter.NewExpression(c.JQ, nil); err != nil {
		return c, fmt.Errorf("%s: %w", c, err)
	}
	return c, nil
}

// String is what [Parse] reads.
func (c Column) String() string {
	if c.Name == "" {
		return c.JQ
	}
	return c.Name + "=" + c.JQ
}

// Title is the name, or else the expression in short.
func (c Column) Title() string {
	if c.Name == "" {
		return outline.ShortPath(c.JQ)
	}
	return c.Name
}
