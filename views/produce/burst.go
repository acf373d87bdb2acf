package produce

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/console"
	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

// burstForm is kept, so that the next burst starts from the last.
type burstForm struct {
	records, keys, rate *ui.Field
	// value stands in for an empty one.
	value *ui.Field
}

func newBurstForm() burstForm {
	const usualRecords = "10"
	f := burstForm{
		records: kit.Prefilled("records", usualRecords,
			"Each is the record on screen, with its placeholders filled anew: "+console.PlaceholderHelp),
		keys: kit.Prefilled("random keys", "0",
			"How many different numbers {key} is drawn from. If the record has no {key}, its key becomes key-1, key-2 and so on."),
		rate:  kit.Hinted("per second", "A steady rate, such as 20 or 0.5. Leave records empty to go on until you stop it."),
		value: kit.Prefilled("value", `{"seq":{seq}}`, "The value on screen is empty, so this one is sent: "+console.PlaceholderHelp),
	}
	f.records.Placeholder, f.rate.Placeholder = "(until stopped)", "(as fast as possible)"
	counted := false
	f.records.Changed = func() { counted = true }
	f.rate.Changed = func() {
		if !counted && kit.Typed(f.rate) == "" {
			f.records.Set(usualRecords)
		} else if !counted {
			f.records.Set("")
		}
	}
	return f
}

func (v *Screen) askBurst() {
	f, b := v.burst, v.form.build()
	if b.err != nil {
		v.Shell.Fail(b.err)
		return
	}
	if v.form.RandomKeys > 0 {
		f.keys.Set(strconv.Itoa(v.form.RandomKeys))
	}
	first := v.form.draw
	first.Sequence = 1
	dialog := &ui.Dialog{Title: "Burst to " + v.topic, Verb: "send", Fields: []*ui.Field{f.records, f.keys, f.rate},
		Submit: func() error { return v.startBurst(first) }}
	if v.hasEmptyValue() {
		dialog.Fields = []*ui.Field{f.records, f.keys, f.value, f.rate}
	}
	describe := func() { dialog.Body = v.describeBurst(first) }
	f.keys.Changed, f.value.Changed = describe, describe
	describe()
	v.Shell.Ask(dialog)
}

func (v *Screen) hasEmptyValue() bool {
	return v.form.Text[console.Value] == "" && !v.form.Null[console.Value] && v.form.Formats[console.Value].IsText()
}

// burstDraft is the record on screen, with what the dialog adds to it.
func (v *Screen) burstDraft() (d console.Draft, _ *console.Template, err error) {
	d = v.form.Draft
	if v.hasEmptyValue() {
		d.SetText(console.Value, v.burst.value.Value())
	}
	d.RandomKeys, err = kit.WholeNumber(v.burst.keys, 0)
	if err != nil {
		return d, nil, err
	}
	template, err := d.Template(v.topic)
	if err != nil {
		return d, nil, err
	}
	if d.RandomKeys > 0 && (d.Null[console.Key] || !template.Uses("{key}")) {
		key := "key-{key}"
		if !d.Formats[console.Key].IsText() {
			key = "{key}"
		}
		d.SetText(console.Key, key)
	}
	if d.Null[console.Key] {
		d.Original = nil // these are other records than the keyless one that is being sent again
	}
	template, err = d.Template(v.topic)
	return d, template, err
}

// describeBurst shows the first record.
func (v *Screen) describeBurst(first console.Draw) []ui.Text {
	const width = 54
	_, template, err := v.burstDraft()
	if err != nil {
		return nil // enter says why
	}
	line := func(label string, text ui.Text) ui.Text { return ui.Cat(ui.Dim(label).Fit(11), text) }
	lines := []ui.Text{
		line("first key", sentBytes(template.Text(console.Key, first), width)),
		line("its value", sentBytes(template.Text(console.Value, first), width)),
	}
	if !template.Varies() {
		return append(lines, ui.Warning("The record has no placeholder, so all will be alike."))
	}
	return append(lines, fillsText(template, first))
}

// burstSize reads the dialog. records is 0 for no end, and perSecond for no limit.
func (f burstForm) burstSize() (records int, perSecond float64, err error) {
	const minRate, maxRate = 0.001, 1_000_000
	if kit.Typed(f.rate) != "" {
		perSecond, err = strconv.ParseFloat(kit.Typed(f.rate), 64)
		if inRange := perSecond >= minRate && perSecond <= maxRate; err != nil || !inRange {
			return 0, 0, errors.New("per second must be a number from 0.001 to 1000000, without commas")
		}
	}
	switch {
	case kit.Typed(f.records) != "":
		records, err = kit.WholeNumber(f.records, 1)
	case perSecond == 0:
		err = errors.New("give a number of records, or a rate per second to go on until stopped")
	}
	return records, perSecond, err
}

func (v *Screen) startBurst(draw console.Draw) error {
	records, perSecond, err := v.burst.burstSize()
	if err != nil {
		return err
	}
	d, template, err := v.burstDraft()
	if err != nil {
		return err
	}
	first, _, err := template.Record(draw)
	if err != nil {
		return err
	}
	broken := template.BrokenJSON(first)
	var agreed []console.Field
	if len(broken) > 0 { // the user is asked
		agreed = []console.Field{console.Key, console.Value}
	}
	build := func(sequence int) (producer.Record, error) {
		if sequence == 1 {
			return first, nil
		}
		return template.Next(int64(sequence), agreed...)
	}
	v.checkThen(first, func(doubts []string) {
		doubts = slices.Concat(broken, doubts)
		v.sender.confirm(v.topic, cmp.Or(records, console.Endless), burstWords(records, perSecond), doubts, v.updating(func() {
			if v.form.Text == d.Text && template.Uses("{key}") {
				v.form.RandomKeys, v.form.built = d.RandomKeys, nil
			}
			if !v.form.IsBlank() {
				v.remember(v.form.Draft)
			}
			v.form.redraw(v.form.draw.Sequence)
			if perSecond > 0 {
				v.sender.Steady(v.Ctx, v.topic, perSecond, records, build)
			} else {
				v.sender.Burst(records, build)
			}
		}))
	})
	return nil
}

func rateText(perSecond float64) string {
	return strconv.FormatFloat(perSecond, 'f', -1, 64) + " a second"
}

func burstWords(records int, perSecond float64) string {
	switch {
	case perSecond == 0:
		return human.Plural(records, "record")
	case records == 0:
		return fmt.Sprintf("a stream of %s, until you stop it,", rateText(perSecond))
	}
	return fmt.Sprintf("%s, %s,", human.Plural(records, "record"), rateText(perSecond))
}

// Banner tells of a steady stream on every screen but its own console, since it goes on until it is stopped.
func Banner(s *kit.Session, width int) []ui.Text {
	shared := keptSender(s).current
	if shared == nil {
		return nil
	}
	stream, ok := shared.Streaming()
	if v, isConsole := s.Shell.Top().(*Screen); !ok || isConsole && v.topic == stream.Topic {
		return nil
	}
	stop := ui.Hint(":", "stop sending")
	text := ui.Warning(fmt.Sprintf("! sending %s to %s", rateText(stream.PerSecond), stream.Topic))
	return []ui.Text{ui.Spread(width, text.Abridge(width-stop.Width()-2), stop)}
}

func stopSending(s *kit.Session) {
	if shared := keptSender(s).current; shared != nil {
		shared.StopBurst()
	}
}
