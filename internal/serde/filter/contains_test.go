package filter

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestContainsAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int) []byte {
		b := make([]byte, random.IntN(most+1))
		for i := range b {
			b[i] = "\x00\x01\x80\xff"[random.IntN(4)]
		}
		return b
	}
	for range 200_000 {
		if data, text := some(40), some(5); contains(data, text) != bytes.Contains(data, text) {
			t.Fatalf("wrong for %x in %x", text, data)
		}
	}
}
