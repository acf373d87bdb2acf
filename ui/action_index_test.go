package ui

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sahilm/fuzzy"
)

func TestActionIndexRanksAsOneSearchOfAllLabels(t *testing.T) {
	labels := []string{"", "注文-topic", "Open"}
	for i := range 300 {
		labels = append(labels, fmt.Sprint("topic-", i), fmt.Sprint("group ", i))
	}
	var actions []*Action
	for _, label := range labels {
		actions = append(actions, &Action{Label: label})
	}
	index := newActionIndex(actions)
	for _, text := range []string{"o", "op", "op1", "299", "注", "absent"} {
		var got, want []string
		for _, action := range index.matching(text) {
			got = append(got, action.Label)
		}
		for _, match := range fuzzy.Find(text, labels) {
			want = append(want, match.Str)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", text, got, want)
		}
	}
}

func TestEachWordMatchesInAnyOrder(t *testing.T) {
	index := newActionIndex([]*Action{{Label: "shop.orders.audit"}, {Label: "shop.orders.events.v1"}, {Label: "shop.payments.events.v1"}})
	for _, text := range []string{"ord ev", "events  orders"} {
		if got := index.matching(text); len(got) != 1 || got[0].Label != "shop.orders.events.v1" {
			t.Errorf("%q finds %v", text, got)
		}
	}
}
