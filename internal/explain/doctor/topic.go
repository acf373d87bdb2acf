package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

func (d *diagnosis) examineTopic(ctx context.Context, entry *endpoint, brokers brokerChecks, controller func() Check) {
	topic, err := entry.client.Topic(ctx, d.Topic)
	switch {
	case errors.Is(err, kafka.ErrNotFound):
		d.report(d.missingTopic(ctx, entry, brokers))
	case errors.Is(err, kafka.ErrDenied):
		d.report(stageTopic.unknown("The brokers do not tell us whether topic %s exists.", d.Topic))
		d.report(stageDescribe.failed("We may not describe topic %s, so no client with these credentials can use it.", d.Topic).
			then("Check its name, then ask for Read or Write on it: each includes Describe."))
	case timedOut(err):
		d.report(stageTopic.unknown("The time ran out before topic %s was checked.", d.Topic).outOfTime())
	case err != nil:
		d.report(stageTopic.failed("The brokers do not describe topic %s.", d.Topic).withError(err))
	default:
		d.report(stageTopic.passed("Topic %s exists, with %s of %s.", topic.Name,
			human.Plural(len(topic.Partitions), "partition"), human.Plural(topic.ReplicationFactor(), "replica")))
		var running sync.WaitGroup
		running.Go(func() { d.reportAccess(ctx, entry.client) })
		running.Go(func() { d.reportRetention(ctx, entry, topic) })
		running.Go(func() { d.report(leadersVerdict(ctx, entry, topic, brokers)) })
		running.Go(func() {
			isr := isrVerdict(ctx, entry, topic)
			d.report(unlessStale(controller(), isr, "Whether acks=all works"))
		})
		running.Wait()
	}
}

func (d *diagnosis) missingTopic(ctx context.Context, entry *endpoint, brokers brokerChecks) Check {
	check := stageTopic.failed("Topic %s does not exist.", d.Topic)
	if all, err := entry.client.Topology(ctx); err == nil {
		var names []string
		for _, topic := range all.Topics {
			names = append(names, topic.Name)
		}
		if near := suggest.Nearest(d.Topic, names); len(near) > 0 {
			check = check.because("Did you mean %s?", strings.Join(near, " or "))
		}
	}
	const setting = "auto.create.topics.enable"
	switch value, err := brokerSetting(ctx, entry, brokers, setting); {
	case err != nil:
		check = check.because("Whether auto-creation is on is not known (%v).", err)
	case value == "true":
		check = check.because("Auto-creation is on (%s): a producer that may create it will, with the brokers' defaults.", setting)
	default:
		check = check.because("Auto-creation is off (%s): a producer waits for it until max.block.ms is over.", setting)
	}
	return check.then("Correct the name, or make it with 'kwhere topics create %s --partitions N'.", d.Topic)
}

// brokerSetting asks the first broker whose address works.
func brokerSetting(ctx context.Context, entry *endpoint, brokers brokerChecks, name string) (string, error) {
	for _, broker := range entry.cluster.Brokers {
		if brokers[broker.ID]().Status == Failed {
			continue
		}
		settings, err := entry.client.BrokerConfig(ctx, broker.ID, name)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(settings, func(s kafka.Setting) bool { return s.Name == name }); i >= 0 {
			return strings.ToLower(settings[i].Value), nil
		}
		return "", errors.New("the brokers do not show it")
	}
	return "", errors.New("no broker's own address works")
}

func (d *diagnosis) reportAccess(ctx context.Context, client *kafka.Client) {
	d.report(stageDescribe.passed("We may describe it."))
	access, err := client.TopicAccess(ctx, d.Topic)
	verdict := func(stage Stage, allowed bool, operation string) Check {
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			return stage.unknown("Whether you may %s it is not known: brokers tell that from Kafka 2.3 on.", stage)
		case err != nil:
			return stage.unknown("Whether you may %s it is not known.", stage).withError(err)
		case allowed:
			return stage.passed("We may %s it.", stage)
		}
		return stage.failed("We may not %s topic %s.", stage, d.Topic).
			then("If that is needed, ask for %s on the topic. 'kwhere acls check' finds the rule that decides.", operation)
	}
	d.report(verdict(stageRead, access.Read, "Read"))
	d.report(verdict(stageWrite, access.Write, "Write"))
}
