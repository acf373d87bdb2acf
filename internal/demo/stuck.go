package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	stockEvery = 2 * time.Second
	// stuckSince is how far back the commits of the stuck group start.
	stuckSince = 5 * time.Minute
	// stuckKey is one that Java's hash puts into the stuck partition.
	stuckKey = "sku-102"
)

// stuckStockRecord has a string for a number in the record at the stuck commit, and in two after it.
func stuckStockRecord(n int, random *rand.Rand) *kgo.Record {
	r := orderedStockRecord(n, random)
	if slices.Contains([]int{0, 40, 95}, n-int((history-stuckSince)/stockEvery)) {
		return keyed(stuckKey, `{"sku":%q,"change":"-2 pcs","site":"north","order":%q}`, stuckKey, fmt.Sprint("order-", n*4/3))
	}
	return r
}
