package count

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func topicOf(t *testing.T, written []*kgo.Record) records.Source {
	cluster, err := sim.Start(sim.Options{})
	check(t, err)
	t.Cleanup(func() { _ = cluster.Close() })
	check(t, cluster.CreateTopic("t", 3, nil))
	writer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))
	check(t, err)
	defer writer.Close()
	check(t, writer.ProduceSync(t.Context(), written...).FirstErr())
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers})
	t.Cleanup(client.Close)
	return records.Brokers(client, "t")
}

func rowsOf(t *testing.T, source records.Source, among records.Query, q Query, memory int) (rows []Row) {
	t.Helper()
	counter, scan, err := prepare(t.Context(), source, nil, among, q)
	check(t, err)
	defer counter.Close()
	counter.memory = memory
	check(t, counter.Run(t.Context(), scan))
	for row, err := range counter.Rows(t.Context()) {
		check(t, err)
		rows = append(rows, row)
	}
	return rows
}

func drawNumber(r *rand.Rand) string {
	return []string{
		fmt.Sprint(r.IntN(200) - 100), fmt.Sprintf("%d.%02d", r.IntN(20)-10, r.IntN(100)), fmt.Sprint(r.Int64()), fmt.Sprint(-r.Int64()),
		fmt.Sprintf("%d%d.5", r.Int64(), r.Int64()), fmt.Sprintf("%de%d", r.IntN(99), r.IntN(60)-30),
	}[r.IntN(6)]
}

func exact(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(text)
	return n
}

func TestGroupsAndSumsAreTheSameInMemoryAndOnDisk(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	var written []*kgo.Record
	counts, sums := map[string]int64{}, map[string]*big.Rat{}
	for range 2000 {
		group, number := fmt.Sprintf([]string{"%d", `"%d"`, "[%d]"}[r.IntN(3)], r.IntN(100)), drawNumber(r)
		written = append(written, &kgo.Record{Partition: r.Int32N(3), Value: fmt.Appendf(nil, `{"g":%s,"n":%s}`, group, number)})
		if counts[group] == 0 {
			sums[group] = new(big.Rat)
		}
		counts[group]++
		sums[group].Add(sums[group], exact(number))
	}
	source := topicOf(t, written)
	for _, memory := range []int{0, 1000} {
		rows := rowsOf(t, source, records.Query{}, Query{By: ".value.g", Sum: ".value.n", Order: "sum"}, memory)
		if len(rows) != len(counts) {
			t.Fatalf("%d groups, want %d", len(rows), len(counts))
		}
		for i, row := range rows {
			if group := string(row.By); row.Count != counts[group] || exact(string(row.Sum)).Cmp(sums[group]) != 0 {
				t.Fatalf("%s: %d with the sum %s, want %d with %s", group, row.Count, row.Sum, counts[group], sums[group].FloatString(30))
			}
			if i > 0 && exact(string(row.Sum)).Cmp(exact(string(rows[i-1].Sum))) > 0 {
				t.Fatalf("the sum %s comes after %s", row.Sum, rows[i-1].Sum)
			}
		}
	}
}

func TestEachRowLeadsToItsOwnRecords(t *testing.T) {
	t.Parallel()
	var written []*kgo.Record
	for i, value := range []string{
		`{"g":1}`, `{"g":1.0}`, `{"g":"1"}`, `{"g":{"a":1,"b":"\n"}}`, `{"g":{"b":"\n","a":1e0}}`, `{}`, `{"g":`, "text", "\xff", "\xfe",
	} {
		key := [][]byte{nil, {}, {0xff}, {0xfe}, []byte("k")}[i%5]
		written = append(written, &kgo.Record{Key: key, Value: []byte(value), Timestamp: time.Unix(int64(1e9+i*2000), 0)})
	}
	source := topicOf(t, written)
	for by, groups := range map[string]int{".value.g": 6, ".value": 8, "key": 5, "hour": 6, ".value | objects | .g": 5} {
		q := Query{By: by, Zone: time.UTC}
		rows := rowsOf(t, source, records.Query{}, q, 0)
		if len(rows) != groups {
			t.Errorf("by %s: %d rows, want %d", by, len(rows), groups)
		}
		for _, row := range rows {
			search := records.Search{Query: q.Narrow(records.Query{}, row, time.Now()),
				Scope: records.Only(source), Decoder: new(serde.Decoder)}
			var hits records.Hits
			search.Run(t.Context(), false, func(h records.Hits) { hits = h })
			if hits.Found != row.Count {
				t.Errorf("by %s: %s has %d records, and %+v finds %d", by, q.Label(row), row.Count, search.Query, hits.Found)
			}
		}
	}
}

func TestHoursAndDaysAreThoseOfTheClock(t *testing.T) {
	for zone, want := range map[string][2]string{
		"Asia/Kolkata":      {"2018-11-04 17:00 IST", "2018-11-04T00:00:00+05:30"},
		"America/Sao_Paulo": {"2018-11-04 10:00 -02", "2018-11-04T01:00:00-02:00"}, // that day had no midnight
	} {
		location, err := time.LoadLocation(zone)
		check(t, err)
		noon := time.Date(2018, 11, 4, 12, 0, 0, 0, time.UTC).UnixMilli()
		hour, day := Query{By: ByHour, Zone: location}.periodOf(noon), Query{By: ByDay, Zone: location}.periodOf(noon)
		in := func(ms int64) time.Time { return time.UnixMilli(ms).In(location) }
		if got := [2]string{periodLabel(in(hour.from), in(hour.to)), in(day.from).Format(time.RFC3339)}; got != want {
			t.Errorf("%s: got %v", zone, got)
		}
	}
}

func TestAChartOfOrderedRecordsIsTheExactCount(t *testing.T) {
	t.Parallel()
	var written []*kgo.Record
	for i := range 500 {
		written = append(written, &kgo.Record{Partition: int32(i % 2), Timestamp: time.Unix(int64(1e9+i*i), 0)})
	}
	source := topicOf(t, written)
	chart, err := NewChart(t.Context(), source, time.Time{}, time.Time{}, 15)
	check(t, err)
	same := func(a, b Row) bool { return a.Count == b.Count && a.From.Equal(b.From) }
	rows := rowsOf(t, source, records.Query{}, Query{Edges: chart.Edges}, 0)
	if len(rows) < 5 || len(rows) > 16 || !slices.EqualFunc(chart.Rows, rows, same) {
		t.Errorf("the chart is\n%v\nand the count\n%v", chart.Rows, rows)
	}
}
