package logreader_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"kwhere/kafka/record"
	"kwhere/logreader"
)

func ExampleLog_FindOffset() {
	l, err := logreader.Open("testdata/logs/plain-0")
	if err != nil {
		log.Fatal(err)
	}
	found, err := l.FindOffset(context.Background(), 150)
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range found.Steps {
		fmt.Println(step.Kind)
	}
	fmt.Println(found.Record.Offset)
	// Output:
	// segment
	// index
	// scan
	// record
	// 150
}

func ExampleLog_Records() {
	l, err := logreader.Open("testdata/logs/txn-0")
	if err != nil {
		log.Fatal(err)
	}
	aborted := 0
	for r, err := range l.Records(context.Background(), logreader.Place{}) {
		if finding, ok := errors.AsType[*logreader.Finding](err); ok {
			fmt.Println(finding) // reading goes on behind it
		} else if err != nil {
			log.Fatal(err)
		} else if r.Batch.Outcome == record.Aborted {
			aborted++
		}
	}
	fmt.Println(aborted, "aborted records")
	// Output: 67 aborted records
}
