package change

import (
	"errors"

	"kwhere/kafka"
)

// Validated takes the brokers' answer to a validate-only request. Read-only mode sends none, which only earns a warning.
func (p *Plan) Validated(answer error) error {
	if errors.Is(answer, kafka.ErrReadOnly) {
		p.Warnf("The brokers have not checked this, since read-only mode does not send validate-only requests.")
		return nil
	}
	return answer
}
