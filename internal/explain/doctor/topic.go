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

func (e *exam) examineTopic(ctx context.Context, entry *visit, brokers reach, controller func() Check) {
	topic, err := entry.client.Topic(ctx, e.Topic)
	switch {
	case errors.Is(err, kafka.ErrNotFound):
		e.report(e.missingTopic(ctx, entry, brokers))
	case errors.Is(err, kafka.ErrDenied):
		e.report(stageTopic.unknown("The brokers do not tell us whether topic %s exists.", e.Topic))
		e.report(stageDescribe.failed("We may not describe topic %s, so no client with these credentials can use it.", e.Topic).
			then("Check its name, then ask for Read or Write on it: each includes Describe."))
	case timedOut(err):
		e.report(stageTopic.unknown("The time ran out before topic %s was checked.", e.Topic).outOfTime())
	case err != nil:
		e.report(stageTopic.failed("The brokers do not describe topic %s.", e.Topic).citing(err))
	default:
		e.report(stageTopic.passed("Topic %s exists, with %s of %s.", topic.Name,
			human.Plural(len(topic.Partitions), "partition"), human.Plural(topic.ReplicationFactor(), "replica")))
		var running sync.WaitGroup
		running.Go(func() { e.reportAccess(ctx, entry.client) })
		running.Go(func() { e.report(leadersVerdict(ctx, entry, topic, brokers)) })
		running.Go(func() {
			isr := isrVerdict(ctx, entry, topic)
			e.report(unlessStale(controller(), isr, "Whether acks=all works"))
		})
		running.Wait()
	}
}

func (e *exam) missingTopic(ctx context.Context, entry *visit, brokers reach) Check {
	check := stageTopic.failed("Topic %s does not exist.", e.Topic)
	if all, err := entry.client.Topology(ctx); err == nil {
		var names []string
		for _, topic := range all.Topics {
			names = append(names, topic.Name)
		}
		if near := suggest.Nearest(e.Topic, names); len(near) > 0 {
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
	return check.then("Correct the name, or make it with 'kwhere topics create %s --partitions N'.", e.Topic)
}

// brokerSetting asks the first broker whose address works.
func brokerSetting(ctx context.Context, entry *visit, brokers reach, name string) (string, error) {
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

func (e *exam) reportAccess(ctx context.Context, client *kafka.Client) {
	e.report(stageDescribe.passed("We may describe it."))
	access, err := client.TopicAccess(ctx, e.Topic)
	verdict := func(stage Stage, allowed bool, operation string) Check {
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			return stage.unknown("Whether we may %s it is not known: brokers tell that from Kafka 2.3 on.", stage)
		case err != nil:
			return stage.unknown("Whether we may %s it is not known.", stage).citing(err)
		case allowed:
			return stage.passed("We may %s it.", stage)
		}
		return stage.failed("We may not %s topic %s.", stage, e.Topic).
			then("If that is needed, ask for %s on the topic. 'kwhere acls check' finds the rule that decides.", operation)
	}
	e.report(verdict(stageRead, access.Read, "Read"))
	e.report(verdict(stageWrite, access.Write, "Write"))
}
