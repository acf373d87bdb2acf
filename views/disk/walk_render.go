package disk

import (
	"fmt"
	"path/filepath"
	"slices"

	"kwhere/internal/text/human"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

const (
	walkLabelWidth = 16
	walkBytesWidth = 10
	// walkPaneWidth holds a row of sixteen bytes.
	walkPaneWidth = 78
	// walkPaneHeight is what the steps leave to the pane below them.
	walkPaneHeight = 10
)

var walkStepNames = map[logreader.StepKind]string{logreader.StepTimeIndex: "time index", logreader.StepFallback: "fall-back"}

// Render gives each step a card where there is room, and otherwise a line.
func (v *walkScreen) Render(width, height int) []ui.Text {
	head := v.head(width)
	if !v.result.Loaded() {
		return head
	}
	return kit.WithHeader(head, width, height, func(width, height int) []ui.Text {
		if left := width - walkPaneWidth - 3; left >= 66 {
			steps, cards := v.steps(left, height)
			return ui.Beside(left, height, steps, v.pane(walkPaneWidth, height, !cards))
		}
		steps, cards := v.steps(width, max(height-walkPaneHeight, height/2))
		return append(steps, v.pane(width, height-len(steps), !cards)...)
	})
}

// head has the question, the answer, and whatever casts doubt on it.
func (v *walkScreen) head(width int) []ui.Text {
	question := ui.Facts(ui.Cat(ui.Strong(v.goal.String()), ui.Dim(" in "), ui.Strong(v.replica.Folder)), ownerText(v.Session, v.replica))
	if v.goal.scan {
		question = ui.Facts(question, ui.Warning("without index"))
	}
	lines := append(question.Wrap(width), v.result.Notice(width)...)
	if !v.result.Loaded() {
		return lines
	}
	w := v.result.Value
	if r := w.Record; r != nil {
		lines = slices.Concat(lines,
			ui.Cat(ui.Good(fmt.Sprint("offset ", r.Offset)), ui.Plain(" is in the batch at "),
				ui.Good(fmt.Sprint("byte ", r.Batch.Position)),
				ui.Plain(" of "), segmentName(r.Batch.Segment.Name(), themes.Plain)).Wrap(width),
			[]ui.Text{ui.Facts(timeCell(r.Timestamp).As(themes.Dim), batchKind(r.Batch),
				previewCell(r.Key, 24), previewCell(r.Value, width)).Clip(width)})
	}
	for _, caveat := range v.caveats() {
		lines = append(lines, ui.Alert(width, themes.Warning, caveat)...)
	}
	return lines
}

func (v *walkScreen) caveats() (caveats []string) {
	w := v.result.Value
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	switch r := w.Record; {
	case r == nil && w.log.end >= 0:
		add("No record was found at or after it. The log's next offset is %d; the walk goes on if it grows.", w.log.end)
	case r == nil:
		add("No record was found at or after it.")
	case w.NotExact != "":
		add("%s, so this is the next record.", w.NotExact)
	case v.differs(r):
		add("This is not the record that you came from: these files hold another at that offset.")
	}
	if w.Remote && w.NotExact == "" {
		add("A better answer may be missing: %s.", w.log.StartNote())
	}
	if w.Record != nil && w.log.Deleted(w.Record.Offset) {
		add("This record is deleted: the log starts at offset %d, so no consumer can read it.", w.log.Start)
	}
	if len(w.Findings) > 0 {
		add("Damage on the way may hide a better answer: %v", w.Findings[0])
	}
	if fallbacks := w.Fallbacks(); len(fallbacks) > 0 {
		add("%s", fallbacks[0].Text)
	}
	return caveats
}

// steps reports whether it drew cards, which have the sentence and the large map.
func (v *walkScreen) steps(width, height int) (lines []ui.Text, cards bool) {
	w := v.result.Value
	total := ui.Cat(ui.Dim("read "), ui.Strong(human.Bytes(w.BytesRead)), ui.Dim(" of "), ui.Plain(human.Bytes(w.log.Size())))
	lines = []ui.Text{ui.Rule(width, ui.Dim(human.Plural(len(w.steps), "step")), total)}
	var roomy []ui.Text
	for i := range w.steps {
		roomy = append(roomy, v.card(i, width)...)
	}
	if len(roomy) < height {
		return append(lines, roomy...), true
	}
	shown := max(min(len(w.steps), height-1), 1)
	first := max(min(v.cursor-shown/2, len(w.steps)-shown), 0)
	summary := 0
	for _, step := range w.steps {
		summary = max(summary, ui.Plain(step.summary).Width())
	}
	for i := first; i < first+shown; i++ {
		bar := w.steps[i].place.draw(width - 2 - walkLabelWidth - 2 - summary - walkBytesWidth)
		lines = append(lines, v.stepLine(i, width, ui.Join(ui.Space(2), bar, w.steps[i].summaryText())))
	}
	return lines, false
}

func (s walkStep) summaryText() ui.Text {
	switch s.Kind {
	case logreader.StepFallback:
		return ui.Warning(s.summary)
	case logreader.StepRecord:
		return ui.Good(s.summary)
	}
	return ui.Plain(s.summary)
}

func (v *walkScreen) stepLine(i, width int, middle ui.Text) ui.Text {
	step := v.result.Value.steps[i]
	name, renamed := walkStepNames[step.Kind]
	if !renamed {
		name = string(step.Kind)
	}
	label := ui.Cat(ui.Dim(fmt.Sprint(i+1, ". ")), ui.Strong(name)).Fit(walkLabelWidth)
	read := ui.Dim(human.Bytes(step.BytesRead)).Right(walkBytesWidth)
	return ui.Row(width, ui.Cat(label, middle.Fit(width-2-walkLabelWidth-walkBytesWidth), read), i == v.cursor)
}

func (v *walkScreen) card(i, width int) []ui.Text {
	const indent = 4
	step := v.result.Value.steps[i]
	lines := []ui.Text{v.stepLine(i, width, step.summaryText())}
	for _, line := range step.explanation(width - indent) {
		lines = append(lines, ui.Cat(ui.Space(indent), line))
	}
	return append(lines, nil)
}

// explanation is the step as a sentence, and on a map of its file.
func (s walkStep) explanation(width int) []ui.Text {
	lines := ui.Plain(s.Text).Wrap(width)
	if s.place.size == 0 {
		return lines
	}
	return append(lines, s.place.draw(width), s.place.axis(width))
}

// pane shows what the step under the cursor saw.
func (v *walkScreen) pane(width, height int, explain bool) []ui.Text {
	step := v.result.Value.steps[v.cursor]
	var intro []ui.Text
	if explain {
		intro = step.explanation(width)
	}
	body := step.dump.render(&v.pager, append(intro, step.evidence...), width, height-1)
	var more ui.Text
	if v.pager.Actions() != nil {
		more = ui.Cat(ui.Accent("pgdown"), ui.Dim(" more"))
	}
	return append([]ui.Text{ui.Rule(width, segmentName(filepath.Base(step.Path), themes.Strong), more)}, body...)
}
