package spill

import "encoding/binary"

// AppendOrdered appends a number as eight bytes that sort as the numbers do.
func AppendOrdered(entry []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(entry, uint64(n)^1<<63)
}

// AppendBytes appends data after its length, so that entries with equal data sort together whatever follows.
func AppendBytes[T string | []byte](entry []byte, data T) []byte {
	return append(binary.AppendUvarint(entry, uint64(len(data))), data...)
}

// Fields is the unread rest of an entry. Its methods take fields in the order in which they were appended.
type Fields []byte

// Take takes n bytes.
func (f *Fields) Take(n int) []byte {
	taken := (*f)[:n]
	*f = (*f)[n:]
	return taken
}

// Ordered undoes [AppendOrdered].
func (f *Fields) Ordered() int64 { return int64(binary.BigEndian.Uint64(f.Take(8)) ^ 1<<63) }

// Varint undoes [binary.AppendVarint].
func (f *Fields) Varint() int64 {
	n, size := binary.Varint(*f)
	f.Take(size)
	return n
}

// Bytes undoes [AppendBytes].
func (f *Fields) Bytes() []byte {
	n, size := binary.Uvarint(*f)
	f.Take(size)
	return f.Take(int(n))
}
