package produce

import (
	"slices"
	"time"

	"kwhere/ui"
)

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
