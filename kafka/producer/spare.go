package producer

import (
	"math/bits"
	"sync"
)

// spares keeps the buffers of grown batches until the garbage collector wants them. A busy producer would otherwise
// allocate and clear as many bytes as it sends. Buffers come in eight sizes between two powers of two.
type spares map[int]*sync.Pool

func (s spares) take(size int) []byte {
	step := 1 << max(bits.Len(uint(size))-4, 0)
	size = (size + step - 1) / step * step
	if s[size] == nil {
		s[size] = new(sync.Pool)
	}
	if buffer, ok := s[size].Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 0, size)
}

// give needs an empty buffer that came from take, or nil.
func (s spares) give(buffer []byte) {
	if kept := s[cap(buffer)]; kept != nil {
		kept.Put(&buffer)
	}
}
