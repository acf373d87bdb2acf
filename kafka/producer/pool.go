package producer

// pool accounts for buffer.memory. Buffers of exactly batch.size are kept for
// reuse; a larger one is made for its record and then dropped, unless batches grow.
type pool struct {
	total, batchSize int
	pooled, oneOff   int // bytes on lease
	idle             [][]byte
	spares           spares // nil unless batches grow
}

func newPool(config Config) pool {
	p := pool{total: config.BufferMemory, batchSize: config.BatchSize}
	if config.MaxBatchSize > config.BatchSize {
		p.spares = spares{}
	}
	return p
}

// lease is one batch's share of the pool. The zero lease holds nothing.
type lease struct {
	size   int
	buffer []byte // nil once it must not be reused
}

func (p *pool) available() int { return p.total - p.pooled - p.oneOff }

// take needs size to be available.
func (p *pool) take(size int) lease {
	if size != p.batchSize {
		p.oneOff += size
	} else {
		p.pooled += size
	}
	if size == p.batchSize && len(p.idle) > 0 {
		return lease{size, p.popIdle()}
	}
	for len(p.idle)*p.batchSize > p.available() {
		p.popIdle()
	}
	if p.spares != nil && size != p.batchSize {
		return lease{size, p.spares.take(size)}
	}
	return lease{size, make([]byte, 0, size)}
}

func (p *pool) popIdle() []byte {
	last := len(p.idle) - 1
	buffer := p.idle[last]
	p.idle[last] = nil
	p.idle = p.idle[:last]
	return buffer
}

func (p *pool) give(l lease) {
	if l.size != p.batchSize {
		p.oneOff -= l.size
		p.spares.give(l.buffer)
		return
	}
	p.pooled -= l.size
	if l.buffer != nil {
		p.idle = append(p.idle, l.buffer)
	}
}
