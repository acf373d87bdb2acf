package topics

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestBrokerEditsWarnByTheValueThatApplies(t *testing.T) {
	r := plantest.New(t, nil)
	ctx := t.Context()
	set := func(id int32, name, value string) BrokerEdit {
		return BrokerEdit{Broker: id, ConfigEdit: kafka.ConfigEdit{Set: map[string]string{name: value}}}
	}
	const name = "log.retention.bytes"
	r.Applied(ConfigureBrokers(ctx, r.Cluster, set(kafka.AllBrokers, name, "5000")))
	raise := plantest.Must(ConfigureBrokers(ctx, r.Cluster, set(1, name, "9000")))(r)
	if raise.Destructive {
		t.Errorf("a higher retention asks first: %v", raise.Warnings)
	}
	r.Applied(raise, nil)
	unset := plantest.Must(ConfigureBrokers(ctx, r.Cluster, BrokerEdit{Broker: 1, ConfigEdit: kafka.ConfigEdit{Unset: []string{name}}}))(r)
	if !unset.Destructive || !strings.HasPrefix(unset.Steps[0].After, "5000") {
		t.Errorf("falling back on a lower retention gives %+v", unset)
	}
	r.Applied(ConfigureBrokers(ctx, r.Cluster, set(kafka.AllBrokers, name, "10")))
	r.Refused(unset, "has changed since the plan was made")

	r.Fails("did you mean log.retention.bytes")(ConfigureBrokers(ctx, r.Cluster, set(1, "retention.bytes", "1")))
	secret := set(1, "my.plugin.url", "hunter22")
	r.Fails("list no setting")(ConfigureBrokers(ctx, r.Cluster, secret))
	secret.Unlisted = true
	if shown := fmt.Sprint(plantest.Must(ConfigureBrokers(ctx, r.Cluster, secret))(r).Steps); strings.Contains(shown, "hunter22") {
		t.Errorf("the plan shows %s", shown)
	}
}

func TestBrokerEditsThatStopProducersAskFirst(t *testing.T) {
	r := plantest.New(t, nil)
	edit := func(name, value string) BrokerEdit {
		return BrokerEdit{Broker: kafka.AllBrokers, ConfigEdit: kafka.ConfigEdit{Set: map[string]string{name: value}}}
	}
	r.Applied(ConfigureBrokers(t.Context(), r.Cluster, edit(minISR, "2")))
	for _, risky := range []BrokerEdit{edit("message.max.bytes", "10"), edit(minISR, "1")} {
		if !plantest.Must(ConfigureBrokers(t.Context(), r.Cluster, risky))(r).Destructive {
			t.Errorf("%v is applied without a question", risky.Set)
		}
	}
}

func TestASecretIsInNeitherAStepNorAUsageError(t *testing.T) {
	_, mistyped := ParseSettings([]string{"ssl.key.password:hunter22"})
	_, twice := ParseSettings([]string{"ssl.key.password=hunter22", "ssl.key.password=hunter23"})
	step := describeLayer("rsm.connection", kafka.Setting{Name: "rsm.connection", Value: "Name=a;AccountKey=hunter22"}, "")
	if shown := fmt.Sprint(mistyped, twice, step); mistyped == nil || twice == nil || strings.Contains(shown, "hunter") {
		t.Error(shown)
	}
}
