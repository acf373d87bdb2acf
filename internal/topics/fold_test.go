package topics

import (
	"strings"
	"testing"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

func TestFoldPrefersLongerPrefixesWhileTheyFit(t *testing.T) {
	const regions = "p.eu.shop.a p.eu.shop.b p.us.shop.a p.us.shop.b"
	for _, c := range []struct {
		names   string
		maxRows int
		want    string
	}{
		{"orders user.profiles", 9, "orders user.profiles"},
		{"orders " + regions, 9, "orders p.eu.shop.* p.us.shop.*"},
		{"orders " + regions, 2, "orders p.*"},
		{"orders p.x " + regions, 9, "orders p.*"},
		{"p.x " + regions, 2, "p.x p.eu.shop.* p.us.shop.*"},
		{"a a.b a.b.c a.b.d ab.c", 9, "a a.* ab.c"},
		{".a .b x. x.y", 9, ".* x.*"},
	} {
		var rows []Summary
		for name := range strings.FieldsSeq(c.names) {
			rows = append(rows, Summary{Topic: &kafka.Topic{Name: name}, Health: cluster.Health{Offline: 1}})
		}
		var names []string
		var topics, offline int
		for _, row := range Fold(rows, c.maxRows) {
			names, topics, offline = append(names, row.Name), topics+len(row.Each()), offline+row.Health.Offline
		}
		if got := strings.Join(names, " "); got != c.want || topics != len(rows) || offline != len(rows) {
			t.Errorf("%s in %d rows is %s, with %d topics and %d offline", c.names, c.maxRows, got, topics, offline)
		}
	}
}

func TestTheWorstTopicsComeFirst(t *testing.T) {
	state := live.State{Health: []cluster.Health{
		{UnderReplicated: 1}, {}, {UnderReplicated: 9}, {UnderMinISR: 1, UnderReplicated: 1}, {Offline: 1},
	}}
	state.Topics = []kafka.Topic{{Name: "__own", Internal: true}, {Name: "fine"}, {Name: "thin"}, {Name: "refusing"}, {Name: "offline"}}
	var names []string
	for _, row := range Ranked(state) {
		names = append(names, row.Name)
	}
	if got := strings.Join(names, " "); got != "offline refusing thin __own fine" {
		t.Error(got)
	}
}
