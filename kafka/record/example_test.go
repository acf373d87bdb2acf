package record_test

import (
	"fmt"
	"log"

	"kwhere/kafka/record"
)

func Example() {
	b := record.NewBuilder(make([]byte, 16384))
	b.Append(&record.Record{Key: []byte("order-42"), Value: []byte("paid")})
	b.Append(&record.Record{Key: []byte("order-43")})
	encoded, err := b.Finish(record.Zstd)
	if err != nil {
		log.Fatal(err)
	}

	batch, err := record.ParseBatch(encoded)
	if err != nil {
		log.Fatal(err)
	}
	var decoder record.Decoder
	for r, err := range decoder.Records(batch) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d %s tombstone=%t\n", r.Offset, r.Key, r.Value == nil)
	}
	// Output:
	// 0 order-42 tombstone=false
	// 1 order-43 tombstone=true
}
