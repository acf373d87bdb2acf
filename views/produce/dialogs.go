package produce

import (
	"slices"
	"time"

	"kwhere/internal/console"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

// burstForm is kept, so that the next burst starts from the last.
type burstForm struct {
	records, keys, key, value *ui.Field
}

func newBurstForm() burstForm {
	const placeholders = "{seq} is the sequence number, {key} the random key's number, {time} Unix milliseconds."
	f := burstForm{
		ui.NewField("records", "10"), ui.NewField("random keys", "0"),
		ui.NewField("key", ""), ui.NewField("value", `{"seq":{seq}}`),
	}
	f.records.Hint = "Headers, partition and types are those of the console's fields."
	f.keys.Hint = "How many different numbers {key} is drawn from. With no key below, the keys are key-1, key-2 and so on."
	f.key.Placeholder = "(random keys, or else the console's key)"
	f.key.Hint, f.value.Hint = placeholders, placeholders
	return f
}

func (v *Screen) askBurst() {
	f := v.burst
	v.Shell.Ask(&ui.Dialog{Title: "Burst to " + v.topic, Verb: "send", Fields: []*ui.Field{f.records, f.keys, f.key, f.value},
		Submit: v.startBurst})
}

func (v *Screen) startBurst() error {
	records, err := kit.WholeNumber(v.burst.records, 1)
	if err != nil {
		return err
	}
	template := console.Template{Key: v.burst.key.Value(), Value: v.burst.value.Value()}
	template.Keys, err = kit.WholeNumber(v.burst.keys, 0)
	if err != nil {
		return err
	}
	if err := template.Check(); err != nil {
		return err
	}
	frame := recordForm{topic: v.topic, draft: v.form.draft}
	frame.null = [2]bool{keyField: frame.null[keyField] || template.HasKey(), valueField: true}
	base, err := frame.record()
	if err != nil {
		return err
	}
	if frame.kept && base.Key == nil {
		base.Partition = nil // these are other records than the keyless one that is being sent again
	}
	build := func(sequence int) (record producer.Record, err error) {
		record = base
		key, value := template.Fill(sequence)
		if template.HasKey() {
			record.Key, err = frame.encode(keyField, key)
			if err != nil {
				return record, err
			}
			frame.original.Keep(&record)
		}
		record.Value, err = frame.encode(valueField, value)
		return record, err
	}
	first, err := build(1)
	if err != nil {
		return err
	}
	v.checkThen(first, func(doubts []string) {
		doubts = append(frame.brokenJSON(first.Key, first.Value), doubts...)
		v.sender.confirm(v.topic, records, doubts, v.updating(func() { v.sender.Burst(records, build) }))
	})
	return nil
}

func (v *Screen) askSettings() {
	settings := v.sender.Config().Settings()
	fields := make([]*ui.Field, len(settings))
	for i, setting := range settings {
		choices := setting.Choices
		if choices != nil && !slices.Contains(choices, setting.Value) {
			choices = append([]string{setting.Value}, choices...)
		}
		fields[i] = ui.NewField(setting.Name, setting.Value, choices...)
		fields[i].Hint = setting.Help
	}
	v.Shell.Ask(&ui.Dialog{Title: "Producer settings", Verb: "apply", Width: 70, Fields: fields, Submit: func() error {
		// Only what was changed is set: the rest may follow from it, as idempotence does from acks.
		config := v.sender.Config()
		for i, field := range fields {
			if field.Value() == settings[i].Value {
				continue
			}
			if err := config.Set(field.Label, field.Value()); err != nil {
				return err
			}
		}
		if err := config.Validate(); err != nil || config == v.sender.Config() {
			return err
		}
		v.sender.Change(config)
		v.Update(time.Now())
		return nil
	}})
}
