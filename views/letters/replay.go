package letters

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/deadletter"
	"kwhere/internal/records"
	"kwhere/internal/replay"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// selection is the records to replay. add gives them to a replay, and says why they may not be all that the user means.
type selection struct {
	count   int64
	topics  []string
	letters bool
	add     func(context.Context, *replay.Replay) (partial string, err error)
}

func replayRecords(s *kit.Session, about kit.Records) {
	chosen := selection{count: int64(len(about.Records))}
	for _, r := range about.Records {
		_, isLetter := deadletter.Latest(r.Record.Headers)
		chosen.letters = chosen.letters || isLetter
		if !slices.Contains(chosen.topics, r.Topic) {
			chosen.topics = append(chosen.topics, r.Topic)
		}
	}
	chosen.add = func(ctx context.Context, job *replay.Replay) (string, error) {
		for _, r := range about.Records {
			batch := &records.Batch{TopicPartition: kafka.TopicPartition{Topic: r.Topic, Partition: r.Partition}}
			batch.Outcome = r.Outcome
			if err := job.Add(ctx, &records.Record{Record: *r.Record, Batch: batch}); err != nil {
				return "", err
			}
		}
		return about.Partial, nil
	}
	if all := about.All; all != nil {
		chosen.count, chosen.topics = all.Count, all.Topics
		chosen.add = func(ctx context.Context, job *replay.Replay) (string, error) {
			return about.Partial, all.Read(ctx, func(r *records.Record) error { return job.Add(ctx, r) })
		}
	}
	askToReplay(s, chosen)
}

func askToReplay(s *kit.Session, chosen selection) {
	into := kit.Hinted("into", "Empty sends each dead letter to its own topic and partition.")
	if !chosen.letters {
		into = kit.Hinted("into", "The topic to send to.")
		if len(chosen.topics) == 1 {
			into.Placeholder = "a topic, such as " + chosen.topics[0]
		}
	}
	edit := kit.Hinted("edit", `A jq expression, as in .value.zip = "10115". Empty sends the same bytes.`)
	into.History, edit.History = "replay into", "replay edit"
	headers := kit.Hinted("error headers", "Those that tell of the failure. All others are kept.", "drop", "keep")
	again := kit.Hinted("if sent before", "For records that the same replay has sent before.", "leave out", "send again")
	doubt := kit.Hinted("if in doubt", "For records of an interrupted replay whose arrival cannot be checked.",
		"stop", string(replay.SendInDoubt), string(replay.SkipInDoubt))
	decoders := map[string]*serde.Decoder{}
	for _, topic := range chosen.topics {
		decoders[topic] = s.RecordDecoder(topic)
	}
	s.AskFor("Replay "+human.Plural(chosen.count, "record"), []*ui.Field{into, edit, headers, again, doubt}, func() (kit.Proposal, error) {
		options := replay.Options{
			Into: kit.Typed(into), Edit: kit.Typed(edit), KeepHeaders: headers.Value() == "keep", Again: again.Value() == "send again",
			Decoder: func(topic string) *serde.Decoder { return decoders[topic] },
			Report:  showProgress(s, chosen.count),
			Stopped: func(err error) {
				if s.Ctx.Err() != nil { // no dialog will tell
					s.App.FailAtExit(fmt.Errorf("the replay: %w", err))
				}
			},
		}
		if doubt.Value() != "stop" {
			options.InDoubt = replay.Doubt(doubt.Value())
		}
		if options.Into == "" && !chosen.letters {
			return kit.Proposal{}, errors.New("name a topic: only a dead letter says where it came from")
		}
		job, err := replay.New(s.Cluster, options)
		return proposal(s, job, chosen), err
	})
}

func showProgress(s *kit.Session, total int64) func([]replay.Outcome) {
	var sent int64
	return func(outcomes []replay.Outcome) {
		for _, o := range outcomes {
			if o.Status == replay.Acked {
				sent++
			}
		}
		if sent > 0 && sent < total && outcomes[0].Status == replay.Acked {
			text := ui.Dim("sent " + human.Count(sent) + " of " + human.Count(total))
			s.Shell.Post(func() { s.Shell.Notify(text) })
		}
	}
}

func proposal(s *kit.Session, job *replay.Replay, chosen selection) kit.Proposal {
	return kit.Proposal{
		Stoppable: true,
		Plan: func(ctx context.Context) (*change.Plan, error) {
			partial, err := chosen.add(ctx, job)
			if err != nil {
				return nil, err
			}
			plan, err := job.Plan(ctx)
			if err == nil && partial != "" {
				plan.Warnings = slices.Insert(plan.Warnings, 0, "Perhaps not all that you mean: "+partial+".")
			}
			return plan, err
		},
		Outcome: func(outcome *ui.Dialog) { offerSent(s, outcome, job.Outcomes()) },
	}
}

// offerSent adds where the first records went, and the way there.
func offerSent(s *kit.Session, dialog *ui.Dialog, outcomes []replay.Outcome) {
	const maxListed = 200
	outcomes = slices.DeleteFunc(outcomes, func(o replay.Outcome) bool { return o.Status != replay.Acked })
	if len(outcomes) == 0 {
		return
	}
	dialog.Body = append(dialog.Body, nil)
	for _, o := range outcomes[:min(len(outcomes), maxListed)] {
		dialog.Body = append(dialog.Body, ui.Cat(ui.Dim(o.Place()+" → "), ui.Plain(fmt.Sprintf("%s offset %d", o.To, o.Offset))))
	}
	if more := len(outcomes) - maxListed; more > 0 {
		dialog.Body = append(dialog.Body, ui.Dim("and "+human.Count(more)+" more"))
	}
	first := kit.Offset{TopicPartition: outcomes[0].To, Offset: outcomes[0].Offset}
	dialog.Choices = []ui.Action{kit.Closing, kit.Do("@", "open the first", "", func() { s.Show(first) })}
}
