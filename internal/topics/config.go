package topics

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

const (
	cleanupPolicy  = "cleanup.policy"
	minISR         = "min.insync.replicas"
	brokersDefault = "the brokers' default"
)

// Configure plans to set and unset a topic's overrides. All others stay as they are.
func Configure(ctx context.Context, c *cluster.Cluster, name string, edit kafka.ConfigEdit) (*change.Plan, error) {
	for _, unset := range edit.Unset {
		if _, both := edit.Set[unset]; both {
			return nil, change.InputErrorf("%s is both set and unset", unset)
		}
	}
	if err := refuseBrokerNames(edit); err != nil {
		return nil, err
	}
	topic, _, err := c.LiveTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := c.Kafka.Supports(ctx, kafka.FeatureConfigEdits); err != nil {
		return nil, err
	}
	current, err := settingsOf(ctx, c, name)
	if err != nil {
		return nil, err
	}
	edit, err = withoutNoOps(edit, current)
	if err != nil {
		return nil, err
	}
	plan := change.New(c, "Configure topic %s", name)
	if len(edit.Set)+len(edit.Unset) == 0 {
		plan.Needless = "The topic is configured that way already."
		return plan, nil
	}
	for _, setting := range slices.Sorted(maps.Keys(edit.Set)) {
		plan.AddStep(setting, describeSetting(current[setting]), withUnit(setting, edit.Set[setting]))
		warnOfSetting(plan, topic, setting, current[setting].Value, edit.Set[setting])
	}
	planUnset(ctx, plan, c, topic, edit.Unset, current)
	warnOfLocalRetention(plan, edit, current)
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkSettingsUnchanged(ctx, c, topic, edit, current); err != nil {
			return "", err
		}
		now, err := editTopic(ctx, c, name, edit)
		var values []string
		for _, step := range plan.Steps {
			values = append(values, step.Subject+"="+now[step.Subject].Value)
		}
		return fmt.Sprintf("Topic %s has %s.", name, strings.Join(values, ", ")), err
	})
	if err := plan.Validated(c.Kafka.ValidateTopicConfig(ctx, name, edit)); err != nil {
		return nil, fmt.Errorf("%w%s", err, suggestSetting(edit, current))
	}
	return plan, nil
}

func settingsOf(ctx context.Context, c *cluster.Cluster, topic string, names ...string) (map[string]kafka.Setting, error) {
	configs, err := c.Kafka.TopicConfigs(ctx, []string{topic}, names...)
	settings := map[string]kafka.Setting{}
	for _, setting := range configs[topic] {
		settings[setting.Name] = setting
	}
	return settings, err
}

// cleanupPolicyOf is empty if the policy cannot be read.
func cleanupPolicyOf(ctx context.Context, c *cluster.Cluster, topic string) string {
	settings, _ := settingsOf(ctx, c, topic, cleanupPolicy)
	return settings[cleanupPolicy].Value
}

// withoutNoOps leaves out the edits that would change nothing. It fails for unsetting a setting that topics do not have.
func withoutNoOps(edit kafka.ConfigEdit, current map[string]kafka.Setting) (kafka.ConfigEdit, error) {
	needed := kafka.ConfigEdit{Set: maps.Clone(edit.Set)}
	maps.DeleteFunc(needed.Set, func(name, value string) bool {
		return current[name].Source == kafka.SourceTopic && !current[name].Sensitive && sameValue(current[name].Value, value)
	})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(edit.Unset))) {
		setting, known := current[name]
		if !known {
			return needed, fmt.Errorf("the topic has no setting %s%s", name, suggest.Question(name, slices.Sorted(maps.Keys(current))))
		}
		if setting.Source == kafka.SourceTopic {
			needed.Unset = append(needed.Unset, name)
		}
	}
	return needed, nil
}

func suggestSetting(edit kafka.ConfigEdit, current map[string]kafka.Setting) string {
	for _, name := range slices.Sorted(maps.Keys(edit.Set)) {
		if _, known := current[name]; !known {
			return suggest.Question(name, slices.Sorted(maps.Keys(current)))
		}
	}
	return ""
}

// planUnset adds a step for each override to remove, and warns by the value that the topic would inherit.
func planUnset(
	ctx context.Context, p *change.Plan, c *cluster.Cluster, topic kafka.Topic, names []string, current map[string]kafka.Setting,
) {
	if len(names) == 0 {
		return
	}
	defaults, _ := c.Kafka.TopicDefaults(ctx, topic.Name) // a default that cannot be read is assumed to lose records
	for _, name := range names {
		if value, known := defaults[name]; known {
			p.AddStep(name, describeSetting(current[name]), withUnit(name, value)+", inherited")
			warnOfSetting(p, topic, name, current[name].Value, value)
			continue
		}
		p.AddStep(name, describeSetting(current[name]), brokersDefault)
		limitsRecords := slices.Contains(retentions, name) && !slices.Contains(localRetentions, name)
		if name == cleanupPolicy || limitsRecords || slices.Contains(compactionLags, name) {
			p.Destructive = true
			p.Warnf("The brokers do not report their default for %s. If it keeps less, records are deleted for good.", name)
		}
	}
}

var retentions = []string{"retention.ms", "retention.bytes", "local.retention.ms", "local.retention.bytes", "delete.retention.ms"}

var compactionLags = []string{"min.compaction.lag.ms", "max.compaction.lag.ms"}

// warnOfSetting marks the edits that lose records or stop producers.
func warnOfSetting(p *change.Plan, topic kafka.Topic, name, before, after string) {
	switch {
	case sameValue(before, after), slices.Contains(localRetentions, name):
	case name == cleanupPolicy:
		p.Destructive = true
		p.Warnf("Under another cleanup policy the brokers may delete records for good, within minutes.")
	case slices.Contains(retentions, name) && limitOf(after) < limitOf(before):
		p.Destructive = true
		p.Warnf("With a lower %s the brokers delete what lies beyond it for good, within minutes.", name)
	case slices.Contains(compactionLags, name) && limitOf(after) < limitOf(before):
		p.Destructive = true
		p.Warnf("With a lower %s, compaction removes a key's older records sooner, and for good.", name)
	case name == "unclean.leader.election.enable" && sameValue(after, "true"):
		p.Destructive = true
		p.Warnf("An unclean election loses the records that the new leader lacks.")
	case name == "remote.storage.enable" && sameValue(before, "true"):
		p.Destructive = true
		p.Warnf("Without remote storage, the records that lie only there are deleted for good.")
	case name == minISR && warnOfMinISR(p, after, topic.ReplicationFactor()):
		p.Destructive = true
	}
}

func warnOfMinISR(p *change.Plan, value string, replicas int) (warned bool) {
	minimum, _ := strconv.Atoi(value)
	if minimum > replicas {
		p.Warnf("%s is %d with only %s: producers with acks=all may be refused.", minISR, minimum, human.Plural(replicas, "replica"))
	}
	return minimum > replicas
}

// limitOf treats a negative retention as no limit, and likewise a text that is not a number, which the brokers will refuse.
func limitOf(value string) int64 {
	limit, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil || limit < 0 {
		return math.MaxInt64
	}
	return limit
}

// sameValue ignores spaces, case and the form of a number, since the brokers normalise the values that they parse.
func sameValue(a, b string) bool {
	a, b = strings.ReplaceAll(a, " ", ""), strings.ReplaceAll(b, " ", "")
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return strings.EqualFold(a, b) || xErr == nil && yErr == nil && x == y
}

func describeSetting(setting kafka.Setting) string {
	switch {
	case setting.Name == "":
		return change.None
	case setting.Sensitive:
		return "hidden"
	case setting.Source == kafka.SourceTopic:
		return withUnit(setting.Name, setting.Value)
	}
	return withUnit(setting.Name, setting.Value) + ", inherited"
}

// withUnit adds a readable unit to a setting's value: "86400000 (24 h)".
func withUnit(name, value string) string {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case value == "":
		return "empty"
	case err != nil:
	case n == -1 && slices.Contains(retentions, name):
		return value + " (no limit)"
	case strings.HasSuffix(name, ".ms") && n >= 1000 && n < math.MaxInt64/int64(time.Millisecond):
		return fmt.Sprintf("%s (%s)", value, human.Duration(time.Duration(n)*time.Millisecond))
	case strings.HasSuffix(name, ".bytes") && n >= 1024:
		return fmt.Sprintf("%s (%s)", value, human.Bytes(n))
	}
	return value
}

// editTopic returns the settings once they show the edit.
func editTopic(ctx context.Context, c *cluster.Cluster, topic string, edit kafka.ConfigEdit) (now map[string]kafka.Setting, err error) {
	if err := c.Kafka.EditTopicConfig(ctx, topic, edit); err != nil {
		return nil, err
	}
	err = change.ReadBack(ctx, c, func() (err error) {
		now, err = settingsOf(ctx, c, topic)
		if err != nil {
			return err
		}
		for name, value := range edit.Set {
			if got := now[name]; got.Source != kafka.SourceTopic || !got.Sensitive && !sameValue(got.Value, value) {
				return fmt.Errorf("%s is still %s", name, describeSetting(got))
			}
		}
		for _, name := range edit.Unset {
			if now[name].Source == kafka.SourceTopic {
				return fmt.Errorf("%s is still overridden", name)
			}
		}
		return nil
	})
	return now, err
}
