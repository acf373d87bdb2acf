package zkmeta

import "fmt"

// Format leaves out the digest and the keys, whatever the verb.
func (c Config) Format(f fmt.State, _ rune) { fmt.Fprint(f, c.Connect) }
