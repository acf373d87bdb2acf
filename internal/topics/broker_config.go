package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// BrokerEdit is a change to the dynamic settings of a broker, or of [kafka.AllBrokers].
type BrokerEdit struct {
	Broker int32
	kafka.ConfigEdit
	// Unlisted allows names that the brokers do not list as editable, such as a plugin's. They accept any name, even a mistyped one.
	Unlisted bool
}

// brokerPlan is a plan to edit brokers, with their settings by id and name as it found them.
type brokerPlan struct {
	*change.Plan
	BrokerEdit
	c        *cluster.Cluster
	source   string
	ids      []int32
	settings map[int32]map[string]kafka.BrokerSetting
}

// ConfigureBrokers plans a [BrokerEdit]. Most such settings are the topics' defaults, so it warns as [Configure] does.
func ConfigureBrokers(ctx context.Context, c *cluster.Cluster, edit BrokerEdit) (*change.Plan, error) {
	for _, unset := range edit.Unset {
		if name, _, hasValue := strings.Cut(unset, "="); hasValue {
			return nil, change.InputErrorf("to unset %s, give its name without a value", name)
		}
		if _, both := edit.Set[unset]; both {
			return nil, change.InputErrorf("%s is both set and unset", unset)
		}
	}
	if err := c.Kafka.Supports(ctx, kafka.FeatureConfigEdits); err != nil {
		return nil, err
	}
	p := &brokerPlan{Plan: change.New(c, "Configure %s", BrokersName(edit.Broker)), BrokerEdit: edit, c: c, source: sourceOf(edit.Broker)}
	if err := p.readBrokers(ctx); err != nil {
		return nil, err
	}
	if err := p.dropNoOps(); err != nil {
		return nil, err
	}
	if len(p.names()) == 0 {
		p.Needless = "It is configured that way already."
		return p.Plan, nil
	}
	for _, name := range p.names() {
		p.addStep(name)
	}
	p.SetKafkaApply(p.apply)
	return p.Plan, p.withoutSecrets(p.Validated(c.Kafka.ValidateBrokerConfig(ctx, p.Broker, p.ConfigEdit)))
}

func (p *brokerPlan) names() []string { return append(slices.Sorted(maps.Keys(p.Set)), p.Unset...) }

// readBrokers reads those that the edit reaches. One of several that does not answer must not block the remedy for it.
func (p *brokerPlan) readBrokers(ctx context.Context) error {
	p.ids = []int32{p.Broker}
	if p.Broker == kafka.AllBrokers {
		topology, err := p.c.Kafka.Brokers(ctx)
		if err != nil {
			return err
		}
		p.ids = nil
		for _, b := range topology.Brokers {
			p.ids = append(p.ids, b.ID)
		}
	}
	settings, err := p.read(ctx)
	if len(settings) == 0 {
		return cluster.WithoutPartial(err)
	}
	if err != nil {
		p.Destructive = true
		p.Warnf("The effect on some brokers is not known, and will not be read back: %v.", err)
	}
	p.settings, p.ids = settings, slices.Sorted(maps.Keys(settings))
	return nil
}

func (p *brokerPlan) read(ctx context.Context) (map[int32]map[string]kafka.BrokerSetting, error) {
	lists, failures := make([][]BrokerSetting, len(p.ids)), make([]error, len(p.ids))
	var reads sync.WaitGroup
	for i, id := range p.ids {
		reads.Go(func() { lists[i], failures[i] = BrokerSettings(ctx, p.c, id) })
	}
	reads.Wait()
	all := map[int32]map[string]kafka.BrokerSetting{}
	for i, id := range p.ids {
		if failures[i] == nil {
			all[id] = map[string]kafka.BrokerSetting{}
			for _, s := range lists[i] {
				all[id][s.Name] = s.BrokerSetting
			}
		}
	}
	return all, kafka.Partial(failures...)
}

// dropNoOps checks the names, and leaves out what would change nothing.
func (p *brokerPlan) dropNoOps() error {
	listed := p.settings[p.ids[0]]
	p.Set, p.Unset = maps.Clone(p.Set), slices.Compact(slices.Sorted(slices.Values(p.Unset)))
	for _, name := range p.names() {
		own, isSet := layerAt(listed[name], p.source)
		value, setting := p.Set[name]
		if err := checkBrokerName(name, listed); err != nil && !isSet && !p.Unlisted {
			return err
		}
		switch {
		case !setting && !isSet:
			p.Unset = slices.DeleteFunc(p.Unset, func(unset string) bool { return unset == name })
			if inherited := inForce(listed[name], ""); inherited.Source == kafka.SourceCluster {
				p.Warnf("%s is set for all brokers, and can be unset only there.", name)
			}
		case setting && isSet && !own.Sensitive && own.Value == value && !reloadsFile(name):
			delete(p.Set, name)
		}
	}
	return nil
}

// reloadsFile reports a setting that has the broker read its file again when it is set to the same path.
func reloadsFile(name string) bool {
	return strings.HasSuffix(name, "ssl.keystore.location") || strings.HasSuffix(name, "ssl.truststore.location")
}

func checkBrokerName(name string, listed map[string]kafka.BrokerSetting) error {
	s, known := listed[name]
	switch {
	case slices.Contains(dynamicOnly, name):
		return nil
	case strings.HasPrefix(name, listenerPrefix):
		for base := range listed {
			if strings.HasSuffix(name, "."+base) {
				return nil
			}
		}
	case known && s.ReadOnly:
		instead := ""
		if stem := name[:strings.LastIndexByte(name, '.')+1] + "ms"; topicNames[name] != "" && topicNames[name] == topicNames[stem] {
			instead = "; " + stem + " can be set now, in milliseconds"
		}
		return fmt.Errorf("%s is read-only: change it in server.properties and restart the broker%s", name, instead)
	case known:
		return nil
	}
	for _, meant := range slices.Sorted(maps.Keys(topicNames)) {
		if s, has := listed[meant]; topicNames[meant] == name && has && !s.ReadOnly {
			return fmt.Errorf("%s is a topic's setting, not a broker's (did you mean %s?)", name, meant)
		}
	}
	return fmt.Errorf("the brokers list no setting %s%s", name, suggest.Question(name, slices.Sorted(maps.Keys(listed))))
}

// layers returns the value that a broker has now, and the one that the edit gives it. For all brokers, both are
// as if the broker had no value of its own.
func (p *brokerPlan) layers(id int32, name string) (before, after kafka.Setting) {
	s := p.settings[id][name]
	if p.Broker == kafka.AllBrokers {
		s.Layers = slices.DeleteFunc(slices.Clone(s.Layers), func(l kafka.Setting) bool { return l.Source == kafka.SourceBroker })
	}
	if value, setting := p.Set[name]; setting {
		// A broker takes any setting that it does not know for a secret, as a plugin's may be.
		unknown := s.Name == "" && checkBrokerName(name, p.settings[id]) != nil
		return inForce(s, ""), kafka.Setting{Name: name, Value: value, Source: p.source, Sensitive: s.Sensitive || unknown}
	}
	return inForce(s, ""), inForce(s, p.source)
}

func (p *brokerPlan) addStep(name string) {
	var befores, afters []string
	var keeping []int32
	for _, id := range p.ids {
		before, after := p.layers(id, name)
		befores, afters = append(befores, describeLayer(name, before, p.source)), append(afters, describeLayer(name, after, p.source))
		if _, own := layerAt(p.settings[id][name], kafka.SourceBroker); own && p.Broker == kafka.AllBrokers {
			keeping = append(keeping, id)
		}
		p.warn(name, before, after)
	}
	distinct := func(values []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), " or ")
	}
	p.AddStep(name, distinct(befores), distinct(afters))
	if len(keeping) > 0 {
		p.Warnf("These brokers keep their own %s: %s.", name, human.IDs(keeping))
	}
}

// connectionWords are in the names of the settings that decide who can connect.
var connectionWords = []string{"listener", "ssl.", "sasl.", "max.connection", "principal.builder"}

// warn marks the edits that lose records, stop producers or lock clients out.
func (p *brokerPlan) warn(name string, before, after kafka.Setting) {
	found, inherited := &change.Plan{}, topicNames[name]
	if name == "unclean.leader.election.enable" {
		inherited = name
	}
	switch {
	case slices.ContainsFunc(connectionWords, func(word string) bool { return strings.Contains(name, word) }):
		found.Warnf("A wrong %s can lock out clients, other brokers and kwhere itself.", name)
	case name == minISR && limitOf(after.Value) > limitOf(before.Value):
		found.Warnf("Producers with acks=all are refused wherever fewer replicas are in sync, in every topic without its own %s.", name)
	case name == minISR && limitOf(after.Value) < limitOf(before.Value):
		found.Warnf("Writes with acks=all then count on fewer copies, and may be lost with them, in every topic without its own %s.", name)
	case name == "message.max.bytes" && limitOf(after.Value) < limitOf(before.Value):
		found.Warnf("Larger batches are refused at once, in every topic without its own %s.", inherited)
	case inherited == "":
	case after.Value == "" && slices.Contains(retentions, inherited):
		found.Warnf("The brokers do not report what applies without %s. If it keeps less, records are deleted for good.", name)
	default:
		warnOfSetting(found, kafka.Topic{}, inherited, before.Value, after.Value)
		if found.Destructive {
			found.Warnf("This holds for every topic without its own %s.", inherited)
		}
	}
	for _, warning := range found.Warnings {
		p.Destructive = true
		if !slices.Contains(p.Warnings, warning) {
			p.Warnings = append(p.Warnings, warning)
		}
	}
}

// withoutSecrets masks the values that a broker repeats in a refusal.
func (p *brokerPlan) withoutSecrets(err error) error {
	for name, value := range p.Set {
		_, after := p.layers(p.ids[0], name)
		if err != nil && value != "" && IsSecret(after) && strings.Contains(err.Error(), value) {
			err = errors.New(strings.ReplaceAll(err.Error(), value, "(hidden)"))
		}
	}
	return err
}

func (p *brokerPlan) apply(ctx context.Context) (string, error) {
	now, err := p.read(ctx)
	if err != nil {
		return "", cluster.WithoutPartial(err)
	}
	for _, id := range p.ids {
		for _, name := range p.names() {
			if !slices.Equal(now[id][name].Layers, p.settings[id][name].Layers) {
				return "", change.Stalef("%s of broker %d has changed", name, id)
			}
		}
	}
	if err := p.c.Kafka.EditBrokerConfig(ctx, p.Broker, p.ConfigEdit); err != nil {
		return "", p.withoutSecrets(err)
	}
	var values []string
	for _, step := range p.Steps {
		if step.After == "hidden" {
			step.After = "set, but the brokers do not tell it"
		}
		values = append(values, step.Subject+" is "+step.After)
	}
	return fmt.Sprintf("Read back from %s: %s.", human.Plural(len(p.ids), "broker"), strings.Join(values, "; ")),
		change.ReadBack(ctx, p.c, func() error { return p.verify(ctx) })
}

func (p *brokerPlan) verify(ctx context.Context) error {
	now, err := p.read(ctx)
	if err != nil {
		return err
	}
	for _, id := range p.ids {
		for _, name := range p.names() {
			got, isSet := layerAt(now[id][name], p.source)
			if value, setting := p.Set[name]; setting != isSet || setting && !got.Sensitive && !sameValue(got.Value, value) {
				return fmt.Errorf("on broker %d, %s is still %s", id, name, describeLayer(name, got, p.source))
			}
		}
	}
	return nil
}
