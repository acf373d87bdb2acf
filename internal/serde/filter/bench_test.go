package filter

import (
	"testing"

	"kwhere/internal/serde"
	"kwhere/internal/serde/avroschema"
	"kwhere/kafka/record"
)

const (
	orderJSON = `{"id":1234567,"customer":"c-004711","state":"shipped","updated":1700000045678,"currency":"EUR","total":405.8,` +
		`"items":[{"sku":"sku-12345","quantity":3},{"sku":"sku-54321","quantity":1}],` +
		`"ship":{"city":"Rotterdam","street":"17 Harbour Road","zip":3011},"note":"leave at the front desk","trace":"0af7651916cd43dd"}`
	orderSchema = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"customer","type":"string"},
		{"name":"state","type":"string"},{"name":"updated","type":{"type":"long","logicalType":"timestamp-millis"}},
		{"name":"currency","type":"string"},{"name":"total","type":"double"},{"name":"items","type":{"type":"array","items":
		{"type":"record","name":"Item","fields":[{"name":"sku","type":"string"},{"name":"quantity","type":"int"}]}}},
		{"name":"ship","type":{"type":"record","name":"Ship","fields":[{"name":"city","type":"string"},{"name":"street","type":"string"},
		{"name":"zip","type":"int"}]}},{"name":"note","type":["null","string"]},{"name":"trace","type":"string"}]}`
)

func BenchmarkOrders(b *testing.B) {
	schema, err := avroschema.Parse(orderSchema)
	if err != nil {
		b.Fatal(err)
	}
	inAvro, err := schema.Encode([]byte(orderJSON))
	if err != nil {
		b.Fatal(err)
	}
	for _, format := range []struct {
		name    string
		decoder *serde.Decoder
		value   []byte
	}{{"json", nil, []byte(orderJSON)}, {"avro", avroDecoder(b, orderSchema), inAvro}} {
		r := &record.Record{Key: []byte("order-1234"), Value: format.value}
		for _, c := range [][2]string{
			{"path", ".value.ship.zip > 8998"}, {"items", `any(.value.items[]; .sku == "x")`}, {"whole", `.. == "x"`}, {"grep", ""},
		} {
			b.Run(format.name+"/"+c[0], func(b *testing.B) {
				q := Query{Where: c[1]}
				if q.Where == "" {
					q.Grep = "refunded"
				}
				f := compile(b, q, format.decoder)
				b.ReportAllocs()
				for b.Loop() {
					f.Match(b.Context(), origin, r)
				}
			})
		}
		b.Run(format.name+"/value", func(b *testing.B) {
			e, _ := NewExpression(".value.state", format.decoder)
			b.ReportAllocs()
			for b.Loop() {
				e.Eval(b.Context(), origin, r)
			}
		})
	}
}
