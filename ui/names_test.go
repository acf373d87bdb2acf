package ui

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func abridgeAll(texts []string, width int) (short []string) {
	names := NewNames(texts...)
	for _, text := range texts {
		short = append(short, names.Abridge(Plain(text), width).String())
	}
	return short
}

func TestNamesLoseWhatTheyShare(t *testing.T) {
	for _, c := range []struct {
		names, want string
		width       int
	}{
		{"prod.eu-west-1.shop.payments.events.v1|prod.eu-west-1.shop.shipments.events.v1|prod.us-east-1.shop.payments.events.v1",
			"…eu-west-1…payments…v1|…eu-west…shipments…v1|…us-east-1…payments…v1", 22},
		{"a consumer-invoices-7d9f8b6c5d-x2k4q-StreamThread-1|b consumer-invoices-7d9f8b6c5d-m8v1z-StreamThread-1",
			"a consumer…x2k4q…1|b consumer…m8v1z…1", 18},
		{"the nightly job of the old shop in Oslo|the nightly job of the old shop in Rome",
			"the nightly job…Oslo|the nightly job…Rome", 20},
		{"請求書処理-東京-本番環境-一号機|請求書処理-大阪-本番環境-一号機",
			"…東京…一号機|…大阪…一号機", 16},
	} {
		if got := strings.Join(abridgeAll(strings.Split(c.names, "|"), c.width), "|"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestNamesStayDistinguishable(t *testing.T) {
	name := rapid.Custom(func(t *rapid.T) (name string) {
		for _, choices := range [][]string{
			{"prod.", "staging.", "preprod."}, {"eu-west-1.", "eu-west-2.", "us-east-1."}, {"shop.", "shipping.", "注文."},
			{"payments.", "payouts.", "CustomerAddressChanged.", "CustomerAddressCreated."},
			{"events", "events-dlq"}, {".v1", ".v2", ".v12"},
		} {
			name += rapid.SampledFrom(choices).Draw(t, "part")
		}
		return name
	})
	rapid.Check(t, func(t *rapid.T) {
		names, width := rapid.SliceOfNDistinct(name, 2, 40, rapid.ID).Draw(t, "names"), rapid.IntRange(20, 45).Draw(t, "width")
		seen := map[string]string{}
		for i, short := range abridgeAll(names, width) {
			if other, taken := seen[short]; taken || Plain(short).Width() > width {
				t.Fatalf("%s and %s are both %s in %d columns", other, names[i], short, width)
			}
			seen[short] = names[i]
		}
	})
}

func TestAnyNamesFitAnyWidth(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "long", ".", "-", " ", ",", "?", "注", "é", "\u0301", "\u200b", "0"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 30), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		texts, width := rapid.SliceOfN(text, 1, 5).Draw(t, "texts"), rapid.IntRange(0, 30).Draw(t, "width")
		for _, text := range texts {
			if short := NewNames(texts...).Abridge(Plain(text), width); short.Width() > width {
				t.Fatalf("%q is wider than %d", short, width)
			}
		}
	})
}
