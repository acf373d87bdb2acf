package serde

import "context"

// EncodeKey returns the bytes of a key that is typed the way d shows keys. They are never nil.
func (d *Decoder) EncodeKey(ctx context.Context, text string) ([]byte, error) {
	encoder, err := NewEncoder(ctx, d.key.format, d.Registry())
	if err != nil {
		return nil, err
	}
	return encoder.Encode(append([]byte{}, text...))
}
