package quotas

import (
	"slices"
	"strings"
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

const rate = "producer_byte_rate"

func setting(user string, value float64) kafka.QuotaEdit {
	return kafka.QuotaEdit{Entity: kafka.QuotaEntity{User: user}, Set: map[string]float64{rate: value}}
}

func TestOnlyWhatCanSlowAClientNeedsConsent(t *testing.T) {
	r := plantest.New(t, nil)
	ctx := t.Context()
	r.Applied(Edit(ctx, r.Cluster, setting("alice", 2000)))
	if plantest.Must(Edit(ctx, r.Cluster, setting("alice", 3000)))(r).Destructive {
		t.Error("raising a quota asks first")
	}
	unset := kafka.QuotaEdit{Entity: kafka.QuotaEntity{User: "alice"}, Unset: []string{rate}}
	if plantest.Must(Edit(ctx, r.Cluster, unset))(r).Destructive {
		t.Error("lifting the only quota asks first")
	}
	r.Applied(Edit(ctx, r.Cluster, setting(kafka.DefaultEntity, 1000)))
	plan := plantest.Must(Edit(ctx, r.Cluster, unset))(r)
	if !plan.Destructive || !strings.Contains(plan.Warnings[0], "the default user (1000 B/s)") {
		t.Errorf("falling back on a lower default gives %+v", plan)
	}
	r.Applied(Edit(ctx, r.Cluster, setting("alice", 5000)))
	r.Refused(plan, "have changed since the plan was made")
}

func TestPrecedenceIsKafkas(t *testing.T) {
	const anyone = kafka.DefaultEntity
	var want []kafka.Quota
	for _, e := range [][2]string{
		{"u", "c"}, {"u", anyone}, {"u", ""}, {anyone, "c"}, {anyone, anyone}, {anyone, ""}, {"", "c"}, {"", anyone},
	} {
		want = append(want, kafka.Quota{QuotaEntity: kafka.QuotaEntity{User: e[0], ClientID: e[1]}, Name: rate})
	}
	all := append(slices.Clone(want), kafka.Quota{QuotaEntity: kafka.QuotaEntity{User: "other"}, Name: rate})
	slices.Reverse(all)
	if stronger, weaker := Rivals(want[2], all); !slices.Equal(stronger, want[:2]) || !slices.Equal(weaker, want[3:]) {
		t.Errorf("got %v and %v", stronger, weaker)
	}
}

func TestValuesThatAreNoLimitAreRefused(t *testing.T) {
	for _, text := range []string{"", "0", "-1", "NaN", "Inf", "1.5", "fast", "none", " None "} {
		if value, err := ParseValue(rate, text); err == nil {
			t.Errorf("%q is %v", text, value)
		}
	}
}

func TestAQuotaOfZeroIsShownAndCanBeUnset(t *testing.T) {
	r := plantest.New(t, nil)
	blocked := setting("alice", 0)
	r.Check(r.Cluster.Kafka.EditQuotas(t.Context(), blocked))
	raise := plantest.Must(Edit(t.Context(), r.Cluster, setting("alice", 2000)))(r)
	if raise.Destructive || raise.Steps[0].Before != "0 (0 B/s)" {
		t.Errorf("raising it gives %+v", raise)
	}
	r.Applied(Edit(t.Context(), r.Cluster, kafka.QuotaEdit{Entity: blocked.Entity, Unset: []string{rate}}))
	if left, err := r.Cluster.Kafka.Quotas(t.Context()); len(left) > 0 || err != nil {
		t.Errorf("left: %v, %v", left, err)
	}
}
