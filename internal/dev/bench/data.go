package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
)

const (
	// recordsPerMiB makes 3.3 million records of a gibibyte.
	recordsPerMiB = 3223
	// What the searches look for: one record in 10,000 has each.
	soughtNumber   = 4711
	soughtKey      = "order-004711"
	soughtCustomer = "c-004711"
	distinctValues = 10_000
)

// input is a file of lines "key<tab>value", and what reading its records must give.
type input struct {
	file                 *os.File
	values               digest
	ofKey, ofCustomer    digest
	middleValue          digest
	records, middleIndex int
	byStatus             map[string]int
}

func (fx *fixtures) records() int { return fx.mebibytes * recordsPerMiB }

// input returns the first records of one fixed series.
func (fx *fixtures) input(records int) (*input, error) {
	if in := fx.inputs[records]; in != nil {
		return in, nil
	}
	file, err := os.CreateTemp(fx.dir, "records-")
	if err != nil {
		return nil, err
	}
	in := &input{file: file, records: records, middleIndex: records / 2, byStatus: map[string]int{}}
	fx.inputs[records] = in
	// The file is unlinked at once, so that it disappears however this process ends.
	return in, errors.Join(os.Remove(file.Name()), in.fill())
}

func (in *input) fill() error {
	out, random := bufio.NewWriterSize(in.file, 1<<20), rand.New(rand.NewPCG(1, 2))
	var value []byte
	for i := range in.records {
		o := order{id: i, number: (i*7919 + soughtNumber) % distinctValues, customer: (i*3571 + 1140) % distinctValues}
		o.status = statuses[random.IntN(len(statuses))]
		in.byStatus[o.status]++
		value = o.appendJSON(value[:0], random)
		fmt.Fprintf(out, "order-%06d\t%s\n", o.number, value)
		in.values.add(value)
		if o.number == soughtNumber {
			in.ofKey.add(value)
		}
		if o.customer == soughtNumber {
			in.ofCustomer.add(value)
		}
		if i == in.middleIndex {
			in.middleValue.add(value)
		}
	}
	return out.Flush()
}

type order struct {
	id, number, customer int
	status               string
}

// zip is above 8998 for the sought customer alone.
func (o order) zip() int {
	if o.customer == soughtNumber {
		return 8999
	}
	return 1000 + o.customer%7999
}

var (
	statuses = []string{"created", "paid", "packed", "shipped", "delivered", "returned"}
	cities   = []string{"Lisbon", "Rotterdam", "Gdansk", "Marseille", "Hamburg", "Valencia", "Genoa", "Antwerp"}
)

// appendJSON makes about 300 bytes that compress as business records do, about six to one.
func (o order) appendJSON(out []byte, random *rand.Rand) []byte {
	return fmt.Appendf(out, `{"id":%d,"customer":"c-%06d","status":"%s","updated":%d,"currency":"EUR","total":%d,`+
		`"items":[{"sku":"sku-%05d","quantity":%d},{"sku":"sku-%05d","quantity":1}],`+
		`"address":{"city":"%s","street":"%d Harbour Road","zip":%d},"note":"at the front","trace":"%016x"}`,
		o.id, o.customer, o.status, 1_700_000_000_000+int64(o.id)*37, random.IntN(50_000),
		random.IntN(50_000), 1+random.IntN(5), random.IntN(50_000),
		cities[random.IntN(len(cities))], 1+random.IntN(200), o.zip(), random.Uint64())
}
